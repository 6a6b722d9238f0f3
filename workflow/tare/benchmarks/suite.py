"""What the small single-node benchmarks share: payloads, and runs of a set time."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from tare.benchmarks.contract import Setting, Workload
from tare.benchmarks.parsing import Metric, ParsedRun
from tare.benchmarks.tally import Tally
from tare.images.recipe import Program, Recipe

_RATES = Program(Path(__file__).parent / "osrates/osrates.c", ("-pthread",))
PROGRAMS = Recipe("programs", environment="programs", programs=(_RATES,))
SYSBENCH = Recipe("sysbench", environment="sysbench")


def whole_seconds(workload: Workload, setting: Setting | None = None) -> int:
    """The `time` parameter, for programs that take no fraction and read 0 as no limit."""
    return 1 if setting and setting.warm_up else max(1, math.ceil(workload.parameters["time"]))


def read_named_values(
    text: str, names: Sequence[str], kind: Callable[[str], Metric], unit: str
) -> ParsedRun:
    """For our own programs, which print a line `NAME VALUE UNIT` for every name."""
    tally = Tally()
    for name in names:
        if found := re.search(rf"^{name} (\S+) {re.escape(unit)}$", text, re.M):
            tally.add(kind(name), found[1], unit)
        else:
            tally.cut_off(f"its result for {name}", text)
    return tally.finish()
