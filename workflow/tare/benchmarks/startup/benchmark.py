"""The time from the launch to a program's first instruction, and from there to the return."""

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

    def primary(self, workload: Workload) -> str:
        return "total"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        return Needs(seconds=0.2)

    def rounds(self, workload: Workload) -> int:
        return 4

    def command(self, workload: Workload, setting: Setting) -> Command:
        return Command(["bin/tare-clock"])

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        printed = re.search(r"^running at (\d+) ns$", run["stdout"], re.M)
        if not printed:
            return ParsedRun(error="the program did not print its time")
        start, total = int(printed[1]) - run["started_ns"], run["wall_ns"]
        if "by a guest's clock" in run["stdout"]:
            parts = {"total": total}
        elif 0 < start < total:
            parts = {"total": total, "start": start, "exit": total - start}
        else:
            return ParsedRun(error="the program's time lies outside its run: the clock was set")
        return ParsedRun(
            [
                Reading(Metric(name, scale="difference", margin=_MARGIN_MS), ns / 1e6, "ms")
                for name, ns in parts.items()
            ]
        )


BENCHMARK = Startup()
