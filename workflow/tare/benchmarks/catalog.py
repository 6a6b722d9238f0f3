"""Finds benchmarks by their file names, so that there is no list to keep."""

import importlib
import re
from functools import cache
from pathlib import Path

from tare.benchmarks.contract import Benchmark

_FOLDER = Path(__file__).parent


@cache
def _modules() -> dict[str, str]:
    # Reading the text spares the driver from importing every benchmark to find one.
    files = [*_FOLDER.glob("*.py"), *_FOLDER.glob("*/benchmark.py")]
    parts = [
        file.relative_to(_FOLDER).with_suffix("").parts
        for file in sorted(files)
        if re.search(rb"(?m)^BENCHMARK *[:=]", file.read_bytes())
    ]
    return {part[0]: ".".join(["tare.benchmarks", *part]) for part in parts}


def benchmark_names() -> list[str]:
    return sorted(_modules())


def benchmark_named(name: str) -> Benchmark:
    benchmark: Benchmark = importlib.import_module(_modules()[name]).BENCHMARK
    return benchmark
