"""Matrix multiplication in cache blocks: a point for every block size."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import ParsedRun, Reading
from tare.benchmarks.suite import read_named_values
from tare.benchmarks.tally import descriptive, rate
from tare.images.recipe import Program, Recipe
from tare.machine import NodeSize
from tare.units import MIB

_PROGRAM = Program(Path(__file__).with_name("dgemm.c"), ("-O3", "-fopenmp"))
_WARM_UP_ORDER = 128


def _blocks(workload: Workload) -> list[int]:
    smallest, largest = (workload.parameters[key] for key in ("min_block", "max_block"))
    return [smallest << doublings for doublings in range((largest // smallest).bit_length())]


class Dgemm(Benchmark):
    name = "dgemm"
    recipe = Recipe("dgemm", programs=(_PROGRAM,))
    threaded = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        # Up to this order, the program's check of its product is exact in a double.
        "order": {"type": "integer", "minimum": 64, "maximum": 100_000, "default": 2000},
        "min_block": {"type": "integer", "minimum": 2, "default": 16},
        "max_block": {"type": "integer", "minimum": 2, "default": 512},
    }
    smoke_values: ClassVar[Mapping[str, Any]] = {"order": 256, "min_block": 16, "max_block": 128}

    def primary(self, workload: Workload) -> str:
        return "dgemm"

    def check(self, workload: Workload) -> None:
        given = workload.parameters
        if not given["min_block"] <= given["max_block"] <= given["order"]:
            raise TareError(
                f"a matrix of order {given['order']} has no blocks from {given['min_block']} to "
                f"{given['max_block']}.",
                "keep `min_block`, `max_block` and `order` in rising order.",
            )

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        order, cores = workload.parameters["order"], min(workload.threads or node.cpus, node.cpus)
        # At 2 Gflop/s a core. A thread has work only if there is a block of the product for it.
        busy = (min(cores, (order // block) ** 2) for block in _blocks(workload))
        return Needs(0.2 + sum(order**3 / 1e9 / n for n in busy), 64 * MIB + 24 * order**2)

    def command(self, workload: Workload, setting: Setting) -> Command:
        order = _WARM_UP_ORDER if setting.warm_up else workload.parameters["order"]
        blocks = _blocks(workload)
        return Command(
            ["bin/tare-dgemm", str(order), str(blocks[0]), str(blocks[-1])],
            environment={"OMP_PROC_BIND": "close", "OMP_PLACES": "threads"},
        )

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        points = [f"block={block}" for block in _blocks(workload)]
        parsed = read_named_values(run["stdout"], points, rate, "Gflop/s")
        if parsed.error:
            return parsed
        rates = [replace(r, metric=rate("dgemm"), point=r.metric.name) for r in parsed.readings]
        values = [each.value for each in rates]
        loss = Reading(descriptive("worst_block_loss"), 100 * (1 - min(values) / max(values)), "%")
        return replace(parsed, readings=[*rates, loss])


BENCHMARK = Dgemm()
