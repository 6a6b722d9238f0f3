"""What a job asks of Slurm, and the limits that a plan must keep."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tare.base.errors import TareError
from tare.machine import NodeSize
from tare.study.case import MOST_SCREENING_RUNS, Case
from tare.study.plan import Plan
from tare.study.site import Site
from tare.units import GIB, MIB, format_duration, format_size

STAGING_SECONDS = 300
_SAFETY_FACTOR = 3
_USUAL_JOB_LENGTH = 7200
# The driver on the node, and the unpacking of an image.
_OWN_MEMORY = GIB


@dataclass(frozen=True)
class Request:
    minutes: int
    memory_mib: int
    nodes: int = 1
    tasks: int = 1
    cpus_per_task: int = 1
    # On each node.
    gpus: int = 0
    host: str = ""


def job_length(site: Site) -> float:
    return min(site.job_length or _USUAL_JOB_LENGTH, site.walltime or math.inf)


def allowed_seconds(case: Case, node: NodeSize) -> float:
    """For a block that is slower than expected, but does not hang."""
    untimed = 2 * case.explain + MOST_SCREENING_RUNS * case.is_diagnosed
    return _SAFETY_FACTOR * (case.block_seconds(node) + untimed * case.needs(node).seconds)


def longest_seconds(case: Case, node: NodeSize) -> float:
    """A hung run must meet its own timeout, which leaves evidence, before Slurm's limit."""
    return max(allowed_seconds(case, node), case.block_seconds(node) + case.run_timeout(node))


def request_for(case: Case, node: NodeSize) -> Request:
    """Of a job that holds one block."""
    return Request(
        minutes=math.ceil((STAGING_SECONDS + longest_seconds(case, node)) / 60),
        memory_mib=math.ceil((case.memory or case.needs(node).memory + _OWN_MEMORY) / MIB),
        nodes=case.workload.nodes,
        tasks=case.workload.ranks,
        cpus_per_task=case.cpus_per_rank or 1,
        gpus=case.gpus,
    )


def batch_request(cases: Sequence[Case], node: NodeSize, length: float) -> Request:
    """Time for every block to hang, as far as `length` allows. One task for each CPU."""
    alone = [request_for(case, node) for case in cases]
    seconds = STAGING_SECONDS + sum(longest_seconds(case, node) for case in cases)
    minutes = min(math.ceil(seconds / 60), math.floor(length / 60))
    return Request(
        minutes=max(minutes, *(each.minutes for each in alone)),
        memory_mib=max(each.memory_mib for each in alone),
        nodes=alone[0].nodes,
        tasks=max(each.tasks * each.cpus_per_task for each in alone),
        gpus=alone[0].gpus,
    )


def preflight_request(site: Site) -> Request:
    return Request(max(1, int(min(job_length(site), 900) / 60)), 2 * _OWN_MEMORY // MIB)


def check_stated_limits(plan: Plan, node: NodeSize) -> None:
    """Refuse a plan that the site file already rules out."""
    site = plan.site
    for case in dict.fromkeys(comparison.case for comparison in plan.comparisons):
        seconds = 60 * request_for(case, node).minutes
        if site.walltime and seconds > site.walltime:
            raise TareError(
                f"a block of {case.name} asks for {format_duration(seconds)}, but the site's "
                f"walltime is {format_duration(site.walltime)}.",
                "shrink the case, lower its `rounds`, or state its `run_time` and `timeout`.",
            )
        storage, needed = site.storages.get(case.storage), scratch_needed(case, site, node)
        if storage and storage.capacity and needed > storage.capacity:
            raise TareError(
                f"{case.name} needs {format_size(needed)} of scratch space, but the capacity of "
                f"'{case.storage}' is {format_size(storage.capacity)}.",
                "shrink the case, or give it another `storage`.",
            )


def scratch_needed(case: Case, site: Site, node: NodeSize) -> int:
    sharing = case.workload.nodes if site.is_shared(case.storage) else 1
    return sharing * case.needs(node).scratch
