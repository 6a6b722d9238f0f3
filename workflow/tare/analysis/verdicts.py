"""What may be claimed from an interval, a margin and a p-value."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from tare.analysis.intervals import LOOK_TAILS, SEQUENTIAL, TAILS, Floats

MIN_BLOCKS = 5
SIGNIFICANCE = 0.05
DEFAULT_MARGIN_PCT = 2.0
# With fewer runs a side, the data cannot rule out that one run in ten stalls.
ENOUGH_RUNS = 30
# The flag of a row that may not be called `equivalent` or no worse before it has `ENOUGH_RUNS`.
AWAITING_RUNS = "awaiting-runs"


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment of one family. NaN is no test: it stays NaN and is not counted."""
    tested = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    steps = p_values[tested] * np.arange(len(tested), 0, -1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[tested] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted


def margin_levels(rows: pd.DataFrame) -> Floats:
    """Each row's margin on the scale of its `effect`."""
    margin = rows["margin"].to_numpy(float)
    return np.where(rows["scale"] == "ratio", np.log1p(margin / 100), margin)


def _is_at_most_margin(rows: pd.DataFrame) -> "pd.Series[bool]":
    flags = rows["flags"].fillna("").astype(str)
    return (rows["high_90"] < rows["margin"]) & ~flags.str.contains(AWAITING_RUNS)


def no_worse(rows: pd.DataFrame) -> NDArray[np.str_]:
    """Whether the cost is at most the margin, each way at 95%; empty if the data do not say."""
    answers = {"true": _is_at_most_margin(rows), "false": rows["low_90"] > rows["margin"]}
    return np.select(list(answers.values()), list(answers), default="")


def is_decided(rows: pd.DataFrame) -> "pd.Series[bool]":
    return rows["verdict"].isin(["equivalent", "slower", "faster"]) | (rows["no_worse"] == "true")


def blocks_to_decide(rows: pd.DataFrame) -> Floats:
    """About how many blocks give each row an answer whatever its estimate, at its present noise."""
    plain, sequential = (-ndtri(tails[[0, 2]]).sum() for tails in (TAILS, LOOK_TAILS))
    quantiles = np.where(rows["interval"] == SEQUENTIAL, sequential, plain)
    n, se = rows[["n", "se"]].to_numpy(float).T
    # The few more make up for Student's quantiles being larger than the normal ones.
    blocks: Floats = np.ceil(n * (quantiles * se / margin_levels(rows)) ** 2) + 3
    return blocks


def judge(rows: pd.DataFrame) -> NDArray[np.str_]:
    """The first verdict that applies. The 90% limits and the margin share one unit."""
    differs, margin = rows["p_adjusted"] < SIGNIFICANCE, rows["margin"]
    rules = {
        "too-few": rows["n"] < MIN_BLOCKS,
        "equivalent": (rows["low_90"] > -margin) & _is_at_most_margin(rows),
        "slower": differs & (rows["effect"] > 0),
        "faster": differs & (rows["effect"] < 0),
    }
    return np.select(list(rules.values()), list(rules), default="inconclusive")
