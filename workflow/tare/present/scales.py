"""Axes of values and of overheads, with ticks that do not run into each other."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from tare.base.figure_spec import FigureSpec
from tare.present import phrases
from tare.present.phrases import Row

_PLAIN = FigureSpec("")


def tick_text(value: float, largest: float = 0) -> str:
    """On an axis that reaches 10k, 5,000 is 5k too."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size and max(abs(value), largest) >= 1e4:
            return tick_text(value / size) + suffix
    return f"{round(value, 12):z.6g}".replace("-", "\N{MINUS SIGN}")


def _axis(axes: Axes, name: str) -> Axis:
    return axes.xaxis if name == "x" else axes.yaxis


def number_axis(
    axes: Axes, name: str, values: Sequence[float] = (), spec: FigureSpec = _PLAIN
) -> None:
    """`name` is x or y. Unless `spec` says, logarithmic if the values span a factor of 20."""
    axis, ends = _axis(axes, name), spec.limits or values
    span = max(ends) / min(ends) if len(ends) and min(ends) > 0 else 1
    if spec.scale == "log" or (span > 20 and not spec.scale):
        axes.set(**{f"{name}scale": "log"})
        axes.autoscale(axis="x" if name == "x" else "y")
        steps = LogLocator(subs=(1, 3) if span < 150 else (1,), numticks=6)
        axis.set_major_locator(steps if span > 10 else MaxNLocator(3, steps=[1, 2, 5, 10]))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if spec.limits:
        axes.set(**{f"{name}lim": spec.limits})
    largest = axis.get_view_interval
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(value, max(largest()))))


def overhead_axis(
    axes: Axes, name: str, rows: Sequence[Row], inches: float, spec: FigureSpec = _PLAIN
) -> bool:
    """Holds the rows' intervals and margins, unless `spec` has limits. True if it is log-like."""
    axis = _axis(axes, name)
    margins = [row["margin"] for row in rows if row["margin"] > 0] or [1.0]
    ends = [end for row in rows for end in phrases.estimate_and_limits(row)]
    ends = [*filter(math.isfinite, ends), max(margins), -max(margins)]
    low, high = spec.limits or (min(ends), max(ends))
    # On a linear axis, one large overhead would squeeze every margin into a hairline.
    compressed = spec.scale == "log" if spec.scale else bool(high - low > 40 * min(margins))
    if compressed:
        getattr(axes, f"set_{name}scale")("asinh", linear_width=min(margins))
        powers = range(
            math.floor(math.log10(min(margins))), math.ceil(math.log10(max(-low, high))) + 1
        )
        ticks = [0, *(step * 10.0**power for step in (1, -1, 3, -3) for power in powers)]
    else:
        locator = MaxNLocator(6 if inches > 2 else 4, steps=[1, 2, 5, 10])
        ticks = sorted(locator.tick_values(low, high), key=abs)
    scale = axis.get_transform()
    start, end = scale.transform(np.array([low, high]))
    span = end - start
    spare = 0 if spec.limits else span * max(1 / 25, 0.05 / inches)
    low, high = scale.inverted().transform(np.array([start - spare, end + spare]))
    gap = span * max(1 / 8, (0.33 if name == "x" else 0.15) / inches)
    kept: dict[float, float] = {}
    for tick, place in zip(ticks, scale.transform(np.array(ticks)), strict=True):
        if low - 1e-9 <= tick <= high + 1e-9 and all(
            abs(place - other) > gap for other in kept.values()
        ):
            kept[tick] = place
    axis.set_ticks(sorted(kept), [tick_text(tick, high) for tick in sorted(kept)])
    axis.set_minor_locator(NullLocator())
    axes.set(**{f"{name}lim": (low, high)})
    return compressed


def mark_what_is_cut_off(axes: Axes) -> bool:
    """An arrow at the edge for each point or interval that the figure's limits hide."""
    marked = [line.get_xydata() for line in axes.lines if line.get_marker() != "None"]
    bars = (each for each in axes.collections if isinstance(each, LineCollection))
    points = np.vstack(
        [np.empty((0, 2)), *marked, *(s for b in bars for s in b.get_segments() if len(s))]
    )
    limits = np.sort([axes.get_xlim(), axes.get_ylim()])
    inside, is_cut = np.clip(points, *limits.T), False
    for column, arrows in enumerate(("<>", "v^")):
        for sign, arrow in zip((-1, 1), arrows, strict=True):
            beyond = sign * (points - inside)[:, column] > 1e-9
            if beyond.any():
                x, y = inside[beyond].T
                axes.add_artist(Line2D(x, y, ls="none", marker=arrow, ms=3.5, c="k", clip_on=False))
                is_cut = True
    return is_cut
