"""Rare stalls. No interval can allow for one that has not happened, so their share is bounded."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv

from tare.analysis.verdicts import SIGNIFICANCE

# A run has stalled if it costs this many times the median run.
STALL_FACTOR = 1.5


def stall_columns(readings: pd.DataFrame, row_of: NDArray[np.intp], count: int) -> pd.DataFrame:
    """For each row: the runs of the side with fewer, and the runtime's `stall_bound` in percent.

    The bound is Clopper and Pearson's one-sided 95% limit for the share of runs that stall.
    """
    values = readings["value"].to_numpy(float)
    is_ratio = readings["scale"].isin(["ratio"]).to_numpy()
    usable = np.isfinite(values) & ((values > 0) | ~is_ratio)
    own = usable & readings["side"].isin(["runtime"]).to_numpy()
    runs, native_runs = (
        np.bincount(row_of[each], minlength=count) for each in (own, usable & ~own)
    )

    values, is_ratio, row_of = values[own], is_ratio[own], row_of[own]
    median = pd.Series(values).groupby(row_of).transform("median").to_numpy()
    is_rate = readings["better"].isin(["higher"]).to_numpy()[own]
    # A difference can lie near zero, where half as much again is still nothing.
    least = np.where(is_ratio, 0, np.nan_to_num(readings["margin"].to_numpy(float)[own]))
    allowed = np.maximum((STALL_FACTOR - 1) * np.abs(np.where(is_rate, values, median)), least)
    stalled = np.where(is_rate, median - values, values - median) > allowed
    stalls = np.bincount(row_of[stalled], minlength=count)
    bound = 100 * betaincinv(stalls + 1, np.maximum(runs - stalls, 1), 1 - SIGNIFICANCE)
    return pd.DataFrame(
        {"n_runs": np.minimum(runs, native_runs), "stall_bound": np.where(runs, bound, np.nan)}
    )
