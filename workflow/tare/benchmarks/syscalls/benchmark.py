"""The cost of entering the kernel: a fixed number of `getppid` calls, timed by the program.

With `work: compute` the loop makes no call, and so shows what a runtime costs in user space.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.images.recipe import TERMINFO, Program, Recipe
from tare.machine import NodeSize

_SECONDS_PER_ITERATION = {"syscall": 3e-7, "compute": 3e-9}
_WARM_UP_SHARE = 10


class Syscalls(Benchmark):
    name = "syscalls"
    recipe = Recipe(
        "syscalls", programs=(Program(Path(__file__).with_name("loop.c")),), unused=TERMINFO
    )
    times_itself = True
    times_one_stretch = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "work": {"enum": list(_SECONDS_PER_ITERATION), "default": "syscall"},
        "iterations": {"type": "integer", "minimum": 1000, "maximum": 10**13, "default": 10**7},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"iterations": 10**6}

    def primary(self, workload: Workload) -> str:
        return "time"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        parameters = workload.parameters
        return Needs(seconds=parameters["iterations"] * _SECONDS_PER_ITERATION[parameters["work"]])

    def command(self, workload: Workload, setting: Setting) -> Command:
        iterations = workload.parameters["iterations"] // (_WARM_UP_SHARE if setting.warm_up else 1)
        return Command(["bin/tare-loop", workload.parameters["work"], str(iterations)])

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        printed = re.search(r"^([1-9]\d*) iterations in ([1-9]\d*) ns$", run["stdout"], re.M)
        if not printed:
            return ParsedRun(error="the program did not print its time")
        iterations, elapsed = map(int, printed.groups())
        return ParsedRun(
            [
                Reading(Metric("time"), elapsed / 1e6, "ms"),
                # The same number again, so a second verdict would only weaken the first.
                Reading(Metric("per_iteration", scale="descriptive"), elapsed / iterations, "ns"),
            ]
        )


BENCHMARK = Syscalls()
