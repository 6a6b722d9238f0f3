"""What must hold before a call builds or queues anything, and what stands in a case's way."""

import json
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tare import layout
from tare.base.errors import TareError
from tare.base.files import replace_text
from tare.base.subprocesses import remove_tree
from tare.machine import NodeSize
from tare.measure.allocation import NEEDS_SLURM
from tare.measure.node import check_free_space
from tare.measure.sides import too_few_cpus
from tare.records.site_state import SiteState, facts_of
from tare.run.builds import build_failure, files_for
from tare.run.folder import Call, read_json
from tare.run.slurm.rules import check_site, lasting_refusal, longest_job
from tare.study.case import Case
from tare.study.plan import Comparison
from tare.study.requests import Request, request_for, scratch_needed
from tare.study.site import Site, expanded
from tare.units import KIB, format_size

_LEAST_ROOM = 64 * KIB


class CaseUnfit(TareError):
    """Refused, or not built. Unlike a broken runtime, the site's state does not keep this."""


@dataclass
class Admission:
    """What the rule `freeze_plan` found."""

    # Cause and remedy, by the id of the case.
    refused: dict[str, list[str]] = field(default_factory=dict)
    # The longest time limit that Slurm takes.
    longest_minutes: int = 0
    # Under a budget, in node-seconds: of earlier calls, and for a block of each comparison.
    spent: float = 0
    block_costs: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, call: Call) -> "Admission":
        return cls(**read_json(call.frozen_plan))

    def store(self, call: Call) -> None:
        replace_text(call.frozen_plan, json.dumps(vars(self), indent=1))


def take_project(call: Call) -> None:
    call.measuring.touch()
    for other in (other for other in Call.all() if other.name != call.name):
        if other.measuring.exists() and other.is_alive:
            call.measuring.unlink()
            raise TareError(
                "another snakemake is working in this folder.",
                "wait for it (`tare status`), or draw what exists with --config measure=false.",
            )
        if other.is_over:
            remove_tree(other.folder)


def check_room_for_results(call: Call) -> None:
    """By writing, since a quota shows in no free space."""
    probe = call.logs / ".room"
    try:
        replace_text(probe, "." * _LEAST_ROOM)
        probe.unlink()
    except OSError as error:
        raise TareError(
            f"nothing can be written under {layout.RESULTS}/: {error.strerror}.",
            "free some space there, or correct its permissions. Finished blocks are kept.",
        ) from None


def _check_case(site: Site, case: Case, node: NodeSize) -> None:
    if absent := [path for path in case.inputs if not expanded(path).exists()]:
        raise TareError(f"its input {absent[0]} does not exist.", "correct the path.")
    if not site.uses_slurm:
        folder = site.scratch_base(case.storage)
        folder = folder if case.storage in site.storages else folder.parent
        check_free_space(folder, scratch_needed(case, site, node), case.name)


def _check_config_for_a_shell(config: Mapping[str, Any]) -> None:
    if bad := [key for key, value in config.items() if re.search(r'[$`"\\]', str(value))]:
        raise TareError(
            f"this executor would hand the value of --config {bad[0]} to a shell.",
            "set `executor: tare` in profiles/slurm/config.yaml.",
        )


def admit(call: Call, cases: Iterable[Case]) -> Admission:
    """From where Snakemake runs. A fault of the site stops the call; one of a case stops that."""
    site, admission = call.plan.site, Admission()
    state = SiteState(site.label)
    node = state.node_size()
    if site.uses_slurm:
        if not call.own_executor.exists():
            _check_config_for_a_shell(call.origin.config)
        check_site(site)
        admission.longest_minutes = longest_job(site)
    asked: dict[Request, TareError | None] = {}
    for case in cases:
        try:
            _check_case(site, case, node)
            request = request_for(case, node)
            if not state.node() and not case.memory:
                # A share of a node's memory is only a guess until a preflight has seen a node.
                request = replace(request, memory_mib=0)
            request = replace(request, minutes=max(request.minutes, admission.longest_minutes))
            if site.uses_slurm and request not in asked:
                asked[request] = lasting_refusal(site, request, "its job")
            if error := asked.get(request):
                raise error
        except TareError as error:
            admission.refused[case.id] = [error.cause, error.remedy]
    return admission


def free_space(site: Site) -> dict[str, int | None]:
    """On this node, by folder; None where the folder is missing."""
    folders = {name: site.scratch_base(name) for name in site.storages}
    folders[""] = site.stage_folder.parent
    return {n: shutil.disk_usage(f).free if f.is_dir() else None for n, f in folders.items()}


def obstacles(call: Call, comparisons: Iterable[Comparison]) -> dict[str, TareError]:
    """Why these cannot be measured in this call, by id."""
    refused, preflight = Admission.of(call).refused, read_json(call.preflight)

    def obstacle(comparison: Comparison) -> TareError | None:
        if comparison.case.id in refused:
            return CaseUnfit(*refused[comparison.case.id])
        if "cause" in preflight:
            return TareError(f"no runtime was tried: {preflight['cause']}", preflight["remedy"])
        on_node = _obstacle_on_node(comparison, preflight) if preflight else None
        unbuilt = build_failure(files_for(comparison))
        return on_node or (unbuilt and CaseUnfit(unbuilt.cause, unbuilt.remedy))

    return {each.id: error for each in comparisons if (error := obstacle(each))}


def _obstacle_on_node(comparison: Comparison, preflight: Mapping[str, Any]) -> TareError | None:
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
