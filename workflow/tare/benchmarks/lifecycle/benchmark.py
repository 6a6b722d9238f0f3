"""The start and stop of one container while others are alive, and what each of those weighs."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.benchmarks.startup.benchmark import BENCHMARK as STARTUP
from tare.images.recipe import Program, Recipe
from tare.machine import NodeSize
from tare.units import MIB

_MEMORY_MARGIN_MIB = 5.0


class Lifecycle(Benchmark):
    name = "lifecycle"
    recipe = Recipe(
        "lifecycle",
        programs=(*STARTUP.recipe.programs, Program(Path(__file__).with_name("idle.c"))),
    )
    samples_usage = False
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "alive": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 10},
        "primary": {"enum": ["start", "total"], "default": "start", "identifies": False},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"alive": 3}

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ()

    def primary(self, workload: Workload) -> str:
        return str(workload.parameters["primary"])

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        alive = workload.parameters["alive"]
        return Needs(seconds=0.3 + 0.4 * alive, memory=(64 + 64 * alive) * MIB)

    def command(self, workload: Workload, setting: Setting) -> Command:
        return replace(
            STARTUP.command(workload, setting),
            companions=0 if setting.warm_up else workload.parameters["alive"],
            companion_argv=["bin/tare-idle"],
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        parsed = STARTUP.read(workload, run)
        if parsed.error:
            return parsed
        if self.primary(workload) not in (each.metric.name for each in parsed.readings):
            return ParsedRun(error="a guest's clock cannot tell the start; set `primary: total`")
        times = [
            replace(
                each, metric=replace(each.metric, name=each.metric.name.replace("exit", "stop"))
            )
            for each in parsed.readings
        ]
        idle = run["companions"]
        own = Metric("memory_per_container", scale="difference", margin=_MEMORY_MARGIN_MIB)
        # This includes the kernel's share and a daemon's, and all else that the node does.
        whole_node = Metric("node_memory_per_container", scale="descriptive")
        weights = [
            Reading(own, idle["process_memory_mib"] / idle["count"], "MiB"),
            Reading(whole_node, idle["node_memory_mib"] / idle["count"], "MiB"),
            Reading(Metric("image_size", scale="descriptive"), idle["image_bytes"] / MIB, "MiB"),
        ]
        return ParsedRun([*times, *weights])


BENCHMARK = Lifecycle()
