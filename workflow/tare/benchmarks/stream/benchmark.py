"""Memory bandwidth: Copy, Scale, Add and Triad with OpenMP."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Setting, Workload
from tare.benchmarks.stream.parser import PARSER, SLICES
from tare.errors import TareError
from tare.images.recipe import TERMINFO, Program, Recipe
from tare.machine import NodeSize
from tare.units import MIB, exact_size

_CACHE_MULTIPLE = 4
# Else gcc turns Copy into memcpy, whose streaming stores are another kernel.
_FLAGS = ("-O3", "-fopenmp", "-fno-tree-loop-distribute-patterns", "-ffp-contract=off", "-lm")
# The plain loop is so tight that two copies of one program can differ by more than the usual
# margin, which the narrow intervals of sliced runs would report as an overhead.
_TRIAD = Program(Path(__file__).with_name("triad.c"), ("-funroll-loops", *_FLAGS))


def _array_size(workload: Workload, node: NodeSize) -> int:
    return int(workload.parameters["size"] or _CACHE_MULTIPLE * node.last_level_cache)


class Stream(Benchmark):
    name = "stream"
    recipe = Recipe(
        "stream",
        programs=(Program(Path(__file__).with_name("stream.c"), _FLAGS), _TRIAD),
        unused=TERMINFO,
    )
    times_itself = True
    parser = PARSER
    threaded = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "size": {"format": "size", "default": None},
        "repetitions": {"type": "integer", "minimum": 2, "maximum": 200, "default": 10},
        "bind": {"type": "boolean", "default": True},
        "sliced": {"type": "boolean", "default": False},
    }
    smoke_values: ClassVar[Mapping[str, Any]] = {"size": None}
    smoke_limits: ClassVar[Mapping[str, float]] = {"repetitions": 3}

    def primary(self, workload: Workload) -> str:
        return "triad"

    def divisible(self, workload: Workload) -> tuple[str, int]:
        return "repetitions", 2

    def can_pause(self, workload: Workload) -> bool:
        return bool(workload.parameters["sliced"])

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        size = _array_size(workload, node)
        arrays_each_time = 4 / SLICES if workload.parameters["sliced"] else 10
        bytes_moved = size * (arrays_each_time * workload.parameters["repetitions"] + 20)
        bandwidth = min(workload.threads or node.cpus, 8) * 10e9
        return Needs(seconds=bytes_moved / bandwidth, memory=3 * size + 64 * MIB)

    def command(self, workload: Workload, setting: Setting) -> Command:
        size = _array_size(workload, setting.node)
        least = _CACHE_MULTIPLE * setting.node.last_level_cache
        if size < least:
            raise TareError(
                f"arrays of {exact_size(size)} are under four times this node's last-level cache.",
                f"set `size` to {exact_size(least)} or more, or leave it out.",
            )
        repetitions = 2 if setting.warm_up else workload.parameters["repetitions"]
        binding = {"OMP_PROC_BIND": "close", "OMP_PLACES": "threads"}
        program = "bin/tare-triad" if workload.parameters["sliced"] else "bin/tare-stream"
        return Command(
            [program, str(size // 8), str(repetitions), *(["pausing"] if setting.pausing else [])],
            environment=binding if workload.parameters["bind"] else {},
        )


BENCHMARK = Stream()
