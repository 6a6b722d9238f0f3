"""Starts the witnesses just as the benchmark will be started, outside any timing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tare import machine
from tare.base.errors import TareError
from tare.benchmarks.contract import Command
from tare.measure import gpus, witness
from tare.measure.command_line import SIDES, Side
from tare.measure.launchers import NO_PMI
from tare.measure.mpi_world import inspect_worlds
from tare.measure.sides import Sides
from tare.study.site import LAYER_STORAGE, LOCAL_STORAGE

_TIMEOUT = 180


def _testimonies(sides: Sides, side: Side, command: Command) -> list[dict[str, str]]:
    prefix, lines = sides.image.prefix, sides.lines
    programs = [lines.program(side, name) for name in (command.argv[0], *command.programs)]
    # A runtime may number NVIDIA's GPUs anew, so the sides' are compared by their addresses.
    unlike = gpus.CUDA_CHOICE if lines.gpu == "nvidia" else None
    named = " ".join(name for name in lines.variables(side, command) if name != unlike)
    argv = [str(prefix / "bin/bash"), str(prefix / "bin/tare-witness"), str(prefix), named]
    if lines.launcher:
        # A launcher may cut one rank's line in two with another's, so each writes a file.
        argv = [argv[0], "-c", '"$0" "$@" >"witness.${TARE_RANK:-$SLURM_PROCID}"', *argv]
    outputs = ["witness.*"] if lines.launcher else []
    asking = Command([*argv, *programs], command.environment, outputs=outputs)
    # The witness has the payload's C library, which may be too old for one of the user's.
    is_foreign = sides.case.as_site or bool(lines.change)
    with lines.preloading(lambda preloads: "" if is_foreign else preloads):
        run = sides.run(side, asking, "witness", _TIMEOUT)
    testimonies = witness.read_testimonies("\n".join([run["stdout"], *run["files"].values()]))
    if len(testimonies) != sides.workload.ranks:
        raise TareError(
            f"{len(testimonies)} of {sides.workload.ranks} ranks reported on the {side} side.",
            "check that the launcher and the runtime pass the command and its output through.",
        )
    run["stdout"], run["files"] = "", {}  # kept once, as `witness`
    lines.head_start = max(lines.head_start, run["wall_ns"] / 1e9)
    return testimonies


def _place_doubts(sides: Sides) -> Iterator[str]:
    node, case = sides.node, sides.case
    if machine.is_in_memory(node.staged):
        yield "image-in-memory"
    is_local = case.storage in (LOCAL_STORAGE, LAYER_STORAGE)
    if case.benchmark.uses_storage and is_local and machine.is_in_memory(node.scratch):
        yield "scratch-in-memory"


def check_placement(
    testimonies: Sequence[witness.Testimony], nodes: Sequence[Mapping[str, Any]], cpus_each: int
) -> None:
    """Every node has its share of the ranks, each on CPUs of its own."""
    for node in nodes:
        here = [rank for rank in testimonies if rank["host"] == node["host"]]
        if len(here) * len(nodes) != len(testimonies):
            raise TareError(
                f"{len(here)} of {len(testimonies)} ranks ran on {node['host']}, one of "
                f"{len(nodes)} nodes.",
                "make `mpi: launcher` place {ranks_per_node} ranks on each of {hosts}.",
            )
        masks = [witness.cpus_of(rank) for rank in here]
        if len(set().union(*masks)) != cpus_each * len(here) or {*map(len, masks)} != {cpus_each}:
            got = "; ".join(rank["status.Cpus_allowed_list"] for rank in here)
            raise TareError(
                f"each rank should have {cpus_each} CPUs of its own, but on {node['host']} they "
                f"got {got}.",
                "the step has fewer cores than asked: check the site's task binding, SRUN_* "
                "variables and the runtime's flags, or use fewer threads.",
            )


def inspect(sides: Sides, command: Command, content: dict[str, Any]) -> None:
    """Add `witness` and `mpi` to a record's content. Raises if a side is not as asked."""
    runtime, supply = sides.node.runtime, sides.image.recipe.supply
    try:
        content["witness"] = seen = {side: _testimonies(sides, side, command) for side in SIDES}
    except TareError:
        sides.node.distrust_images()
        raise
    as_site, is_changed = sides.case.as_site, bool(sides.lines.change)
    for side in SIDES if sides.lines.launcher and not as_site else SIDES[:1]:
        if sides.lines.launcher or not as_site:
            check_placement(seen[side], sides.nodes, len(sides.lines.cpus))
    expected = witness.Expectation(
        is_container=runtime.is_container,
        shares_kernel=runtime.shares_kernel,
        uses_layer=sides.lines.uses_layer,
        under_slurm=sides.node.site.uses_slurm,
        is_supplied=bool(supply and (supply.is_on_host or supply.image)),
        has_unlike_sides=sides.image.has_unlike_sides,
        borrows_payload=sides.image.is_as_is,
        bound=sides.node.site.binds,
        shows_host_payload=any(map(sides.image.prefix.is_relative_to, runtime.host_folders)),
        gpus=sides.case.gpus,
        as_site=as_site,
        is_changed=is_changed,
    )
    are_equal = not (expected.is_supplied or as_site)
    if are_equal and any(map(witness.files_differ, seen["native"], seen["runtime"])):
        sides.allocation.on_each("distrust_images")
    sides.flags.update(_place_doubts(sides))
    sides.flags.update(witness.judge(seen["native"], seen["runtime"], expected))
    if sides.lines.launcher and sides.lines.pmi != NO_PMI:
        inspect_worlds(sides, command, content)
