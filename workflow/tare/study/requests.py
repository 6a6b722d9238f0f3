"""What a block asks of Slurm, and the limits that a plan must keep."""

import math
import shlex
from dataclasses import dataclass

from tare.errors import TareError
from tare.machine import NodeSize
from tare.study.case import Case
from tare.study.plan import Plan
from tare.study.site import Site
from tare.units import GIB, MIB, format_duration, format_size

_STAGING_SECONDS = 300
_SAFETY_FACTOR = 3
# Snakemake and the driver on the node, and the unpacking of an image.
_OWN_MEMORY = GIB
# Start-up, witness and clean-up of a block whose images are staged.
_USUAL_OVERHEAD_SECONDS = 2


@dataclass(frozen=True)
class Request:
    minutes: int
    memory_mib: int
    nodes: int = 1
    tasks: int = 1
    cpus_per_task: int = 1


def expected_seconds(case: Case, node: NodeSize) -> float:
    """A block's runs: two a round, and two warm-ups that cost about one."""
    return _USUAL_OVERHEAD_SECONDS + (2 * case.rounds + 1) * case.needs(node).seconds


def request_for(case: Case, node: NodeSize) -> Request:
    # A hung run must meet its own timeout, which leaves evidence, before Slurm's limit.
    working = max(_SAFETY_FACTOR * expected_seconds(case, node), case.run_timeout(node))
    return Request(
        minutes=math.ceil((_STAGING_SECONDS + working) / 60),
        memory_mib=math.ceil((case.memory or case.needs(node).memory + _OWN_MEMORY) / MIB),
        nodes=case.workload.nodes,
        tasks=case.workload.ranks,
        cpus_per_task=case.cpus_per_rank or 1,
    )


def preflight_request(site: Site) -> Request:
    return Request(max(1, int(min(site.walltime or math.inf, 900) / 60)), 2 * _OWN_MEMORY // MIB)


def extra_sbatch_flags(site: Site) -> list[str]:
    """The flags that Snakemake's Slurm plugin has no resource for."""
    flags = ["--exclusive"]
    if site.reservation:
        flags.append(f"--reservation={site.reservation}")
    if site.exclude:
        flags.append(f"--exclude={','.join(site.exclude)}")
    if site.smt is not None:
        flags.append(f"--hint={'multithread' if site.smt else 'nomultithread'}")
    return flags


def site_resources(site: Site) -> dict[str, str]:
    """Snakemake resources that every Slurm job of the site has."""
    if not site.uses_slurm:
        return {}
    named = {
        "slurm_account": site.account,
        "slurm_partition": site.partition,
        "qos": site.qos,
        "constraint": site.constraint,
        "slurm_extra": shlex.join(extra_sbatch_flags(site)),
    }
    return {name: value for name, value in named.items() if value}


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
