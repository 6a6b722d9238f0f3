"""A crash with CalculiX's explicit solver: its own time, and the time that passes around it."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from tare.benchmarks.calculix import model
from tare.benchmarks.contract import Benchmark, Command, Needs, Parameters, Run, Setting, Workload
from tare.benchmarks.logs import find, line_with
from tare.benchmarks.parsing import Metric, ParsedRun
from tare.benchmarks.tally import Tally, cost, is_number
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import KIB, MIB

_MESH = "mesh.inp"
# Natively this time is near zero, so a ratio would say little.
_OUTSIDE = Metric("outside_solver", scale="difference", margin=0.1)


class Calculix(Benchmark):
    name = "calculix"
    recipe = Recipe("calculix", environment="calculix")
    threaded = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "across": {"type": "integer", "minimum": 2, "maximum": 100, "default": 12},
        "steps": {"type": "integer", "minimum": 10, "maximum": 1_000_000, "default": 500},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"across": 4, "steps": 50}

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("ccx",)

    def primary(self, workload: Workload) -> str:
        return "elapsed"

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        elements = model.element_count(workload.parameters["across"])
        # Much of a step is serial.
        speed_up = min(workload.threads or node.cpus, node.cpus, 8) ** 0.5
        step = 1e-3 + elements * 8e-6 / speed_up
        seconds = 0.2 + elements * 1e-4 + workload.parameters["steps"] * step
        return Needs(seconds, 128 * MIB + 32 * KIB * elements, scratch=KIB * elements)

    def input_parameters(self, workload: Workload) -> Parameters:
        return {"across": workload.parameters["across"]}

    def prepare_input(
        self, parameters: Parameters, setting: Setting, run: Callable[[Sequence[str]], str]
    ) -> Sequence[str]:
        with Path(_MESH).open("w") as file:
            file.writelines(f"{line}\n" for line in model.mesh(parameters["across"]))
        return [_MESH]

    def command(self, workload: Workload, setting: Setting) -> Command:
        steps = 2 if setting.warm_up else workload.parameters["steps"]
        return Command(
            ["bin/ccx", "-i", "bar"],
            # Else CalculiX caps its threads at the CPUs it counts, and the BLAS adds its own.
            environment={"NUMBER_OF_CPUS": str(workload.threads), "OPENBLAS_NUM_THREADS": "1"},
            files={"bar.inp": model.job(workload.parameters["across"], steps, _MESH)},
            outputs=["bar.dat"],
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        text, results = run["stdout"], run["files"].get("bar.dat", "")
        tally = Tally(find(r"CalculiX Version ([\w.]+)", text))
        tally.fail_on(line_with(r"\*ERROR", text))
        elapsed = find(r"(?s)Job finished.*Total CalculiX Time: (\S+)\n", text)
        tail = re.search(r"for set TAIL.*\n\s+\d+ +(\S+) +(\S+) +(\S+)\n", results)
        wall = run["wall_ns"] / 1e9
        if not is_number(elapsed) or not tail:
            tally.cut_off("its total time and the bar's displacement", text)
        elif not all(map(is_number, tail.groups())):
            tally.fail("the solution is not finite")
        elif float(elapsed) > wall:
            tally.fail("the solver's time exceeds its run: the clock was set")
        else:
            tally.add(cost("elapsed"), elapsed, "s")
            tally.add(cost("wall_time"), f"{wall:.6f}", "s")
            tally.add(_OUTSIDE, f"{wall - float(elapsed):.6f}", "s")
            tally.count("cycles", find(r"INCREMENT +(\d+)", results))
        return tally.finish()


BENCHMARK = Calculix()
