"""The one interval: a symmetric studentized bootstrap, for a weighted sum of ratios of totals.

An overhead is the log of one such ratio. A mean is one too, of a total to a count. So rows,
unpaired sides, contrasts and changes are all sums of them.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RESAMPLES = 2000
# In percent: for a size that was fixed in advance, and at each of the four looks.
FIXED_LEVEL, LOOK_LEVEL = 95.0, 98.75
_SEED = 20_260_301
# A resample that misses an outlier has almost no spread, and would stretch the interval wildly.
_LEAST_ERROR_SHARE = 1 / 3
# So many sums have their resamples in the processor's cache together.
_SUMS_AT_ONCE = 16


class Term(NamedTuple):
    """`weight` times the ratio of two totals, or its log. Each entry is a unit to resample."""

    weight: float
    top: Floats
    bottom: Floats


class Sum(NamedTuple):
    """Of terms that are independent of each other."""

    terms: Sequence[Term]
    is_log: bool
    level: float


class Estimate(NamedTuple):
    effect: float
    se: float
    half_width: float


@lru_cache(maxsize=32)
def _weights(units: int, position: int) -> Floats:
    """A column for each resample. Each position in a sum has its own, to stay independent."""
    picks = np.random.default_rng([_SEED, units, position]).integers(0, units, (units, RESAMPLES))
    cells = (picks * RESAMPLES + np.arange(RESAMPLES)).ravel()
    return np.bincount(cells, minlength=picks.size).reshape(picks.shape) / units


def _resampled(terms: Sequence[Term], position: int, is_log: bool) -> tuple[Floats, ...]:
    """For terms of one size: the value and its variance, and each resample's shift and variance."""
    top, bottom = np.array([t.top for t in terms]), np.array([t.bottom for t in terms])
    # Sorted, so that neither the order nor the names of the units change an interval.
    order = np.lexsort((bottom, top))
    top, bottom = np.take_along_axis(top, order, 1), np.take_along_axis(bottom, order, 1)
    units, mean_bottom = top.shape[1], bottom.mean(axis=1, keepdims=True)
    ratio = top.mean(axis=1, keepdims=True) / mean_bottom
    size = bottom / mean_bottom
    residual = (top / mean_bottom - ratio * size) / (ratio if is_log else 1)

    moments = np.array([size, residual, residual**2, residual * size, size**2])
    total, excess, squares, mixed, sizes = moments @ _weights(units, position)
    shift = excess / total
    spread = (squares - shift * (2 * mixed - shift * sizes)).clip(0)
    scale = total + excess if is_log else total
    return (
        np.log(ratio) if is_log else ratio,
        (residual**2).mean(axis=1, keepdims=True) / (units - 1),
        np.log1p(shift) if is_log else shift,
        spread / (scale**2 * (units - 1)),
    )


def _estimate_alike(sums: Sequence[Sum]) -> Floats:
    effect, variance = np.zeros((2, len(sums), 1))
    shifts, variances = np.zeros((2, len(sums), RESAMPLES))
    for position, terms in enumerate(zip(*(each.terms for each in sums), strict=True)):
        weight = np.array([[term.weight] for term in terms])
        value, own_variance, own_shifts, own_variances = _resampled(terms, position, sums[0].is_log)
        effect += weight * value
        variance += weight**2 * own_variance
        shifts += weight * own_shifts
        variances += weight**2 * own_variances
    pivots = shifts / np.sqrt(np.maximum(variances, variance * _LEAST_ERROR_SHARE**2))
    pivots.sort(axis=1)
    # Each end must hold by itself. Delays are skewed, and would put all misses at the upper end.
    beyond = math.floor((100 - sums[0].level) / 200 * RESAMPLES)
    critical = np.maximum(-pivots[:, [beyond]], pivots[:, [-1 - beyond]])
    half_width = np.where(variance == 0, 0, critical * np.sqrt(variance))
    return np.hstack([effect, np.sqrt(variance), half_width])


def estimate(sums: Sequence[Sum]) -> list[Estimate]:
    """No sum's numbers depend on the others. With a term of one unit, there is only an effect."""
    alike: dict[tuple[object, ...], dict[int, Sum]] = defaultdict(dict)
    found = np.empty((len(sums), 3))
    with np.errstate(all="ignore"):
        for index, each in enumerate(sums):
            # In this order, A against B meets the same resamples as B against A.
            terms = sorted(each.terms, key=lambda t: (len(t.top), t.top.sum() / t.bottom.sum()))
            shape = (each.is_log, each.level, *(len(term.top) for term in terms))
            alike[shape][index] = each._replace(terms=terms)
        for members in alike.values():
            indices = list(members)
            for start in range(0, len(indices), _SUMS_AT_ONCE):
                batch = indices[start : start + _SUMS_AT_ONCE]
                found[batch] = _estimate_alike([members[index] for index in batch])
    return [Estimate(*numbers) for numbers in found.tolist()]
