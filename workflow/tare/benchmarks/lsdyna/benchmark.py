"""LS-DYNA, which the site supplies together with an input deck."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.lsdyna.parser import PARSER
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import GIB

_WARM_UP_CYCLES = 10


class LsDyna(Benchmark):
    name = "lsdyna"
    recipe = Recipe("lsdyna")
    parser = PARSER
    threaded = True
    multi_rank = True
    takes_input = True
    must_be_supplied = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "deck": {"type": "string", "default": None},
        "cycles": {"type": "integer", "minimum": 1, "default": None},
        "options": {"format": "words", "sweep": False, "default": []},
    }
    smoke_values: ClassVar[Mapping[str, Any]] = {"cycles": 100}

    def pmi(self, workload: Workload) -> str:
        return "pmi2" if workload.ranks > 1 else "none"

    def primary(self, workload: Workload) -> str:
        return "elapsed"

    def check(self, workload: Workload) -> None:
        if not workload.inputs:
            raise TareError("lsdyna needs a deck.", "give its file or folder as `input`.")

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        # Nothing here tells a deck's cost. A case should state `run_time` and `memory`.
        return Needs(
            seconds=60 if workload.parameters["cycles"] else 3600, memory=4 * GIB, scratch=GIB
        )

    def command(self, workload: Workload, setting: Setting) -> Command:
        parameters = workload.parameters
        deck = parameters["deck"] or Path(workload.inputs[0]).name
        cycles = _WARM_UP_CYCLES if setting.warm_up else parameters["cycles"]
        argv = ["bin/lsdyna", f"i={deck}", f"ncpu={workload.threads}", *parameters["options"]]
        # The shared-memory solver writes the first file, and rank 0 of the MPP solver the second.
        outputs = ["messag" if workload.ranks == 1 else "mes0000"]
        return Command([*argv, f"ncycle={cycles}"] if cycles else argv, outputs=outputs)

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        parsed = super().read(workload, run)
        if parsed.error:
            return parsed
        wall = Reading(Metric("launcher_wall_time"), run["wall_ns"] / 1e9, "s")
        return replace(parsed, readings=[*parsed.readings, wall])


BENCHMARK = LsDyna()
