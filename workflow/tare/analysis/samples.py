"""From readings to one sample a row: costs, summed by block. A rate's cost is its inverse."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tare.analysis.blocks import Blocks, Weighted
from tare.analysis.intervals import Floats
from tare.analysis.tables import typed
from tare.analysis.verdicts import DEFAULT_MARGIN_PCT
from tare.base.columns import COMPARISON_KEY, MEASUREMENT_COLUMNS
from tare.base.errors import TareError, nearest_choice

# Readings that differ in any of these are never summed together.
ROW_KEY = [*COMPARISON_KEY, "metric", "point", "unit", "better", "scale", "margin"]
# Of the metrics that the driver samples beside a run. A run can be too short for that.
SAMPLED_PREFIX = ("node_cpu_", "node_iowait_", "node_memory_")
_CHOICES = {
    "side": ("native", "runtime"),
    "better": ("lower", "higher"),
    "scale": ("ratio", "difference", "descriptive"),
}
# Readings that are closer than this share of their size differ only by rounding errors.
_SAME = 1e-9

Indices = NDArray[np.intp]
Key = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Sample:
    """The effect is the sum over `parts`: one for paired blocks, else one for each side."""

    parts: Sequence[Weighted]
    # The smallest step between readings, on the scale of the effect. Infinite if all are zero.
    tick: float


@dataclass(frozen=True)
class _Cells:
    """For each block: native's entry and the runtime's."""

    runs: Floats
    # NaN without a reading, or with one that is no cost.
    means: Floats
    launches: Floats
    hosts: NDArray[np.object_]

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> "_Cells":
        return _Cells(self.runs[which], self.means[which], self.launches[which], self.hosts[which])


def checked_readings(measurements: pd.DataFrame) -> pd.DataFrame:
    """With every column in its type, and text as categories, which group quickly."""
    readings = typed(measurements.reindex(columns=MEASUREMENT_COLUMNS), as_categories=True)
    for column, choices in _CHOICES.items():
        for given in readings[column].unique():
            if given not in choices:
                raise TareError(
                    f"the measurements have '{given}' in the column {column}.",
                    nearest_choice(given, choices),
                )
    is_usual = (readings["scale"] == "ratio") & readings["margin"].isna()
    readings.loc[is_usual, "margin"] = DEFAULT_MARGIN_PCT
    return readings


def block_numbers(readings: pd.DataFrame) -> Indices:
    """0 for a block whose label is no number."""
    codes, labels = pd.factorize(readings["block"])
    numbers = [int(label) if label.isdecimal() and len(label) < 10 else 0 for label in labels]
    return np.array(numbers, dtype=np.intp)[codes]


def up_to(readings: pd.DataFrame, last_blocks: Mapping[Key, int]) -> pd.DataFrame:
    """Without the blocks that come after the last that counts in their comparison."""
    if not last_blocks:
        return readings
    numbers, kept = block_numbers(readings), np.ones(len(readings), dtype=bool)
    groups = readings.groupby(COMPARISON_KEY).indices
    for key, last in last_blocks.items():
        if key in groups:
            kept[groups[key]] = numbers[groups[key]] <= last
    return readings[kept]


def _costs(readings: pd.DataFrame) -> Floats:
    values = readings["value"].to_numpy(dtype=float)
    is_ratio = (readings["scale"] == "ratio").to_numpy()
    with np.errstate(divide="ignore", over="ignore"):
        costs = np.where(is_ratio & (readings["better"] == "higher"), 1 / values, values)
    costs[~np.isfinite(costs) | (is_ratio & (costs <= 0))] = np.nan
    return costs


def _cells(readings: pd.DataFrame, row_of: Indices, costs: Floats) -> tuple[Indices, _Cells]:
    """The row of each block, and the blocks, sorted by row."""
    block_of, labels = pd.factorize(readings["block"])
    stride = max(len(labels), 1)
    cell_of, cells = pd.factorize(row_of * stride + block_of, sort=True)
    slots = 2 * cell_of + (readings["side"] == "runtime").to_numpy()

    def summed(values: Any) -> Floats:
        return np.bincount(slots, values, 2 * len(cells)).reshape(-1, 2).astype(float)

    runs, shared = summed(None), summed(readings["stays_up"])
    host_of, names = pd.factorize(readings["host"], sort=True)
    hosts = np.full(2 * len(cells), -1, dtype=np.intp)
    np.maximum.at(hosts, slots, host_of)
    with np.errstate(invalid="ignore"):
        means = summed(costs) / runs
    named = np.array([*names, ""], dtype=object)[hosts.reshape(-1, 2)]
    return cells // stride, _Cells(runs, means, runs - shared + (shared > 0), named)


def _ticks(costs: Floats, row_of: Indices, count: int) -> Iterator[float]:
    """For each row, the smallest gap between distinct readings. Zero counts as a reading."""
    order = np.argsort(row_of, kind="stable")
    by_row, bounds = costs[order], np.searchsorted(row_of[order], np.arange(count + 1))
    for row in range(count):
        values = np.sort(np.append(by_row[bounds[row] : bounds[row + 1]], 0))
        gaps = values[1:] - values[:-1]
        yield float(gaps[gaps > _SAME * np.abs(values[1:])].min(initial=math.inf))


def _distinct_by_row(column: pd.Series, row_of: Indices, count: int) -> list[set[str]]:
    """The comma-separated words that a column holds in each row's readings."""
    codes, texts = pd.factorize(column)
    words = [[word for word in text.split(",") if word] for text in texts]
    found: list[set[str]] = [set() for _ in range(count)]
    for pair in pd.unique(row_of * len(words) + codes).tolist():
        row, code = divmod(pair, len(words))
        found[row].update(words[code])
    return found


