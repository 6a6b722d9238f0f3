"""MPI's collective operations with LLNL's mpiBench, which the site supplies."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.mpi import with_statistic_in_name
from tare.benchmarks.mpibench.parser import PARSER
from tare.benchmarks.parsing import ParsedRun
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import GIB, KIB

_OPERATIONS = "Barrier Bcast Alltoall Alltoallv Allgather Allgatherv Gather Gatherv Scatter"


class MpiBench(Benchmark):
    name = "mpibench"
    recipe = Recipe("mpibench")
    parser = PARSER
    multi_rank = True
    usual_ranks = 2
    must_be_supplied = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "operation": {
            "enum": [*_OPERATIONS.split(), "Allreduce", "Reduce"],
            "default": "Allreduce",
        },
        "max_size": {"format": "size", "default": 256 * KIB},
        "iterations": {"type": "integer", "minimum": 1, "default": 1000},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"max_size": KIB, "iterations": 20}

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("mpiBench",)

    def pmi(self, workload: Workload) -> str:
        return "pmix"

    def primary(self, workload: Workload) -> str:
        return str(workload.parameters["operation"])

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        volume = workload.parameters["max_size"] * workload.ranks
        return Needs(
            seconds=5 + workload.parameters["iterations"] * volume / 50e6,
            memory=(GIB // 4 + 2 * volume) * workload.ranks_per_node,
        )

    def command(self, workload: Workload, setting: Setting) -> Command:
        parameters = workload.parameters
        iterations = 2 if setting.warm_up else parameters["iterations"]
        limits = ["-e", str(parameters["max_size"]), "-i", str(iterations)]
        return Command(["bin/mpiBench", *limits, parameters["operation"]])

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        parsed = super().read(workload, run)
        return replace(parsed, readings=with_statistic_in_name(parsed.readings, "avg"))


BENCHMARK = MpiBench()
