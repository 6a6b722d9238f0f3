"""Files created, processes, programs and threads started, and blocks allocated, per second."""

from collections.abc import Mapping
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import ParsedRun
from tare.benchmarks.suite import PROGRAMS, read_named_values
from tare.benchmarks.tally import rate
from tare.machine import NodeSize
from tare.units import MIB

_RATES = ("files", "processes", "programs", "threads", "allocations")


class OsRates(Benchmark):
    name = "osrates"
    recipe = PROGRAMS
    times_itself = True
    uses_storage = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "time": {"format": "duration", "default": 2.0},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"time": 0.05}

    def primary(self, workload: Workload) -> str:
        return "processes"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        return Needs(0.2 + len(_RATES) * workload.parameters["time"], scratch=4 * MIB)

    def command(self, workload: Workload, setting: Setting) -> Command:
        seconds = 0.01 if setting.warm_up else workload.parameters["time"]
        return Command(["bin/tare-osrates", str(seconds)])

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        return read_named_values(run["stdout"], _RATES, rate, "1/s")


BENCHMARK = OsRates()
