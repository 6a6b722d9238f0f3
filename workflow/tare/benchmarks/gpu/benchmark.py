"""What a program pays to use an NVIDIA GPU: its context, kernel launches, and copies both ways."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.images.recipe import Program, Recipe
from tare.machine import NodeSize
from tare.units import GIB, MIB

_CONTEXT_SECONDS = 2
_SECONDS_PER_LAUNCH = 1e-5
_BYTES_PER_SECOND = 1e10


class Gpu(Benchmark):
    name = "gpu"
    recipe = Recipe("gpu", programs=(Program(Path(__file__).with_name("gpu_loop.c")),))
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "launches": {"type": "integer", "minimum": 1, "maximum": 10**9, "default": 100_000},
        "copies": {"type": "integer", "minimum": 1, "maximum": 10**9, "default": 100},
        "size": {"format": "size", "default": 64 * MIB},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"launches": 1000, "copies": 2, "size": MIB}
    runs_in_vm = False

    def primary(self, workload: Workload) -> str:
        return "launch"

    def check(self, workload: Workload) -> None:
        if workload.parameters["size"] < 1:
            raise TareError("there is nothing to copy.", "raise `size`.")

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        given = workload.parameters
        copying = 2 * given["copies"] * given["size"] / _BYTES_PER_SECOND
        seconds = _CONTEXT_SECONDS + given["launches"] * _SECONDS_PER_LAUNCH + copying
        return Needs(seconds, memory=GIB + given["size"])

    def command(self, workload: Workload, setting: Setting) -> Command:
        counts = (str(workload.parameters[name]) for name in ("launches", "copies", "size"))
        # Only native could keep the compiled kernel in the user's home folder.
        return Command(["bin/tare-gpu_loop", *counts], {"CUDA_CACHE_DISABLE": "1"})

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        given, printed = (
            workload.parameters,
            re.findall(r"(?m)^(\w+): ([1-9]\d*) ns$", run["stdout"]),
        )
        took = {part: int(nanoseconds) for part, nanoseconds in printed}
        if missing := sorted({"context", "launches", "to_device", "to_host"} - set(took)):
            return ParsedRun(error=f"the program did not print its time for {missing[0]}")
        copied = given["copies"] * given["size"]
        return ParsedRun(
            [
                Reading(Metric("launch"), took["launches"] / given["launches"] / 1e3, "us"),
                Reading(Metric("to_device", "higher"), copied / took["to_device"], "GB/s"),
                Reading(Metric("to_host", "higher"), copied / took["to_host"], "GB/s"),
                Reading(Metric("context"), took["context"] / 1e6, "ms"),
            ]
        )


BENCHMARK = Gpu()
