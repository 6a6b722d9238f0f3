"""The time from the launch to a program's first instruction, and from there to the return.

With several ranks, `start` ends when the last of them is running.
"""

import re
from pathlib import Path

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.images.recipe import Program, Recipe
from tare.machine import NodeSize

# Natively these times are near zero, so a ratio would say little.
_MARGIN_MS = 10.0


class Startup(Benchmark):
    name = "startup"
    recipe = Recipe("startup", programs=(Program(Path(__file__).with_name("clock.c")),))
    samples_usage = False
    multi_rank = True

    def primary(self, workload: Workload) -> str:
        return "total" if workload.ranks == 1 else "start"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        return Needs(seconds=0.2)

    def rounds(self, workload: Workload) -> int:
        return 4

    def command(self, workload: Workload, setting: Setting) -> Command:
        return Command(["bin/tare-clock"])

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        printed = re.findall(r"^running at (\d+) ns$", run["stdout"], re.M)
        if not printed:
            return ParsedRun(error="the program did not print its time")
        if len(printed) != workload.ranks:
            return ParsedRun(error=f"{len(printed)} of {workload.ranks} ranks printed their time")
        starts = [int(time) - run["started_ns"] for time in printed]
        first, start, total = min(starts), max(starts), run["wall_ns"]
        if "by a guest's clock" in run["stdout"]:
            parts = {"total": total}
        elif first > 0 and start < total:
            parts = {"total": total, "start": start, "exit": total - start}
        elif workload.nodes > 1:
            return ParsedRun(error="a rank's time lies outside its run: the nodes' clocks differ")
        else:
            return ParsedRun(error="the program's time lies outside its run: the clock was set")
        readings = [
            Reading(Metric(name, scale="difference", margin=_MARGIN_MS), ns / 1e6, "ms")
            for name, ns in parts.items()
        ]
        if workload.ranks > 1:
            readings.append(Reading(Metric("first_rank", scale="descriptive"), first / 1e6, "ms"))
        return ParsedRun(readings)


BENCHMARK = Startup()
