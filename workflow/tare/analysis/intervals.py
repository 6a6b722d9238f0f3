"""Means with their intervals, for many samples of one size at once: a sample is a matrix row."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc, ndtr, stdtr, stdtrit

Floats = NDArray[np.float64]
Interval = Literal["bootstrap", "t"]

RESAMPLES = 10_000
SEED = 20_260_301
# The ends of the 95% interval, then those of the 90% interval.
TAILS = np.array([0.025, 0.975, 0.05, 0.95])
# The same at each look of `blocks: auto`. Over all its looks, they add up to `TAILS`.
LOOK_TAILS = np.array([0.0046, 0.9954, 0.01, 0.99])
SEQUENTIAL = "sequential"
# With more blocks the two intervals agree, and resampling would only cost memory.
MAX_BOOTSTRAP_BLOCKS = 1_000
_SAMPLES_AT_ONCE = 100
_NOISIER_BELOW_P = 0.025


@dataclass(frozen=True)
class Estimate:
    """Means, their standard errors and the degrees of freedom of those."""

    mean: Floats
    se: Floats
    df: Floats

    def t_limits(self, sequential: bool = False) -> Floats:
        """One column for each of `TAILS`. Sequential limits hold at whichever look one stops."""
        quantiles: Floats = stdtrit(self.df[:, None], LOOK_TAILS if sequential else TAILS)
        return self.mean[:, None] + self.se[:, None] * quantiles

    def p_values(self, sequential: bool = False) -> Floats:
        """Two-sided, against a mean of zero."""
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = np.where(self.mean == 0, 0, np.abs(self.mean) / self.se)
        p_values: Floats = 2 * stdtr(self.df, -statistic)
        return np.minimum(p_values * TAILS[0] / LOOK_TAILS[0], 1) if sequential else p_values


def mean_of(samples: Floats) -> Estimate:
    """Needs at least two values a sample."""
    count, n = samples.shape
    mean = samples.mean(axis=1)
    se = samples.std(axis=1, ddof=1) / np.sqrt(n)
    # Equal values can differ from their own mean by rounding, which is not variation.
    se[se <= 1e-13 * np.abs(mean)] = 0
    return Estimate(mean, se, np.full(count, n - 1.0))


def weighted_sum(terms: list[Estimate], weights: list[float]) -> Estimate:
    """A sum of independent means, with Welch and Satterthwaite's degrees of freedom."""
    factors = np.array(weights)[:, None]
    variances = (factors * np.array([term.se for term in terms])) ** 2
    dfs = np.array([term.df for term in terms])
    total = variances.sum(axis=0)
    with np.errstate(invalid="ignore"):
        df = np.where(total > 0, 1 / ((variances / total) ** 2 / dfs).sum(axis=0), dfs.sum(axis=0))
    mean = (factors * np.array([term.mean for term in terms])).sum(axis=0)
    return Estimate(mean, np.sqrt(total), df)


def two_stage(whole: Estimate, pilot_variance: Floats, pilot_df: Floats) -> Estimate:
    """Stein's estimate for samples whose size was chosen from the variance of their first values.

    Such a size makes the whole sample's variance too small on average, so Stein takes the pilot's.
    Where the later values are clearly noisier, the whole sample's stands if it is more cautious.
    """
    n, later_df = whole.df + 1, whole.df - pilot_df
    stein = Estimate(whole.mean, np.sqrt(pilot_variance / n), pilot_df)
    with np.errstate(divide="ignore", invalid="ignore"):
        later_variance = (whole.df * n * whole.se**2 - pilot_df * pilot_variance) / later_df
        is_noisier = fdtrc(later_df, pilot_df, later_variance / pilot_variance) < _NOISIER_BELOW_P
    use_whole = is_noisier & (whole.t_limits()[:, 1] > stein.t_limits()[:, 1])
    se, df = np.where(use_whole, [whole.se, whole.df], [stein.se, stein.df])
    return Estimate(whole.mean, se, df)


def expanded_tails(n: int) -> Floats:
    """Percentiles moved outwards, as the plain ones give too narrow an interval for small n."""
    tails: Floats = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, TAILS))
    return tails


def bootstrap_limits(samples: Floats) -> Floats:
    """Expanded percentile limits of the mean, one column for each of `TAILS`.

    Every sample is sorted and meets the same resamples, so its limits depend on its values alone.
    """
    count, n = samples.shape
    picks = np.random.default_rng([SEED, n]).multinomial(n, np.full(n, 1 / n), RESAMPLES)
    weights = np.ascontiguousarray(picks.T) / n
    ranks = np.rint(expanded_tails(n) * (RESAMPLES - 1)).astype(int)
    limits = np.empty((count, len(TAILS)))
    for start in range(0, count, _SAMPLES_AT_ONCE):
        batch = slice(start, start + _SAMPLES_AT_ONCE)
        # Unlike BLAS, einsum adds in an order that does not depend on the number of rows.
        means = np.einsum("sn,nr->sr", np.sort(samples[batch], axis=1), weights)
        means.sort(axis=1)
        limits[batch] = means[:, ranks]
    return limits


def is_skewed(samples: Floats, tolerance: Floats) -> NDArray[np.bool_]:
    """Whether mean and median differ by more than `tolerance`, and by more than noise explains."""
    n = samples.shape[1]
    median = np.median(samples, axis=1)
    # A stall inflates the standard deviation and would hide itself; the median deviation holds.
    spread = 1.4826 * np.median(np.abs(samples - median[:, None]), axis=1)
    noise = stdtrit(n - 1, 0.995) * spread / np.sqrt(n)
    skewed: NDArray[np.bool_] = np.abs(samples.mean(axis=1) - median) > np.maximum(noise, tolerance)
    return skewed
