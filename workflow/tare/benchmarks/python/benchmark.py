"""The speed of the CPython interpreter, on small loops that make no system call."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import ParsedRun
from tare.benchmarks.python import loops
from tare.benchmarks.suite import PROGRAMS, read_named_values
from tare.benchmarks.tally import cost
from tare.machine import NodeSize

_FEWEST = 10_000


class Python(Benchmark):
    name = "python"
    recipe = PROGRAMS
    times_itself = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "iterations": {"type": "integer", "minimum": _FEWEST, "default": 5_000_000},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"iterations": 100_000}

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("python3",)

    def primary(self, workload: Workload) -> str:
        return "total"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        return Needs(0.1 + workload.parameters["iterations"] * 1.5e-6)

    def command(self, workload: Workload, setting: Setting) -> Command:
        iterations = _FEWEST if setting.warm_up else workload.parameters["iterations"]
        return Command(
            # A fixed hash seed; and no bytecode written, which only native could do.
            ["bin/python3", "-S", "-B", "loops.py", str(iterations)],
            environment={"PYTHONHASHSEED": "0"},
            files={"loops.py": Path(loops.__file__).read_text()},
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        names = ["total", *(loop.__name__ for loop in loops.LOOPS)]
        return read_named_values(run["stdout"], names, cost, "s")


BENCHMARK = Python()
