"""The time, memory and disk that a runtime takes to get an image from a registry ready to run.

Native downloads the same layer and unpacks it with tar. See measure/deployment.py.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.benchmarks.tally import cost, descriptive
from tare.images.recipe import Recipe
from tare.images.sample import SampleImage
from tare.machine import NodeSize
from tare.units import GIB, KIB, MIB

_MEMORY_MARGIN_MIB = 50.0
_WARM_UP = SampleImage(MIB, 10)


class Deploy(Benchmark):
    name = "deploy"
    recipe = Recipe("deploy", environment="deploy")
    uses_storage = True
    samples_usage = False
    runs_in_vm = False
    pulls_image = True
    scaled_by: ClassVar[Sequence[str]] = ("size", "files")
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "size": {"format": "size", "default": 256 * MIB},
        "files": {"type": "integer", "minimum": 1, "maximum": 1_000_000, "default": 1000},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"size": 8 * MIB, "files": 100}

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ()

    def primary(self, workload: Workload) -> str:
        return "total"

    def check(self, workload: Workload) -> None:
        if not MIB <= workload.parameters["size"] <= 64 * GIB:
            raise TareError("the image's size must lie between 1M and 64G.", "correct `size`.")

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        size, files = workload.parameters["size"], workload.parameters["files"]
        return Needs(
            seconds=2 + size / (20 * MIB) + files / 2000,
            memory=2 * GIB + 4 * KIB * files,
            scratch=3 * (size + 4 * KIB * files),
        )

    def command(self, workload: Workload, setting: Setting) -> Command:
        sample = SampleImage(workload.parameters["size"], workload.parameters["files"])
        return Command(["bin/tar"], pulls=_WARM_UP if setting.warm_up else sample)

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        found = run["deployment"]
        # The sample shrinks to half at best.
        if found["disk_bytes"] < 0.4 * workload.parameters["size"]:
            return ParsedRun(error=f"it stored only {found['disk_bytes']} bytes of the image")
        # Native needs next to no memory, so a ratio would say little.
        memory = Metric("peak_memory", scale="difference", margin=_MEMORY_MARGIN_MIB)
        steps = found["steps"]
        seconds = [step["wall_ns"] / 1e9 for step in steps]
        return ParsedRun(
            [
                Reading(cost("total"), run["wall_ns"] / 1e9, "s"),
                Reading(memory, max(step["memory_bytes"] for step in steps) / MIB, "MiB"),
                Reading(cost("disk"), found["disk_bytes"] / MIB, "MiB"),
                Reading(descriptive("peak_disk"), found["peak_disk_bytes"] / MIB, "MiB"),
                # Some runtimes convert or unpack as they pull, so only the sum can be compared.
                Reading(descriptive("pull"), seconds[0], "s"),
                Reading(descriptive("after_pull"), sum(seconds[1:], 0.0), "s"),
            ]
        )


BENCHMARK = Deploy()
