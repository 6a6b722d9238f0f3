"""7-Zip's own benchmark of LZMA compression and decompression."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.logs import find, line_with
from tare.benchmarks.parsing import ParsedRun
from tare.benchmarks.suite import PROGRAMS
from tare.benchmarks.tally import Tally, rate
from tare.machine import NodeSize
from tare.units import GIB, KIB, MIB, exact_size

_LEAST_DICTIONARY = 256 * KIB
# Speed, CPU usage, rating per usage and rating, on both sides of the bar.
_AVERAGES = r"^Avr:(?: +\d+){3} +(\d+) +\|(?: +\d+){3} +(\d+)\nTot:(?: +\d+){2} +(\d+)\n"


class SevenZip(Benchmark):
    name = "sevenzip"
    recipe = PROGRAMS
    times_itself = True
    threaded = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "dictionary": {"format": "size", "default": 32 * MIB},
        "time": {"format": "duration", "default": 1.0},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"dictionary": _LEAST_DICTIONARY, "time": 0.02}

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("7zz",)

    def primary(self, workload: Workload) -> str:
        return "compression"

    def check(self, workload: Workload) -> None:
        size = workload.parameters["dictionary"]
        if size.bit_count() != 1 or not _LEAST_DICTIONARY <= size <= GIB:
            raise TareError(
                f"7-Zip's benchmark has no dictionary of {exact_size(size)}.",
                "make `dictionary` a power of two from 256k to 1G.",
            )

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        size, threads = workload.parameters["dictionary"], workload.threads or node.cpus
        seconds = 2 + 20 * workload.parameters["time"] + size / 1e6
        return Needs(seconds * max(1, threads / node.cpus), 64 * MIB + 16 * size * threads)

    def command(self, workload: Workload, setting: Setting) -> Command:
        if setting.warm_up:
            # The benchmark itself starts with a second of spinning, to time the CPU's clock.
            return Command(["bin/7zz", "i"])
        parameters = workload.parameters
        return Command(
            [
                *("bin/7zz", "b", "1", f"-mmt={workload.threads}"),
                f"-md={parameters['dictionary'].bit_length() - 1}",
                f"-mtimems={max(1, round(1000 * parameters['time']))}",
            ]
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        text = run["stdout"]
        tally = Tally(find(r"^7-Zip \S+ ([\d.]+)", text))
        tally.note(threads=find(r"# Benchmark threads: +(\d+)", text))
        tally.fail_on(line_with(r"(?i)\berror\b", text + run["stderr"]))
        if found := re.search(_AVERAGES, text, re.M):
            names = ("compression", "decompression", "total")
            for name, value in zip(names, found.groups(), strict=True):
                tally.add(rate(name), value, "MIPS")
        else:
            tally.cut_off("its totals", text)
        return tally.finish()


BENCHMARK = SevenZip()
