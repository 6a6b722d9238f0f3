"""Files read and written per second by many threads at once, with the roles of BlogBench."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import ParsedRun
from tare.benchmarks.suite import read_named_values
from tare.benchmarks.tally import rate
from tare.images.recipe import Program, Recipe
from tare.machine import NodeSize
from tare.units import MIB

_PROGRAM = Program(Path(__file__).with_name("fileserver.c"), ("-pthread",))
# In the order of the program's arguments.
_COUNTS = {"writers": 3, "rewriters": 1, "commenters": 5, "readers": 100, "blogs": 100}
_BLOG_SIZE = 4 * MIB


class FileServer(Benchmark):
    name = "fileserver"
    recipe = Recipe("fileserver", programs=(_PROGRAM,))
    # `threads` gives the CPUs that all the roles share.
    threaded = True
    uses_storage = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "time": {"format": "duration", "default": 10.0},
        **{
            name: {"type": "integer", "minimum": 1, "maximum": 500, "default": usual}
            for name, usual in _COUNTS.items()
        },
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"time": 0.2, "readers": 4, "blogs": 2}

    def primary(self, workload: Workload) -> str:
        return "reads"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        blogs = workload.parameters["blogs"]
        # The page cache counts against a job's memory.
        space = 256 * MIB + blogs * _BLOG_SIZE
        return Needs(0.5 + workload.parameters["time"] + 0.05 * blogs, space, scratch=space)

    def command(self, workload: Workload, setting: Setting) -> Command:
        given = {**workload.parameters, **({"time": 0.01, "blogs": 1} if setting.warm_up else {})}
        return Command(["bin/tare-fileserver", *(str(given[key]) for key in ("time", *_COUNTS))])

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        return read_named_values(run["stdout"], ("reads", "writes"), rate, "1/s")


BENCHMARK = FileServer()
