"""The overhead table: an estimate, an interval and a verdict for every metric and point."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from tare.analysis.effects import SAMPLED_PREFIX, comparison_keys, estimate_effects
from tare.analysis.intervals import Interval
from tare.analysis.tables import (
    COMPARISON_COLUMNS,
    OVERHEAD_COLUMNS,
    REQUIRED_COMPARISON_COLUMNS,
    STAGED_MEASUREMENT_COLUMNS,
    read_table,
    typed,
    write_table,
)
from tare.analysis.verdicts import AWAITING_RUNS, ENOUGH_RUNS, holm, judge, no_worse
from tare.columns import COMPARISON_KEY, REQUIRED_MEASUREMENT_COLUMNS
from tare.errors import USER_ERRORS, TareError, nearest_choice, print_error
from tare.looks import LOOKS, look_holding


def _set_flag(rows: pd.DataFrame, flag: str, marked: "pd.Series[bool]") -> None:
    rows["flags"] = [
        ",".join(sorted({*flags.split(","), flag} - {"", "" if mark else flag}))
        for flags, mark in zip(rows["flags"], marked, strict=True)
    ]


def _add_reported_limits(rows: pd.DataFrame) -> None:
    is_ratio = (rows["scale"] == "ratio").to_numpy()
    reported = rows[["effect", "low_95", "high_95", "low_90", "high_90"]].to_numpy(float, copy=True)
    reported[is_ratio] = 100 * np.expm1(reported[is_ratio])
    in_percent = is_ratio[:, None]
    rows[["overhead_pct", "ci_low", "ci_high"]] = np.where(in_percent, reported[:, :3], np.nan)
    rows[["diff", "diff_low", "diff_high"]] = np.where(in_percent, np.nan, reported[:, :3])
    rows["low_90"], rows["high_90"] = reported.T[3:]


def add_verdicts(rows: pd.DataFrame, family_key: Sequence[str]) -> None:
    """From each row's `LIMITS` and p-value. Rows that share `family_key` are adjusted together."""
    _add_reported_limits(rows)
    p_values, is_primary = rows["p_value"].to_numpy(float), rows["primary"].to_numpy(bool)
    p_adjusted = np.full(len(rows), np.nan)
    for members in rows.groupby(list(family_key), sort=False).indices.values():
        family = np.asarray(members)
        # The other metrics often restate the primary one, and must not weaken its test.
        for tested in (family, family[is_primary[family]]):
            p_adjusted[tested] = holm(p_values[tested])
    rows["p_adjusted"] = p_adjusted

    is_descriptive = rows["scale"] == "descriptive"
    rows["verdict"] = np.where(is_descriptive, "descriptive", judge(rows))
    rows["no_worse"] = np.where(is_descriptive, "", no_worse(rows))
    rows["ruled_out"] = np.where(is_descriptive, np.nan, rows["ci_high"].fillna(rows["diff_high"]))
    reassures = (rows["no_worse"] == "true") & (rows["verdict"] != "faster")
    _set_flag(rows, "few-runs", reassures & (rows["n_runs"] < ENOUGH_RUNS))


def blocks_reached(measurements: pd.DataFrame) -> dict[tuple[str, ...], tuple[int, int]]:
    """By comparison: the look of its highest block, and how many of that look's blocks exist."""
    blocks = typed(measurements[[*COMPARISON_KEY, "block"]].drop_duplicates())
    numbers: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for key, block in zip(comparison_keys(blocks), blocks["block"].tolist(), strict=True):
        if block.isdecimal():
            numbers[key].add(int(block))
    looks = {key: look_holding(max(found)) for key, found in numbers.items()}
    return {key: (look, sum(n <= look for n in numbers[key])) for key, look in looks.items()}


