"""What may be claimed from an interval, a margin and a p-value."""

import numpy as np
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


def judge(
    *,
    n: NDArray[np.int64],
    estimate: Floats,
    low_90: Floats,
    high_90: Floats,
    margin: Floats,
    p_adjusted: Floats,
) -> NDArray[np.str_]:
    """The first verdict that applies. The estimate, limits and margin share one unit."""
    differs = p_adjusted < SIGNIFICANCE
    rules = {
        "too-few": n < MIN_BLOCKS,
        "equivalent": (low_90 > -margin) & (high_90 < margin),
        "slower": differs & (estimate > 0),
        "faster": differs & (estimate < 0),
    }
    return np.select(list(rules.values()), list(rules), default="inconclusive")
