"""From readings to one effect a row: rounds become blocks, and blocks a mean with its limits.

An effect is on the scale of the analysis: the log of the cost ratio for a `ratio` metric, else a
difference in the metric's unit.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tare.analysis import intervals
from tare.analysis.hosts import Hosts, mean_over_hosts
from tare.analysis.intervals import Estimate, Floats, Interval
from tare.analysis.stalls import stall_columns
from tare.analysis.verdicts import DEFAULT_MARGIN_PCT, MIN_BLOCKS
from tare.columns import COMPARISON_KEY
from tare.errors import TareError, nearest_choice

# Readings that differ in any of these are never averaged together.
ROW_KEY = [*COMPARISON_KEY, "metric", "point", "unit", "better", "scale", "margin", "paired"]
LIMITS = ["low_95", "high_95", "low_90", "high_90"]
# Of the metrics that the driver samples beside a run.
SAMPLED_PREFIX = ("node_cpu_", "node_iowait_", "node_memory_")
_CHOICES = {
    "side": ("native", "runtime"),
    "better": ("lower", "higher"),
    "scale": ("ratio", "difference", "descriptive"),
}

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class _Blocks:
    """One row's block means. When paired, the two sides line up."""

    native: Floats
    runtime: Floats
    native_hosts: Hosts
    runtime_hosts: Hosts
    # On the side that has fewer; 0 if no block names its host.
    n_hosts: int
    seen: int
    flags: frozenset[str]


def _check_choices(measurements: pd.DataFrame) -> None:
    for column, choices in _CHOICES.items():
        for given in measurements[column].unique():
            if given not in choices:
                raise TareError(
                    f"the measurements have '{given}' in the column {column}.",
                    nearest_choice(given, choices),
                )


