"""Axes of values and of overheads, with ticks that do not run into each other."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from tare.present import phrases
from tare.present.phrases import Row


def tick_text(value: float, largest: float = 0) -> str:
    """On an axis that reaches 10k, 5,000 is 5k too."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size and max(abs(value), largest) >= 1e4:
            return tick_text(value / size) + suffix
    return f"{round(value, 12):z.6g}".replace("-", "\N{MINUS SIGN}")


def _axis(axes: Axes, name: str) -> Axis:
    return axes.xaxis if name == "x" else axes.yaxis


def number_axis(axes: Axes, name: str, values: Sequence[float] = ()) -> None:
    """`name` is x or y. Logarithmic if the values given span more than a factor of 20."""
    axis = _axis(axes, name)
    span = max(values) / min(values) if len(values) and min(values) > 0 else 1
    if span > 20:
        axes.set(**{f"{name}scale": "log"})
        axis.set_major_locator(LogLocator(subs=(1, 3) if span < 150 else (1,), numticks=6))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    largest = axis.get_view_interval
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(value, max(largest()))))


def overhead_axis(axes: Axes, name: str, rows: Sequence[Row], inches: float) -> bool:
    """Holds the rows' intervals and margins. True if it had to be log-like."""
    axis = _axis(axes, name)
    margins = [row["margin"] for row in rows if row["margin"] > 0] or [1.0]
    ends = [end for row in rows for end in phrases.estimate_and_limits(row)]
    ends = [*filter(math.isfinite, ends), max(margins), -max(margins)]
    low, high = min(ends), max(ends)
    # On a linear axis, one large overhead would squeeze every margin into a hairline.
    compressed = bool(high - low > 40 * min(margins))
    if compressed:
        getattr(axes, f"set_{name}scale")("asinh", linear_width=min(margins))
        powers = range(math.floor(math.log10(min(margins))), math.ceil(math.log10(high - low)))
        ticks = [0, *(step * 10.0**power for step in (1, -1, 3, -3) for power in powers)]
    else:
        locator = MaxNLocator(6 if inches > 2 else 4, steps=[1, 2, 5, 10])
        ticks = sorted(locator.tick_values(low, high), key=abs)
    scale = axis.get_transform()
    start, end = scale.transform(np.array([low, high]))
    span = end - start
    spare = span * max(1 / 25, 0.05 / inches)
    low, high = scale.inverted().transform(np.array([start - spare, end + spare]))
    gap = span * max(1 / 8, (0.33 if name == "x" else 0.15) / inches)
    kept: dict[float, float] = {}
    for tick, place in zip(ticks, scale.transform(np.array(ticks)), strict=True):
        if low <= tick <= high and all(abs(place - other) > gap for other in kept.values()):
            kept[tick] = place
    axis.set_ticks(sorted(kept), [tick_text(tick, high) for tick in sorted(kept)])
    axis.set_minor_locator(NullLocator())
    axes.set(**{f"{name}lim": (low, high)})
    return compressed
