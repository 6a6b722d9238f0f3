"""The time that the slowest of several ranks takes to import NumPy, SciPy and pandas."""

import re
from collections.abc import Mapping
from statistics import median
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Run, Setting, Workload
from tare.benchmarks.parsing import ParsedRun, Reading
from tare.benchmarks.tally import cost, descriptive
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import MIB

# `import scipy` alone loads next to nothing.
_USUAL = ["numpy", "scipy.linalg", "scipy.optimize", "scipy.sparse", "pandas"]
# One write a rank, so that a launcher does not mix the lines.
_SCRIPT = (
    "import os, sys, time; began, start = time.time(), time.perf_counter(); "
    "[__import__(name) for name in sys.argv[1:]]; took = time.perf_counter() - start; "
    "os.write(1, b'imported %d modules in %.6f s from %.6f\\n' % (len(sys.modules), took, began))"
)
_REPORT = r"imported (\d+) modules in (\d+\.\d+) s from (\d+\.\d+)$"


class Imports(Benchmark):
    name = "imports"
    recipe = Recipe("imports", environment="imports")
    multi_rank = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "modules": {"format": "words", "sweep": False, "default": _USUAL},
    }

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("python3",)

    def primary(self, workload: Workload) -> str:
        return "import_time"

    def check(self, workload: Workload) -> None:
        for name in workload.parameters["modules"] or [""]:
            if not all(map(str.isidentifier, name.split("."))):
                raise TareError(
                    f"'{name}' is no module's name.", "write `modules: [numpy, scipy.linalg]`."
                )

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        # A busy parallel filesystem takes many times a local disk's second or two.
        return Needs(seconds=10, memory=(256 + 192 * workload.ranks_per_node) * MIB)

    def command(self, workload: Workload, setting: Setting) -> Command:
        # No packages from the home folder and no bytecode written, which only native could do.
        argv = ["bin/python3", "-s", "-B", "-c", _SCRIPT, *workload.parameters["modules"]]
        return Command(argv, {"PYTHONHASHSEED": "0"}, ranks_apart=workload.ranks > 1)

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        reports = re.findall(_REPORT, run["stdout"], re.M)
        if len(reports) != workload.ranks:
            return ParsedRun(error=f"{len(reports)} of {workload.ranks} ranks reported")
        counts, times, starts = (list(map(float, each)) for each in zip(*reports, strict=True))
        readings = [
            Reading(cost("import_time"), max(times), "s"),
            Reading(descriptive("median_import_time"), median(times), "s"),
            Reading(descriptive("start_spread"), max(starts) - min(starts), "s"),
            Reading(descriptive("modules_loaded"), max(counts), "count"),
        ]
        return ParsedRun(readings, settings={"ranks": str(len(reports))})


BENCHMARK = Imports()
