"""Sums and differences of overhead rows that come from separate blocks, and so are independent."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tare.analysis.intervals import SEQUENTIAL, Estimate, weighted_sum
from tare.analysis.verdicts import MIN_BLOCKS

Row = Mapping[Any, Any]


def contrast(terms: Sequence[tuple[float, Row]]) -> dict[str, Any]:
    """The weighted sum of the rows' effects, in the columns of overhead.tsv. No row may repeat."""
    n = min(row["n"] for _, row in terms)
    effect = sum(weight * row["effect"] for weight, row in terms)
    found = {"n": n, "effect": effect, **dict.fromkeys(("se", "df", "p_value"), np.nan)}
    limits = np.full(4, np.nan)
    if n >= MIN_BLOCKS:
        parts = [Estimate(*np.array([[r["effect"]], [r["se"]], [r["df"]]])) for _, r in terms]
        total = weighted_sum(parts, [weight for weight, _ in terms])
        sequential = any(row.get("interval") == SEQUENTIAL for _, row in terms)
        found.update(se=total.se[0], df=total.df[0], p_value=total.p_values(sequential)[0])
        found["interval"] = SEQUENTIAL if sequential else "welch"
        limits = total.t_limits(sequential)[0]
    reported = np.array([effect, *limits])
    percent, difference = ("overhead_pct", "ci_low", "ci_high"), ("diff", "diff_low", "diff_high")
    is_ratio = terms[0][1]["scale"] == "ratio"
    names = (*(percent if is_ratio else difference), "low_90", "high_90")
    return found | dict(zip(names, 100 * np.expm1(reported) if is_ratio else reported, strict=True))


def joint_flags(rows: Sequence[Row]) -> str:
    return ",".join(sorted({flag for row in rows for flag in row["flags"].split(",") if flag}))
