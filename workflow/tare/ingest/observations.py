"""Values that a user brings, and how they become comparisons against a baseline."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from tare.columns import MEASUREMENT_COLUMNS
from tare.errors import TareError, nearest_choice

MAX_READINGS = 2_000_000


class Quantity(NamedTuple):
    """What was measured. Only values of one quantity are compared."""

    benchmark: str
    case: str
    metric: str
    point: str
    unit: str
    better: str


class Observation(NamedTuple):
    # The row of a table, or the run of a command; it stands for the block where there is none.
    row: int
    runtime: str
    block: str
    value: float


@dataclass
class Observations:
    by_quantity: dict[Quantity, list[Observation]]
    paired: bool
    flags: str = ""
    # Everything that was assumed or left out, for the user to read.
    notes: list[str] = field(default_factory=list)


def name_rows(rows: Sequence[int]) -> str:
    shown = ", ".join(map(str, sorted(rows)[:8]))
    more = f" and {len(rows) - 8} more" if len(rows) > 8 else ""
    return f"row{'s' if len(rows) > 1 else ''} {shown}{more}"


def _find_baseline(found: Observations, wanted: str) -> str:
    names = {each.runtime for group in found.by_quantity.values() for each in group}
    alike = [name for name in names if name.casefold().split() == wanted.casefold().split()]
    if wanted not in names and len(alike) != 1:
        raise TareError(
            f"no runtime is called '{wanted}', so there is no baseline.",
            f"name it with --baseline; {nearest_choice(wanted, names)}",
        )
    if len(names) == 1:
        raise TareError(
            f"all values are the baseline's ('{wanted}').", "add those of another runtime."
        )
    return wanted if wanted in names else alike[0]


def _baselines(
    base: list[Observation], others: dict[str, list[Observation]], paired: bool
) -> dict[str, list[Observation]]:
    """The baseline values that each runtime is compared with."""
    blocks = {name: {each.block for each in group} for name, group in others.items()}
    users = Counter(block for own in blocks.values() for block in own)
    # Where runtimes share blocks, one that a runtime lacks is a gap, and must show as one.
    if not paired or any(count > 1 for count in users.values()):
        return dict.fromkeys(others, base)
    return {
        name: [each for each in base if each.block in own or each.block not in users]
        for name, own in blocks.items()
    }


def _without_partner(
    base: list[Observation], others: dict[str, list[Observation]], paired: bool
) -> list[int]:
    rest = [each for group in others.values() for each in group]
    if not paired:
        return [] if base and rest else [each.row for each in base + rest]
    complete = {each.block for each in base} & {each.block for each in rest}
    return [each.row for each in base + rest if each.block not in complete]


def to_measurements(
    found: Observations, baseline: str, margin_pct: float
) -> tuple[pd.DataFrame, list[str]]:
    """The measurements table, and notes on the values that it cannot compare."""
    baseline = _find_baseline(found, baseline)
    readings: list[tuple[object, ...]] = []
    alone: list[int] = []
    for quantity, group in found.by_quantity.items():
        others: dict[str, list[Observation]] = defaultdict(list)
        for each in group:
            others[each.runtime].append(each)
        base = others.pop(baseline, [])
        if (len(base) + 1) * len(others) + len(group) + len(readings) > MAX_READINGS:
            raise TareError(
                f"the comparisons hold more than the limit of {MAX_READINGS:,} values.",
                "split the table by benchmark or by runtime.",
            )
        alone += _without_partner(base, others, found.paired)
        for runtime, native in _baselines(base, others, found.paired).items():
            readings += [
                (*quantity, runtime, side, each.block or str(each.row), each.value)
                for side, members in (("native", native), ("runtime", others[runtime]))
                for each in members
            ]
    same = "benchmark, metric, point and block" if found.paired else "benchmark, metric and point"
    rule = f"a comparison needs '{baseline}' and another runtime with the same {same}"
    if len(alone) == sum(map(len, found.by_quantity.values())):
        unpair = "; if the runs were not made in pairs, remove the block column" * found.paired
        raise TareError(f"no value has a partner: {rule}.", f"check those columns{unpair}.")
    frame = pd.DataFrame(readings, columns=[*Quantity._fields, "runtime", "side", "block", "value"])
    frame = frame.assign(
        scale="ratio", margin=margin_pct, primary=True, paired=found.paired, flags=found.flags
    )
    notes = [f"{name_rows(alone)} not used: {rule}."] if alone else []
    return frame.reindex(columns=MEASUREMENT_COLUMNS), notes
