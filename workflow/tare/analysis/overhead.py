"""The overhead table: an estimate, an interval and a verdict for every metric and point."""

import argparse
import math
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tare.analysis.contrasts import Row, contrasts, joined
from tare.analysis.intervals import FIXED_LEVEL, LOOK_LEVEL
from tare.analysis.needs import further_needs
from tare.analysis.samples import (
    SAMPLED_PREFIX,
    Key,
    block_numbers,
    checked_readings,
    comparison_key,
    sample_rows,
    up_to,
)
from tare.analysis.tables import (
    COMPARISON_COLUMNS,
    OVERHEAD_COLUMNS,
    PAIRING_COLUMNS,
    REQUIRED_COMPARISON_COLUMNS,
    read_table,
    rounded,
    typed,
    write_table,
)
from tare.analysis.verdicts import failure_reason, flag_reason
from tare.base.columns import COMPARISON_KEY, REQUIRED_MEASUREMENT_COLUMNS
from tare.base.errors import USER_ERRORS, TareError, print_error
from tare.base.garbage import collecting_seldom
from tare.base.looks import judged_size

_FROM_PLAN = ("n_failed", "note", "parameters", "block_seconds", *PAIRING_COLUMNS)


def _plans(comparisons: pd.DataFrame) -> dict[Key, Row]:
    plans: dict[Key, Row] = {}
    for plan in typed(comparisons.reindex(columns=COMPARISON_COLUMNS)).to_dict("records"):
        if (key := comparison_key(plan)) in plans:
            raise TareError(
                f"the comparison {' / '.join(key)} is listed twice.", "give each case its own name."
            )
        plans[key] = plan
    return plans


def _sizes_reached(readings: pd.DataFrame, plans: Mapping[Key, Row]) -> dict[Key, int]:
    """The highest block number of each comparison that was topped up."""
    if not (topped_up := [key for key, plan in plans.items() if plan["n_first"]]):
        return {}
    numbers, groups = block_numbers(readings), readings.groupby(COMPARISON_KEY).indices
    return {key: int(numbers[groups[key]].max()) for key in topped_up if key in groups}


def _add_plan(row: dict[Any, Any], plan: Row | None, reached: int) -> None:
    """`reached` is 0 unless it was topped up."""
    is_planned = plan is not None
    plan = plan or {"n_planned": row["n_seen"], "block_seconds": math.nan, "flags": ""}
    last = judged_size(plan["n_first"], reached) if reached else 0
    n = min(row["n_native"], row["n_runtime"])
    is_short = n < (last or plan["n_planned"]) or 0 < reached < plan["n_planned"]
    is_short &= not row["metric"].startswith(SAMPLED_PREFIX)
    # A study that is drawn before its end may be ended on what that shows.
    is_unfinished = is_planned and row["paired"] and n < (last or plan["n_planned"])
    is_look = plan.get("auto") or last > plan.get("n_first", 0) or is_unfinished
    row.update({name: plan[name] for name in _FROM_PLAN if name in plan})
    row.update(n_planned=plan["n_planned"], last_block=last)
    row["level"] = LOOK_LEVEL if is_look else FIXED_LEVEL
    row["n_failed_launches"] += plan.get("n_failed_launches", 0)
    marks = {"missing-blocks": is_short, "topped-up": reached}
    row["flags"] = joined([row["flags"], plan["flags"], *(flag for flag in marks if marks[flag])])


def _unmeasured(plan: Row) -> dict[Any, Any]:
    """The one row of such a comparison stands for it in summaries, which pick `primary`."""
    flags = joined([plan["flags"], "missing-blocks" if plan["n_planned"] else ""])
    row = {**plan, "primary": True, "n": 0, "flags": flags, "sample": None, "resampled": ""}
    if reason := flag_reason(flags, "") or failure_reason(row):
        return row | {"verdict": "withheld", "reason": reason}
    row["verdict"] = "too-few"
    return row | further_needs(row)


def overhead_rows(
    measurements: pd.DataFrame, comparisons: pd.DataFrame | None = None
) -> list[dict[Any, Any]]:
    """In the plan's order, each with its `sample`."""
    readings = checked_readings(measurements)
    plans = {} if comparisons is None else _plans(comparisons)
    reached = _sizes_reached(readings, plans)
    last_blocks = {key: judged_size(plans[key]["n_first"], now) for key, now in reached.items()}
    rows = sample_rows(up_to(readings, last_blocks))
    by_metric: dict[Key, dict[str, list[dict[Any, Any]]]] = {k: defaultdict(list) for k in plans}
    for row in rows:
        key = comparison_key(row)
        _add_plan(row, plans.get(key), reached.get(key, 0))
        by_metric.setdefault(key, defaultdict(list))[row["metric"]].append(row)
    for row, found in zip(rows, contrasts([[(1.0, row)] for row in rows]), strict=True):
        row.update(found)
    return [
        row
        for key, metrics in by_metric.items()
        for points in metrics.values() or [[_unmeasured(plans[key])]]
        for row in points
    ]


def overhead_table(
    measurements: pd.DataFrame, comparisons: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Without `comparisons`, the blocks that a row holds count as those that were planned."""
    rows = overhead_rows(measurements, comparisons)
    return rounded(typed(pd.DataFrame(rows, columns=OVERHEAD_COLUMNS)))


@collecting_seldom()
def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("measurements", "comparisons", "out"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args(argv)
    try:
        readings = read_table(args.measurements, REQUIRED_MEASUREMENT_COLUMNS, as_categories=True)
        comparisons = read_table(args.comparisons, REQUIRED_COMPARISON_COLUMNS)
        write_table(overhead_table(readings, comparisons), args.out)
    except USER_ERRORS as error:
        print_error(error)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
