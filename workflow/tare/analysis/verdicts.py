"""The one word for a row: what its interval says against the margin, unless a doubt forbids it."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from tare.base.looks import MIN_BLOCKS
from tare.flags import FLAGS, withholding

__all__ = ["MIN_BLOCKS"]

DEFAULT_MARGIN_PCT = 2.0
# They show, with a chance of 95%, a stall that hits one launch in ten.
MIN_LAUNCHES = 30
MOST_FAILED_SHARE = 0.01
REASSURING = ("faster", "equivalent", "no-worse")
DECIDED = ("slower", *REASSURING)
# More blocks may decide these.
OPEN = ("too-few", "inconclusive")
# The columns of the estimate and its ends, by whether the scale is a ratio.
LIMITS = {True: ("overhead_pct", "ci_low", "ci_high"), False: ("diff", "diff_low", "diff_high")}

_Row = Mapping[Any, Any]


def limits_of(row: _Row) -> tuple[float, float, float]:
    """The estimate and its ends: in percent for a ratio, else in the metric's unit."""
    estimate, low, high = (row[name] for name in LIMITS[row["scale"] == "ratio"])
    return estimate, low, high


def word(low: float, high: float, margin: float) -> str:
    """What the interval alone says."""
    if low > margin:
        return "slower"
    if high < -margin:
        return "faster"
    if high < margin:
        return "equivalent" if low > -margin else "no-worse"
    return "inconclusive"


def is_decided(rows: pd.DataFrame) -> "pd.Series[bool]":
    return rows["verdict"].isin(DECIDED)


def margin_level(row: _Row) -> float:
    """The margin on the scale of `effect`."""
    return math.log1p(row["margin"] / 100) if row["scale"] == "ratio" else float(row["margin"])


def unseen_stalls_pct(launches: int) -> float:
    """A stall that hits a larger share of launches has shown, with a chance of 95%."""
    return 100 * (1 - math.pow(0.05, 1 / launches)) if launches else math.nan


def flag_reason(flags: str, metric: str) -> str:
    """Why a row with these flags gets no verdict, and what to do. Empty if it gets one."""
    flag = withholding(flags.split(","), metric) if flags else ""
    return flag and f"{flag}: {' '.join(FLAGS[flag])}"


def failure_reason(row: _Row) -> str:
    """Empty unless so many of the runtime's launches failed that the rest cannot reassure."""
    failed = row["n_failed_launches"]
    launches = failed + (int(row["sample"].parts[0][1].launches.sum()) if row["sample"] else 0)
    if failed <= MOST_FAILED_SHARE * launches:
        return ""
    return (
        f"failed-runs: {failed} of {launches} launches under {row['runtime']} failed or gave no "
        f"value, and at most {MOST_FAILED_SHARE:.0%} may. {FLAGS['failed-runs'][1]}"
    )


def judge(row: _Row) -> tuple[str, str]:
    """The first verdict that applies to a row of `contrasts`, and the reason if it is withheld."""
    if row["scale"] == "descriptive":
        return "descriptive", ""
    if row["obstacle"]:
        return "withheld", row["obstacle"]
    said = word(*limits_of(row)[1:], row["margin"])
    accuses = said == "slower" and not row["is_contrast"]
    if row["failures"] and not accuses:
        return "withheld", row["failures"]
    if row["n"] < MIN_BLOCKS:
        return "too-few", ""
    if math.isnan(row["margin"]):
        return "withheld", "The metric has no margin. Give the case an `absolute_margin`."
    if math.isinf(row["tick"]):
        return "withheld", "Every reading is zero. Use a longer run or a finer timer."
    if said in DECIDED and not accuses and row["n_launches"] < MIN_LAUNCHES:
        return "too-few", ""
    return said, ""
