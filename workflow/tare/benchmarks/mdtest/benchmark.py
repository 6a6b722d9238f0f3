"""Rates of file and directory operations with mdtest, which the site supplies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.mdtest.parser import PARSER
from tare.benchmarks.mpi import with_statistic_in_name
from tare.benchmarks.parsing import ParsedRun, Reading
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import KIB, MIB


def _reads_elsewhere(workload: Workload) -> bool:
    return bool(workload.parameters["reorder"] and workload.nodes > 1)


def _over_total_time(readings: Sequence[Reading], iterations: int) -> Iterator[Reading]:
    """mdtest averages its iterations' rates, which hides most of a stall.

    Their least, largest and mean give the rate over their total time: exactly for up to three,
    and else with those in between taken as alike.
    """
    values = {(each.metric.name, each.point): each.value for each in readings}
    for each in readings:
        least, most = (values.get((each.metric.name, point), 0) for point in ("min", "max"))
        if each.point != "mean" or each.metric.better != "higher" or not 0 < least < most:
            yield each
            continue
        between = max(0, iterations - 2)
        usual = (iterations * each.value - least - most) / between if between else least
        seconds = 1 / least + 1 / most + between / min(max(usual, least), most)
        yield replace(each, value=(2 + between) / seconds, text="")


class Mdtest(Benchmark):
    name = "mdtest"
    recipe = Recipe("mdtest")
    parser = PARSER
    multi_rank = True
    must_be_supplied = True
    uses_storage = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "files": {"type": "integer", "minimum": 1, "default": 1000},
        "iterations": {"type": "integer", "minimum": 1, "default": 3},
        "directories": {"type": "boolean", "default": False},
        "folder_per_rank": {"type": "boolean", "default": True},
        "reorder": {"type": "boolean", "default": True},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"files": 200, "iterations": 2}

    def pmi(self, workload: Workload) -> str:
        return "pmix"

    def primary(self, workload: Workload) -> str:
        return "file_creation"

    def needs_shared_storage(self, workload: Workload) -> bool:
        return True

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        files = workload.parameters["files"] * (2 if workload.parameters["directories"] else 1)
        return Needs(
            seconds=2 + files * workload.ranks * workload.parameters["iterations"] / 200,
            memory=256 * MIB * workload.ranks_per_node,
            scratch=8 * KIB * files * workload.ranks_per_node,
        )

    def command(self, workload: Workload, setting: Setting) -> Command:
        parameters = workload.parameters
        argv = ["bin/mdtest", "-d", "./mdtest-data", "-L"]
        argv += [
            "-n",
            str(min(parameters["files"], 50) if setting.warm_up else parameters["files"]),
        ]
        argv += ["-i", str(1 if setting.warm_up else parameters["iterations"])]
        argv += [] if parameters["directories"] else ["-F"]
        argv += ["-u"] if parameters["folder_per_rank"] else []
        if _reads_elsewhere(workload):
            # Each phase moves on by a node's ranks, to files that this node has not cached.
            argv += ["-N", str(workload.ranks_per_node)]
        return Command(argv)

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        parsed = super().read(workload, run)
        flags = parsed.flags if _reads_elsewhere(workload) else (*parsed.flags, "maybe-cached")
        readings = _over_total_time(parsed.readings, workload.parameters["iterations"])
        return replace(parsed, readings=with_statistic_in_name(list(readings), "mean"), flags=flags)


BENCHMARK = Mdtest()