def _paired(cells: _Cells, is_ratio: bool, sign: float) -> list[Weighted]:
    runs = cells.runs.max(axis=1)
    native, runtime = cells.means.T * runs
    totals = (runtime, native) if is_ratio else (runtime - native, runs)
    return [(sign, Blocks(*totals, cells.launches.min(axis=1), cells.hosts[:, 1].tolist()))]


def _one_side(cells: _Cells, side: int) -> Blocks:
    runs, hosts = cells.runs[:, side], cells.hosts[:, side].tolist()
    return Blocks(cells.means[:, side] * runs, runs, cells.launches[:, side], hosts)


def _mean_costs(sides: Sequence[_Cells], paired: bool) -> Iterator[float]:
    for side, cells in enumerate(sides):
        runs = cells.runs.max(axis=1) if paired else cells.runs[:, side]
        yield float(cells.means[:, side] @ runs / runs.sum()) if len(runs) else math.nan


def _add_sample(row: dict[Any, Any], cells: _Cells, tick: float, flags: set[str]) -> None:
    present, usable = cells.runs > 0, ~np.isnan(cells.means)
    is_ratio, is_rate = row["scale"] == "ratio", row["better"] == "higher"
    sign = -1.0 if is_rate and row["scale"] == "difference" else 1.0
    if (present & ~usable).any():
        flags.add("unusable-values")
    if row["paired"]:
        sides = [cells[usable[:, 0] & usable[:, 1]]] * 2
        parts, lost = _paired(sides[0], is_ratio, sign), ~usable[:, 1]
        if row["metric"].startswith(SAMPLED_PREFIX):
            lost = lost[:0]
        elif not present.all():
            flags.add("one-sided-blocks")
        theirs, own = (set(sides[0].hosts[:, side]) - {""} for side in (0, 1))
        if theirs and own and not theirs & own:
            flags.add("different-hosts")
    else:
        flags.add("unpaired")
        sides = [cells[usable[:, side]] for side in (0, 1)]
        parts = [(sign, _one_side(sides[1], 1)), (-sign, _one_side(sides[0], 0))]
        lost = present[:, 1] & ~usable[:, 1]
    means = list(_mean_costs(sides, row["paired"]))
    native, value = (1 / mean if is_ratio and is_rate else mean for mean in means)
    # What is only reported, such as a count of threads, has no clock.
    tick = 0 if row["scale"] == "descriptive" else tick / min(means) if is_ratio else tick
    row.update(
        sample=Sample(parts, tick),
        native=native,
        value=value,
        n_native=len(sides[0].runs),
        n_runtime=len(sides[1].runs),
        n_seen=len(present) if row["paired"] else int(present.sum(axis=0).min()),
        n_runs=int(min(each.runs[:, side].sum() for side, each in enumerate(sides))),
        # A value that is missing or impossible may be the one that was slow.
        n_failed_launches=int(lost.sum()),
        flags=",".join(sorted(flags)),
    )


def sample_rows(readings: pd.DataFrame) -> list[dict[Any, Any]]:
    """One for each `ROW_KEY` of `checked_readings`, in the order first seen, with its `sample`."""
    key = [*ROW_KEY, "paired"]
    row_of, _ = pd.factorize(readings.groupby(key, sort=False, dropna=False).ngroup())
    rows = readings.iloc[np.unique(row_of, return_index=True)[1]][key].to_dict("records")
    costs, count = _costs(readings), len(rows)
    owners, cells = _cells(readings, row_of, costs)
    bounds = np.searchsorted(owners, np.arange(count + 1))
    primaries = np.bincount(row_of, readings["primary"], count)
    flags, records = (_distinct_by_row(readings[n], row_of, count) for n in ("flags", "record"))
    for at, tick in enumerate(_ticks(costs, row_of, count)):
        rows[at].update(primary=bool(primaries[at]), records=",".join(sorted(records[at])))
        _add_sample(rows[at], cells[bounds[at] : bounds[at + 1]], tick, flags[at])
    return rows


def comparison_key(row: Mapping[Any, Any]) -> Key:
    return tuple(row[name] for name in COMPARISON_KEY)


def _row_key(row: Mapping[Any, Any]) -> Key:
    """A margin as the table holds it, and as text, since NaN equals nothing."""
    return (*(row[name] for name in ROW_KEY[:-1]), f"{row['margin']:.6g}")


def with_samples(overhead: pd.DataFrame, measurements: pd.DataFrame) -> list[dict[Any, Any]]:
    """The rows of an overhead table. Each that was measured has its `sample` again."""
    rows = overhead.to_dict("records")
    last_blocks = {comparison_key(row): row["last_block"] for row in rows if row["last_block"]}
    readings = up_to(checked_readings(measurements), last_blocks)
    samples = {_row_key(row): row["sample"] for row in sample_rows(readings)}
    return [row | {"sample": samples.get(_row_key(row))} for row in rows]
