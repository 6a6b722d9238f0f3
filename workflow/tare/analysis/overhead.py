"""The overhead table: an estimate, an interval and a verdict for every metric and point."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from tare.analysis.effects import estimate_effects
from tare.analysis.intervals import Interval
from tare.analysis.tables import (
    COMPARISON_COLUMNS,
    OVERHEAD_COLUMNS,
    STAGED_MEASUREMENT_COLUMNS,
    read_table,
    typed,
    write_table,
)
from tare.analysis.verdicts import holm, judge
from tare.columns import COMPARISON_KEY, MEASUREMENT_COLUMNS
from tare.errors import USER_ERRORS, TareError, nearest_choice, print_error


def _add_verdicts(rows: pd.DataFrame) -> None:
    is_ratio = (rows["scale"] == "ratio").to_numpy()
    reported = rows[["effect", "low_95", "high_95", "low_90", "high_90"]].to_numpy(float, copy=True)
    reported[is_ratio] = 100 * np.expm1(reported[is_ratio])
    high_95, low_90, high_90 = reported.T[2:]
    in_percent = is_ratio[:, None]
    rows[["overhead_pct", "ci_low", "ci_high"]] = np.where(in_percent, reported[:, :3], np.nan)
    rows[["diff", "diff_low", "diff_high"]] = np.where(in_percent, np.nan, reported[:, :3])
    rows["low_90"], rows["high_90"] = low_90, high_90

    p_values = rows["p_value"].to_numpy(float)
    p_adjusted = np.full(len(rows), np.nan)
    for family in rows.groupby(COMPARISON_KEY, sort=False).indices.values():
        p_adjusted[family] = holm(p_values[family])
    rows["p_adjusted"] = p_adjusted

    is_descriptive = rows["scale"] == "descriptive"
    rows["verdict"] = np.where(is_descriptive, "descriptive", judge(rows))
    rows["ruled_out"] = np.where(is_descriptive, np.nan, high_95)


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
    gaps = np.where(table["n"] < table["n_planned"], "missing-blocks", "")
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
    rows = estimate_effects(readings, interval)
    _add_verdicts(rows)
    plan = pd.DataFrame() if comparisons is None else comparisons
    return rounded(typed(_join_plan(rows, typed(plan.reindex(columns=COMPARISON_COLUMNS)))))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("measurements", "comparisons", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--interval", choices=get_args(Interval), default="bootstrap")
    args = parser.parse_args(argv)
    try:
        measurements = read_table(args.measurements, MEASUREMENT_COLUMNS)
        comparisons = read_table(args.comparisons, COMPARISON_COLUMNS)
        write_table(overhead_table(measurements, comparisons, args.interval), args.out)
    except USER_ERRORS as error:
        print_error(error)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
