"""Memory bandwidth: Copy, Scale, Add and Triad with OpenMP."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Setting, Workload
from tare.benchmarks.stream.parser import PARSER
from tare.images.recipe import TERMINFO, Program, Recipe
from tare.machine import NodeSize
from tare.units import MIB, exact_size

_CACHE_MULTIPLE = 4
# Else gcc turns Copy into memcpy, whose streaming stores are another kernel.
_FLAGS = ("-O3", "-fopenmp", "-fno-tree-loop-distribute-patterns", "-ffp-contract=off", "-lm")


def _array_size(workload: Workload, node: NodeSize) -> int:
    return int(workload.parameters["size"] or _CACHE_MULTIPLE * node.last_level_cache)


class Stream(Benchmark):
    name = "stream"
    recipe = Recipe(
        "stream",
        programs=(Program(Path(__file__).with_name("stream.c"), _FLAGS),),
        unused=TERMINFO,
    )
    times_itself = True
    parser = PARSER
    threaded = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "size": {"format": "size", "default": None},
        "repetitions": {"type": "integer", "minimum": 2, "maximum": 200, "default": 10},
        "bind": {"type": "boolean", "default": True},
        # Part of the id of stored records, which a study must still be able to name.
        "sliced": {"type": "boolean", "default": False},
    }
    smoke_values: ClassVar[Mapping[str, Any]] = {"size": None}
    smoke_limits: ClassVar[Mapping[str, float]] = {"repetitions": 3}

    def primary(self, workload: Workload) -> str:
        return "triad"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        size = _array_size(workload, node)
        bytes_moved = size * (10 * workload.parameters["repetitions"] + 20)
        bandwidth = min(workload.threads or node.cpus, 8) * 10e9
        return Needs(seconds=bytes_moved / bandwidth, memory=3 * size + 64 * MIB)

    def command(self, workload: Workload, setting: Setting) -> Command:
        if workload.parameters["sliced"]:
            raise TareError(
                "the sliced STREAM is no longer measured, though its stored blocks still count.",
                "take `sliced` out of the case, to measure the standard STREAM.",
            )
        size = _array_size(workload, setting.node)
        least = _CACHE_MULTIPLE * setting.node.last_level_cache
        if size < least:
            raise TareError(
                f"arrays of {exact_size(size)} are under four times this node's last-level cache.",
                f"set `size` to {exact_size(least)} or more, or leave it out.",
            )
        repetitions = 2 if setting.warm_up else workload.parameters["repetitions"]
        binding = {"OMP_PROC_BIND": "close", "OMP_PLACES": "threads"}
        return Command(
            ["bin/tare-stream", str(size // 8), str(repetitions)],
            environment=binding if workload.parameters["bind"] else {},
        )


BENCHMARK = Stream()
