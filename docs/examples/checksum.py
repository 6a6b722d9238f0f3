"""SHA-256 of a stream of zeros, timed by the shell inside the container."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import GIB, MIB

_SCRIPT = 'set -o pipefail; TIMEFORMAT="took %R"; time head -c "$1" /dev/zero | sha256sum'


class Checksum(Benchmark):
    name = "checksum"
    recipe = Recipe("checksum")
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "size": {"format": "size", "default": GIB},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"size": 32 * MIB}
    times_itself = True
    times_one_stretch = True

    def primary(self, workload: Workload) -> str:
        return "throughput"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        return Needs(seconds=workload.parameters["size"] / 200e6)

    def command(self, workload: Workload, setting: Setting) -> Command:
        return Command(
            ["bin/bash", "-c", _SCRIPT, "checksum", str(workload.parameters["size"])],
            programs=["bin/head", "bin/sha256sum"],
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        took = re.search(r"^took (\d+\.\d+)$", run["stderr"], re.M)
        if not took or not float(took[1]):
            return ParsedRun(error="the shell printed no time above zero")
        rate = workload.parameters["size"] / MIB / float(took[1])
        return ParsedRun([Reading(Metric("throughput", better="higher"), rate, "MiB/s")])


BENCHMARK = Checksum()