def _allow_for_auto(rows: pd.DataFrame, plan: pd.DataFrame, readings: pd.DataFrame) -> None:
    auto = plan[plan["auto"]]
    reached = blocks_reached(readings)
    looks = [reached.get(key, LOOKS)[0] for key in comparison_keys(auto)]
    plan.loc[auto.index, "n_planned"] = looks
    stall_prone = set(comparison_keys(auto[auto["stall_prone"]]))
    is_prone = np.array([key in stall_prone for key in comparison_keys(rows)], dtype=bool)
    is_judged = rows["scale"] != "descriptive"
    _set_flag(rows, AWAITING_RUNS, is_judged & is_prone & (rows["n_runs"] < ENOUGH_RUNS))


def _join_plan(rows: pd.DataFrame, comparisons: pd.DataFrame) -> pd.DataFrame:
    """Rows in the plan's order, with what was planned and a row for what was never measured."""
    repeated = comparisons[comparisons.duplicated(COMPARISON_KEY)]
    if len(repeated):
        raise TareError(
            f"the comparison {' / '.join(repeated[COMPARISON_KEY].iloc[0])} is listed twice.",
            "give each case its own name.",
        )
    plan = comparisons.rename(columns={"flags": "plan_flags"})
    order = pd.concat([plan[COMPARISON_KEY], rows[COMPARISON_KEY]]).drop_duplicates()
    by_metric = rows.groupby([*COMPARISON_KEY, "metric"], sort=False).ngroup()
    rows = rows.iloc[np.argsort(by_metric, kind="stable")]
    table = order.merge(rows, how="left").merge(plan, how="left", on=COMPARISON_KEY)

    # The one row of an unmeasured comparison stands for it in summaries, which pick `primary`.
    table["primary"] = table["primary"].ne(False)
    table["verdict"] = table["verdict"].astype(object).fillna("too-few")
    table["n_planned"] = table["n_planned"].fillna(table["n_seen"])
    table = typed(table[[*OVERHEAD_COLUMNS, "plan_flags"]])
    # A run can be too short for the sampler, which is no gap in the measurement.
    is_short = (table["n"] < table["n_planned"]) & ~table["metric"].str.startswith(SAMPLED_PREFIX)
    gaps = np.where(is_short, "missing-blocks", "")
    table["flags"] = [
        ",".join(sorted(set(",".join(sources).split(",")) - {""}))
        for sources in zip(table["flags"], table.pop("plan_flags"), gaps, strict=True)
    ]
    return table


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Without the digits that only rounding errors fill: 100, not 100.00000000000004."""
    table = table.copy()
    for name in table.select_dtypes(float).columns:
        digits = 10 if name in ("native", "value") else 6
        table[name] = np.array([float(f"{number:.{digits}g}") + 0.0 for number in table[name]])
    return table


def overhead_table(
    measurements: pd.DataFrame,
    comparisons: pd.DataFrame | None = None,
    interval: Interval = "bootstrap",
) -> pd.DataFrame:
    """Without `comparisons`, the blocks that a row holds count as those that were planned."""
    if interval not in get_args(Interval):
        raise TareError(
            f"'{interval}' is not a kind of interval.", nearest_choice(interval, get_args(Interval))
        )
    readings = typed(measurements.reindex(columns=STAGED_MEASUREMENT_COLUMNS))
    given = pd.DataFrame() if comparisons is None else comparisons
    plan = typed(given.reindex(columns=COMPARISON_COLUMNS))
    rows = estimate_effects(readings, interval, set(comparison_keys(plan[plan["auto"]])))
    if plan["auto"].any():
        _allow_for_auto(rows, plan, readings)
    add_verdicts(rows, COMPARISON_KEY)
    return rounded(typed(_join_plan(rows, plan)))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("measurements", "comparisons", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--interval", choices=get_args(Interval), default="bootstrap")
    args = parser.parse_args(argv)
    try:
        measurements = read_table(args.measurements, REQUIRED_MEASUREMENT_COLUMNS)
        comparisons = read_table(args.comparisons, REQUIRED_COMPARISON_COLUMNS)
        write_table(overhead_table(measurements, comparisons, args.interval), args.out)
    except USER_ERRORS as error:
        print_error(error)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
