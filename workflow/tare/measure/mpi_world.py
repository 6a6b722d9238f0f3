"""Asks a program's own MPI how many ranks it counts, and sees what carries their messages."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tare import machine
from tare.base.errors import TareError
from tare.benchmarks.contract import Command
from tare.measure.command_line import SIDES, Side
from tare.measure.sides import Sides
from tare.measure.timing import RunTimedOut

TCP, _SHARED_MEMORY = "TCP", "shared memory"
_PLACES = {"within": "within a node", "between": "between nodes"}
_TIMEOUT = 180
# These make Open MPI, MPICH and its kin, and UCX say what they chose.
_TELL_TRANSPORT = {
    "OMPI_MCA_btl_base_verbose": "1",
    "OMPI_MCA_mtl_base_verbose": "10",
    "MPIR_CVAR_DEBUG_SUMMARY": "1",
    "UCX_LOG_LEVEL": "info",
}
_UCX_LANES = r"\btag\(([^)]*)\)"
_PROVIDER = r"(?:^libfabric provider|mtl:ofi:prov(?:ider)?): *([\w;]+)"
_OPEN_MPI_COMPONENT = r"bml: Using (\w+) btl|select: component (psm2?|portals4) selected"
_ON_NODE = r"self|sm|vader|smcuda|posix|sysv|cma|knem|xpmem"
# How MPICH and Open MPI say that they found no launcher that they can talk to.
_NO_PMI_SEEN = (
    r"PMI\w*.*(init|connect)\w* (failed|returned)|(not built with|without).*PMI|direct launched"
)
_UNWIRED_REMEDY = (
    "the launcher's PMI is not the one that this MPI speaks: MPICH and MVAPICH need pmi2, Open MPI "
    "pmix. Set `pmi` under `mpi` or the program in the site file (see srun --mpi=list), and "
    "remove runtime flags that clear the environment."
)


def _network_layer(output: str) -> str:
    """As the MPI names it. UCX names each lane as `transport/device`."""

    def named(names: Iterator[str]) -> list[str]:
        return sorted({name for name in names if name and not re.fullmatch(_ON_NODE, name)})

    # Open MPI opens all that it has, and says "Using" only of what a message takes.
    if used := named(map("".join, re.findall(_OPEN_MPI_COMPONENT, output))):
        return " ".join(used)
    if lanes := " ".join(re.findall(_UCX_LANES, output)).split():
        return " ".join(["UCX", *named(lane.partition("/")[0] for lane in lanes)])
    providers = named(iter(re.findall(_PROVIDER, output, re.M)))
    return " ".join(["libfabric", *providers]) if providers else ""


def transports(output: str) -> list[str]:
    """In words, for ranks on one node and for ranks on two."""
    links, layer = set(re.findall(r"tare-link (\w+) (\w+)", output)), _network_layer(output)
    found = []
    for place, where in _PLACES.items():
        if (place, "tcp") in links:
            carrier = f"{TCP} ({layer})" if layer not in ("", "tcp") else TCP
        elif place == "within":
            # MPICH has shared memory of its own, whatever it uses between nodes.
            is_ucxs = layer.startswith("UCX") and "Open MPI" in output
            carrier = f"{_SHARED_MEMORY} (UCX)" if is_ucxs else _SHARED_MEMORY
        else:
            carrier = layer or "a fabric"
        found += [f"{carrier} {where}"] if any(place == each for each, _ in links) else []
    return found


def tcp_fall_backs(found: Sequence[str], has_fabric: bool) -> list[str]:
    """Those of the transports for which there is something faster."""
    over_tcp = (each for each in found if each.startswith(TCP))
    return [each for each in over_tcp if has_fabric or each.endswith(_PLACES["within"])]


def check_world(output: str, ranks: int | None, side: str) -> dict[str, Any]:
    """Empty for a program whose MPI is linked in statically, which cannot be asked."""
    found = re.findall(r"tare-world (\d+) of (\d+): ((?:(?!tare-world).)*)", output)
    if not found:
        return {}
    places = sorted((int(rank), int(size)) for rank, size, _ in found)
    if ranks and places != [(rank, ranks) for rank in range(ranks)]:
        told = sorted({f"{rank} of {size}" for rank, size in places})
        raise TareError(
            f"PMI is not wired up on the {side} side: the {ranks} ranks think that they are "
            f"{', '.join(told[:4])}.",
            _UNWIRED_REMEDY,
        )
    world = {"size": places[0][1], "library": " ".join(found[0][2].split())}
    used = transports(output)
    return world | {
        "transport": used,
        "fall_backs": tcp_fall_backs(used, machine.has_fast_network()),
    }


def _ask(sides: Sides, side: Side, command: Command, extra: Mapping[str, str]) -> None:
    asking = Command(command.argv, {**command.environment, **extra}, command.files)
    probe = sides.image.prefix / "bin/tare-world"
    with sides.lines.preloading(lambda others: f"{others}:{probe}".lstrip(":")):
        sides.run(side, asking, "witness", min(_TIMEOUT, max(sides.timeout, 30)))


def _printed(sides: Sides) -> str:
    return "\n".join(sides.runs[-1].get(stream, "") for stream in ("stdout", "stderr"))


def _launched_world(sides: Sides, side: Side, command: Command) -> dict[str, Any]:
    # Open MPI has crashed while asked for its transports, which must not cost the block.
    for extra in (_TELL_TRANSPORT, _TELL_TRANSPORT, {}):
        try:
            _ask(sides, side, command, extra)
            break
        except TareError as error:
            if extra and not isinstance(error, RunTimedOut):
                continue
            if re.search(_NO_PMI_SEEN, sides.runs[-1].get("stderr", ""), re.I):
                raise TareError(f"MPI did not start: {error.cause}", _UNWIRED_REMEDY) from None
            raise
    return check_world(_printed(sides), sides.workload.ranks, side)


def _doubts(worlds: Mapping[Side, Mapping[str, Any]]) -> Iterator[str]:
    if not all(worlds.values()):
        yield "world-unverified"
    elif worlds["native"]["transport"] != worlds["runtime"]["transport"]:
        yield "different-transport"
    elif any(each.endswith(_PLACES["between"]) for each in worlds["native"]["fall_backs"]):
        yield "tcp-fallback"


def inspect_worlds(sides: Sides, command: Command, content: dict[str, Any]) -> None:
    """Adds `mpi` to a record's content, for ranks that Tare launches."""
    content["mpi"] = worlds = {side: _launched_world(sides, side, command) for side in SIDES}
    sides.flags.update(_doubts(worlds))


def inspect_own_launcher(sides: Sides, content: dict[str, Any]) -> None:
    """The same for a command that starts its own ranks, as with `mpirun`."""
    worlds, count = {}, len(sides.runs)
    for side in SIDES:
        # A script may well fail once its ranks have ended before their work.
        with suppress(TareError), sides.ending_what_is_left():
            _ask(sides, side, sides.command, {**_TELL_TRANSPORT, "TARE_RANKS_ONLY": "1"})
        worlds[side] = check_world(_printed(sides), None, side)
    del sides.runs[count:]
    if all(worlds.values()):
        content["mpi"] = worlds
        sides.flags.update(_doubts(worlds))