def _block_means(
    measurements: pd.DataFrame, row_of: Indices, host_of: Hosts
) -> tuple[Indices, Floats, Floats, Hosts]:
    """For each block of each row: the row, and by side the number of readings, mean and host."""
    values = measurements["value"].to_numpy(dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        levels = np.where(measurements["scale"].isin(["ratio"]), np.log(values), values)
    levels[~np.isfinite(levels)] = np.nan
    block_of, labels = pd.factorize(measurements["block"])
    stride = max(len(labels), 1)
    cells, cell_of = np.unique(row_of * stride + block_of, return_inverse=True)
    slots = 2 * cell_of + measurements["side"].isin(["runtime"]).to_numpy()
    # Adding in order of size makes the sums the same whatever the order of the table.
    order = np.argsort(levels)
    sums = np.bincount(slots[order], levels[order], minlength=2 * len(cells)).reshape(-1, 2)
    counts = np.bincount(slots, minlength=2 * len(cells)).reshape(-1, 2).astype(float)
    hosts = np.zeros(2 * len(cells), dtype=np.intp)
    np.maximum.at(hosts, slots, host_of)
    with np.errstate(invalid="ignore"):
        return cells // stride, counts, sums / counts, hosts.reshape(-1, 2)


def _blocks_by_row(
    measurements: pd.DataFrame, row_of: Indices, rows: pd.DataFrame
) -> Iterator[_Blocks]:
    host_of, labels = pd.factorize(measurements["host"], sort=True)
    # A block on several nodes names them all.
    names = [set(label.split(",")) - {""} for label in labels]
    owners, all_counts, all_means, all_hosts = _block_means(measurements, row_of, host_of)
    bounds = np.searchsorted(owners, np.arange(len(rows) + 1))
    spans = zip(rows["paired"], rows["metric"], bounds[:-1], bounds[1:], strict=True)
    for paired, metric, start, end in spans:
        present, means = all_counts[start:end] > 0, all_means[start:end]
        usable, hosts = ~np.isnan(means), all_hosts[start:end]
        flags = {"unusable-values"} if (present & ~usable).any() else set()
        if paired:
            if not present.all() and not metric.startswith(SAMPLED_PREFIX):
                flags.add("one-sided-blocks")
            order = np.lexsort(means.T)
            kept = [order[usable[order].all(axis=1)]] * 2
            seen = len(means)
        else:
            flags.add("unpaired")
            # NaN sorts last.
            kept = [np.argsort(means[:, side])[: usable[:, side].sum()] for side in (0, 1)]
            seen = int(present.sum(axis=0).min())
        native, runtime = (means[kept[side], side] for side in (0, 1))
        used = hosts[kept[0], 0], hosts[kept[1], 1]
        n_hosts = min(len(set().union(*(names[at] for at in set(each.tolist())))) for each in used)
        yield _Blocks(native, runtime, *used, n_hosts, seen, frozenset(flags))


def _estimate_alike(
    rows: pd.DataFrame, native: Floats, runtime: Floats, paired: bool, interval: Interval
) -> pd.DataFrame:
    """The effects of rows that have the same numbers of blocks."""
    result = pd.DataFrame(index=rows.index)
    is_ratio = (rows["scale"] == "ratio").to_numpy()
    for name, side in (("native", native), ("value", runtime)):
        if side.size:
            centre = side.mean(axis=1)
            result[name] = np.exp(centre, out=centre, where=is_ratio)
    n = min(native.shape[1], runtime.shape[1])
    if n == 0:
        return result

    is_rate = (rows["better"] == "higher") & (rows["scale"] != "descriptive")
    sign = np.where(is_rate, -1.0, 1.0)[:, None]
    samples = [sign * (runtime - native)] if paired else [sign * runtime, -sign * native]
    result["effect"] = sum(sample.mean(axis=1) for sample in samples)
    if n < 2:
        return result

    # A pilot of a few blocks gets no interval, but its standard error can size a study.
    terms = [intervals.mean_of(sample) for sample in samples]
    estimate = intervals.weighted_sum(terms, [1.0] * len(terms))
    result["se"], result["df"] = estimate.se, estimate.df
    if n < MIN_BLOCKS:
        return result

    if paired and interval == "bootstrap" and n <= intervals.MAX_BOOTSTRAP_BLOCKS:
        result[LIMITS], result["interval"] = intervals.bootstrap_limits(samples[0]), "bootstrap"
    else:
        result[LIMITS], result["interval"] = estimate.t_limits(), "t" if paired else "welch"
    result["p_value"] = np.where(rows["scale"] == "descriptive", np.nan, estimate.p_values())
    margin = rows["margin"].to_numpy(dtype=float)
    tolerance = np.where(is_ratio, np.log1p(margin / 100), margin) / 2
    result["skewed"] = np.any([intervals.is_skewed(each, tolerance) for each in samples], axis=0)
    return result


def _distinct_by_row(column: pd.Series, row_of: Indices, count: int) -> list[set[str]]:
    """The comma-separated words that a column holds in each row's readings."""
    codes, texts = pd.factorize(column)
    words = [[word for word in text.split(",") if word] for text in texts]
    found: list[set[str]] = [set() for _ in range(count)]
    for pair in pd.unique(row_of * len(words) + codes).tolist():
        row, code = divmod(pair, len(words))
        found[row].update(words[code])
    return found


def comparison_keys(table: pd.DataFrame) -> list[tuple[str, ...]]:
    return list(table[COMPARISON_KEY].itertuples(index=False, name=None))


def _replace_intervals(
    rows: pd.DataFrame, which: "pd.Index[int]", estimate: Estimate, name: str
) -> None:
    if which.empty:
        return
    sequential, untested = name == intervals.SEQUENTIAL, rows.loc[which, "p_value"].isna()
    rows.loc[which, LIMITS] = estimate.t_limits(sequential)
    rows.loc[which, "se"], rows.loc[which, "df"] = estimate.se, estimate.df
    rows.loc[which, "p_value"] = np.where(untested, np.nan, estimate.p_values(sequential))
    rows.loc[which, "interval"] = name


def _allow_for_pilots(rows: pd.DataFrame, measurements: pd.DataFrame, row_of: Indices) -> None:
    """Give the rows that were sized from a pilot the interval that keeps its error rate."""
    in_pilot = measurements["pilot"].to_numpy()
    pilots = _blocks_by_row(measurements[in_pilot], row_of[in_pilot], rows)
    differences = [
        each.runtime - each.native if paired else np.empty(0)
        for each, paired in zip(pilots, rows["paired"], strict=True)
    ]
    sized = np.array([len(each) > 1 for each in differences]) & (rows["n"] >= MIN_BLOCKS)
    staged, kept = rows[sized], [differences[row] for row in rows.index[sized]]
    estimate = intervals.two_stage(
        Estimate(*staged[["effect", "se", "df"]].to_numpy(float).T),
        pilot_variance=np.array([np.var(each, ddof=1) for each in kept]),
        pilot_df=np.array([len(each) - 1.0 for each in kept]),
    )
    _replace_intervals(rows, staged.index, estimate, "two-stage")


def _allow_for_hosts(rows: pd.DataFrame, blocks: list[_Blocks]) -> None:
    """Widen the intervals of the rows whose effect differs from host to host."""
    clustered = rows[(rows["n"] >= MIN_BLOCKS) & (rows["n_hosts"] > 1)]
    spreads = np.empty((len(clustered), 2))
    for at, (row, paired) in enumerate(zip(clustered.index, clustered["paired"], strict=True)):
        each = blocks[row]
        if paired:
            estimate = mean_over_hosts(each.runtime - each.native, each.runtime_hosts)
        else:
            sides = (each.runtime, each.runtime_hosts), (each.native, each.native_hosts)
            estimate = intervals.weighted_sum([mean_over_hosts(*side) for side in sides], [1, 1])
        spreads[at] = estimate.se[0], estimate.df[0]
    effect, se, df = clustered[["effect", "se", "df"]].to_numpy(float).T
    before, after = (Estimate(0 * effect, *each).t_limits()[:, 1] for each in ((se, df), spreads.T))
    wider = after > before * (1 + 1e-9)
    estimate = Estimate(effect[wider], *spreads[wider].T)
    _replace_intervals(rows, clustered.index[wider], estimate, "hosts")


def _allow_for_stopping(rows: pd.DataFrame, auto: Collection[tuple[str, ...]]) -> None:
    is_auto = np.array([key in auto for key in comparison_keys(rows)], dtype=bool)
    stopped = rows[is_auto & (rows["n"] >= MIN_BLOCKS)]
    estimate = Estimate(*stopped[["effect", "se", "df"]].to_numpy(float).T)
    _replace_intervals(rows, stopped.index, estimate, intervals.SEQUENTIAL)


def estimate_effects(
    measurements: pd.DataFrame, interval: Interval, auto: Collection[tuple[str, ...]] = ()
) -> pd.DataFrame:
    """One row for each `ROW_KEY` of typed measurements, in the order first seen.

    `auto` holds the keys of the comparisons that stop when they are decided.
    """
    _check_choices(measurements)
    groups = measurements.groupby(ROW_KEY, sort=False, dropna=False).ngroup()
    row_of, _ = pd.factorize(groups)
    rows = measurements.iloc[np.unique(row_of, return_index=True)[1]][ROW_KEY]
    rows = rows.reset_index(drop=True)
    rows.loc[(rows["scale"] == "ratio") & rows["margin"].isna(), "margin"] = DEFAULT_MARGIN_PCT
    rows["primary"] = np.bincount(row_of, measurements["primary"], len(rows)) > 0

    blocks = list(_blocks_by_row(measurements, row_of, rows))
    rows["n_native"] = [len(each.native) for each in blocks]
    rows["n_runtime"] = [len(each.runtime) for each in blocks]
    rows["n"] = np.minimum(rows["n_native"], rows["n_runtime"])
    rows["n_seen"] = [each.seen for each in blocks]
    rows["n_hosts"] = [each.n_hosts for each in blocks]
    rows = rows.join(stall_columns(measurements, row_of, len(rows)))
    rows.loc[rows["scale"] == "descriptive", "stall_bound"] = np.nan

    alike: dict[tuple[bool, int, int], list[int]] = defaultdict(list)
    for row, shape in enumerate(zip(rows.paired, rows.n_native, rows.n_runtime, strict=True)):
        alike[shape].append(row)
    estimates = [
        _estimate_alike(
            rows.iloc[members],
            np.array([blocks[row].native for row in members]),
            np.array([blocks[row].runtime for row in members]),
            paired,
            interval,
        )
        for (paired, _, _), members in alike.items()
    ]
    columns = ["native", "value", "effect", "se", "df", *LIMITS, "p_value", "interval", "skewed"]
    rows = rows.join((pd.concat(estimates) if estimates else rows[[]]).reindex(columns=columns))
    rows["interval"] = rows["interval"].astype(object)
    if "pilot" in measurements and measurements["pilot"].any():
        _allow_for_pilots(rows, measurements, row_of)
    _allow_for_hosts(rows, blocks)
    _allow_for_stopping(rows, auto)

    flags = _distinct_by_row(measurements["flags"], row_of, len(rows))
    judged = (rows["scale"] != "descriptive") & (rows["n"] >= MIN_BLOCKS)
    for name, marked in (("skewed", rows.pop("skewed").eq(True)), ("no-variation", rows.se == 0)):
        for row in rows.index[marked & judged]:
            flags[row].add(name)
    rows["flags"] = [",".join(sorted(a | b.flags)) for a, b in zip(flags, blocks, strict=True)]
    for name in ("record", "host"):
        found = _distinct_by_row(measurements[name], row_of, len(rows))
        rows[f"{name}s"] = [",".join(sorted(each)) for each in found]
    return rows
