"""What must hold before any block is queued."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from tare.errors import TareError
from tare.machine import NodeSize
from tare.measure.allocation import NEEDS_SLURM
from tare.measure.node import check_free_space
from tare.measure.sides import too_few_cpus
from tare.store.site_state import SiteState, facts_of
from tare.study.case import Case
from tare.study.plan import Comparison
from tare.study.requests import (
    Request,
    extra_sbatch_flags,
    preflight_request,
    request_for,
    scratch_needed,
)
from tare.study.site import Site, expanded
from tare.subprocesses import require, run
from tare.units import format_size

SLURM_REMEDY = "run this on a cluster's login node, or leave out --profile slurm."
_SBATCH_REMEDIES = {
    "account": "set `account` in config/site.yaml to one of yours (sacctmgr show user $USER -s).",
    "partition": "set `partition` in config/site.yaml to one that `sinfo` lists.",
    "qos": "correct `qos` in config/site.yaml.",
    "reservation": "correct `reservation` in config/site.yaml.",
    "feature": "correct `constraint` in config/site.yaml.",
    "node name": "correct `exclude` in config/site.yaml.",
    "time limit": "choose a `partition` with a longer limit, or shrink the case.",
    "contact": "Slurm's controller does not answer; try `scontrol ping`, or ask the admin.",
}


def check_request(site: Site, request: Request, what: str) -> None:
    """Ask Slurm whether it would take a job, without submitting one."""
    named = {
        "account": site.account,
        "partition": site.partition,
        "qos": site.qos,
        "constraint": site.constraint,
        "time": request.minutes,
        "nodes": request.nodes,
        "ntasks": request.tasks,
        "cpus-per-task": request.cpus_per_task,
        "mem": request.memory_mib,
    }
    flags = [f"--{name}={value}" for name, value in named.items() if value]
    sbatch = require("sbatch", SLURM_REMEDY)
    try:
        run([sbatch, "--test-only", *flags, *extra_sbatch_flags(site), "--wrap=true"], timeout=120)
    except TareError as error:
        known = (cure for sign, cure in _SBATCH_REMEDIES.items() if sign in error.cause.lower())
        usual = "ask for fewer nodes, threads or `memory`, or choose another `partition`."
        raise TareError(
            f"Slurm would refuse {what} ({' '.join(flags)}): {error.cause}", next(known, usual)
        ) from None


def check_before_start(site: Site, cases: Iterable[Case]) -> None:
    """What can be seen from here, before anything is built."""
    state = SiteState(site.label)
    node = state.node_size()
    longest: dict[Request, tuple[Request, Case]] = {}
    for case in cases:
        if absent := [path for path in case.inputs if not expanded(path).exists()]:
            raise TareError(
                f"{case.name}: its input {absent[0]} does not exist.", "correct the path."
            )
        if not site.uses_slurm or site.is_shared(case.storage):
            folder = site.scratch_base(case.storage)
            folder = folder if case.storage in site.storages else folder.parent
            check_free_space(folder, scratch_needed(case, site, node), case.name)
        request = request_for(case, node)
        if not state.node() and not case.memory:
            # A share of a node's memory is only a guess until a preflight has seen a node.
            request = replace(request, memory_mib=0)
        shape = replace(request, minutes=0)
        if shape not in longest or longest[shape][0].minutes < request.minutes:
            longest[shape] = request, case
    if site.uses_slurm:
        check_request(site, preflight_request(site), "a job")
        for request, case in longest.values():
            check_request(site, request, f"a block of {case.name}")


def free_space(site: Site) -> dict[str, int | None]:
    """On this node, by folder; None where the folder is missing."""
    folders = {name: site.scratch_base(name) for name in site.storages}
    folders[""] = site.stage_folder.parent
    return {n: shutil.disk_usage(f).free if f.is_dir() else None for n, f in folders.items()}


def obstacle(comparison: Comparison, preflight: Mapping[str, Any]) -> TareError | None:
    """Why this comparison cannot be measured on the node that the preflight saw."""
    site, case, node = comparison.site, comparison.case, preflight["node"]
    trial, state = preflight["runtimes"][comparison.runtime.name], SiteState(site.label)
    if not trial["works"]:
        return TareError(
            f"{comparison.runtime.name} does not work: {trial['cause']}", trial["remedy"]
        )
    if case.workload.nodes > 1 and not site.uses_slurm:
        return NEEDS_SLURM
    drift = state.drift(facts_of(comparison, node, trial["version"]))
    if drift and not site.accept_drift:
        return state.refusal(drift)
    wanted, there = case.cpus_per_rank * case.workload.ranks_per_node, len(node["usable_cpus"])
    if wanted > there:
        return too_few_cpus(wanted, node["host"], there)
    size = NodeSize(**node["size"])
    free = preflight["free"][case.storage if case.storage in site.storages else ""]
    if free is None:
        return TareError(
            f"{node['host']} has no folder {site.scratch_base(case.storage)}.",
            "make it, or correct its `path` in the site file.",
        )
    for what, needed, there in (
        ("scratch space", scratch_needed(case, site, size), free),
        ("memory", case.needs(size).memory, size.memory),
    ):
        if needed > there:
            return TareError(
                f"it needs {format_size(needed)} of {what}, and {node['host']} has "
                f"{format_size(there)}.",
                "shrink the case, or give it more room.",
            )
    return None
