"""What may be claimed from an interval, a margin and a p-value."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tare.analysis.intervals import Floats

MIN_BLOCKS = 5
SIGNIFICANCE = 0.05
DEFAULT_MARGIN_PCT = 2.0


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment of one family. NaN is no test: it stays NaN and is not counted."""
    tested = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    steps = p_values[tested] * np.arange(len(tested), 0, -1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[tested] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted


def judge(rows: pd.DataFrame) -> NDArray[np.str_]:
    """The first verdict that applies. The 90% limits and the margin share one unit."""
    differs, margin = rows["p_adjusted"] < SIGNIFICANCE, rows["margin"]
    rules = {
        "too-few": rows["n"] < MIN_BLOCKS,
        "equivalent": (rows["low_90"] > -margin) & (rows["high_90"] < margin),
        "slower": differs & (rows["effect"] > 0),
        "faster": differs & (rows["effect"] < 0),
    }
    return np.select(list(rules.values()), list(rules), default="inconclusive")
