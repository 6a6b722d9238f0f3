"""The OSU micro-benchmarks, as MVAPICH ships them: a point for every message size."""

from collections.abc import Mapping
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.osu.parser import PARSER
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import KIB, MIB

_PAIRWISE = ("latency", "bw", "bibw")
_COLLECTIVE = ("allreduce", "alltoall", "scatter", "gather")
_SUITE = "suite"
# OSU counts messages above this size as large, and sends fewer of them.
_SMALL = 8 * KIB


def _tests(workload: Workload) -> tuple[str, ...]:
    test = workload.parameters["test"]
    if test != _SUITE:
        return (test,)
    return (*_PAIRWISE, *_COLLECTIVE) if workload.ranks == 2 else _COLLECTIVE


def _largest(workload: Workload, test: str) -> int:
    return int(workload.parameters["max_size"] or (4 * MIB if test in _PAIRWISE else MIB))


class Osu(Benchmark):
    name = "osu"
    recipe = Recipe("osu", environment="osu")
    parser = PARSER
    multi_rank = True
    usual_ranks = 2
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "test": {"enum": [*_PAIRWISE, *_COLLECTIVE, _SUITE], "default": "latency"},
        "min_size": {"format": "size", "default": 1},
        "max_size": {"format": "size", "default": None},
        "iterations": {"type": "integer", "minimum": 1, "default": None},
    }
    smoke_values: ClassVar[Mapping[str, Any]] = {"min_size": 1, "max_size": KIB, "iterations": 20}

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return tuple(f"osu_{test}" for test in _tests(workload))

    def pmi(self, workload: Workload) -> str:
        return "pmi2"

    def primary(self, workload: Workload) -> str:
        return _tests(workload)[0]

    def check(self, workload: Workload) -> None:
        test = workload.parameters["test"]
        if workload.ranks < 2 or (test in _PAIRWISE and workload.ranks > 2):
            raise TareError(
                f"osu's {test} cannot run on {workload.ranks} ranks.",
                "give latency, bw and bibw two ranks (`nodes: 2` or `ranks_per_node: 2`), and the "
                "others two or more.",
            )
        if any(workload.parameters["min_size"] > _largest(workload, t) for t in _tests(workload)):
            raise TareError("`min_size` is above `max_size`.", "lower it.")

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        tests, ranks = _tests(workload), workload.ranks
        largest = max(_largest(workload, test) for test in tests)
        # As on gigabit Ethernet, the slowest network that a cluster is likely to have.
        seconds = 2 + min(workload.parameters["iterations"] or 1000, 1000) * largest / 50e6
        buffers = 4 * largest * max(ranks, 64) * workload.ranks_per_node
        return Needs(seconds * len(tests), memory=256 * MIB * workload.ranks_per_node + buffers)

    def command(self, workload: Workload, setting: Setting) -> Command:
        smallest, iterations = workload.parameters["min_size"], workload.parameters["iterations"]
        lines = []
        for test in _tests(workload):
            kind = "pt2pt" if test in _PAIRWISE else "collective"
            line = [f"libexec/osu-micro-benchmarks/mpi/{kind}/osu_{test}"]
            largest = _largest(workload, test)
            if setting.warm_up:
                largest, iterations = min(largest, max(smallest, _SMALL)), min(iterations or 10, 10)
            line += ["-m", f"{smallest}:{largest}"]
            if iterations:
                line += ["-i", str(iterations), "-x", str(max(1, iterations // 10))]
            lines.append([*line, "-f"] if kind == "collective" else line)
        first, *others = lines[:1] if setting.warm_up else lines
        return Command(first, then=others, programs=[line[0] for line in others])

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        found = {parsed.test: parsed for parsed in self.parser.parse(run["stdout"])}
        whole = ParsedRun([Reading(Metric("wall_time"), run["wall_ns"] / 1e9, "s")])
        for test in _tests(workload):
            parsed = found.get(test, ParsedRun(error=f"there is no table of {test}"))
            if parsed.error:
                return parsed
            # OSU prints no last line, so only its last size shows that a table is whole.
            last = int(parsed.settings["sizes"].partition(":")[2])
            if 2 * last <= _largest(workload, test) or parsed.flags:
                return ParsedRun(error=f"the table of {test} is not whole")
            whole.readings += parsed.readings
        return whole


BENCHMARK = Osu()
