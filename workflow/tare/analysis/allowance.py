"""Widens an interval by what turns may have hidden, so that they never change a verdict."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

_Row = Mapping[Any, Any]


def _number(row: _Row, name: str, otherwise: float) -> float:
    """Whole runs, and users' own tables, have none."""
    value = float(row.get(name, math.nan))
    return otherwise if math.isnan(value) else value


def _with_wait(seen: float, share: float, margin: float) -> float:
    """A wait that polls looks like work, but `share` of it passes while its side is stopped.

    Adding that much, up to a wait as long as the margin, keeps every larger one from reassuring.
    """
    return seen + max(0.0, min(seen * share / (1 - share), margin * share))


def widened(
    low: float, high: float, found: _Row, terms: Sequence[tuple[float, _Row]]
) -> tuple[float, float]:
    """`found` is the weighted sum `terms`, with these ends in percent or in its metric's unit."""
    lengthening = max(_number(row, "lengthening", 1) for _, row in terms)
    share = max(_number(row, "wait_share", 0) for _, row in terms)
    margin = _number(found, "margin", math.inf) if share else 0
    # Refilled caches draw a difference of either sign towards zero.
    low, high = min(low, low * lengthening), max(high, high * lengthening)
    for weight, row in terms if found["scale"] == "ratio" else ():
        hidden = weight * _number(row, "hidden_pct", 0)
        low, high = low + min(0, hidden), high + max(0, hidden)
    if found["is_contrast"]:
        low = -_with_wait(-low, share, margin)
    return max(low, -100) if found["scale"] == "ratio" else low, _with_wait(high, share, margin)
