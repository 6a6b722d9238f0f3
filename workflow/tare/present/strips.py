"""Absolute values with one row for each runtime: blocks, single runs, or bars."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from tare.analysis.results import READING_KEY, Results, block_means
from tare.base.figure_spec import FigureSpec
from tare.present import selection, style, typeset
from tare.present.canvas import Drawing, RowCanvas, marks
from tare.present.scales import number_axis
from tare.present.selection import PANEL_KEY, first

# A side of one runtime's blocks in one panel: its readings, its height and its mean.
_Painter = Callable[[Axes, pd.DataFrame, float, float], None]
# How far native stands above the middle of a row, and the runtime below it.
_APART = 0.21


def _points(axes: Axes, side: pd.DataFrame, y: float, size: float) -> None:
    # Steps of the golden ratio scatter evenly, and the same way every time.
    scatter = (np.arange(len(side)) * 0.618 + 0.5) % 1 - 0.5
    look = marks(first(side)["series"], size)
    axes.plot(side["value"], y + 0.2 * scatter, linestyle="none", alpha=0.7, **look)


def _blocks_and_mean(axes: Axes, side: pd.DataFrame, y: float, mean: float) -> None:
    _points(axes, side, y, 3.2)
    axes.vlines(mean, y - _APART, y + _APART, "black", linewidth=1, zorder=3)


def _box(axes: Axes, side: pd.DataFrame, y: float, mean: float) -> None:
    least, low, median, high, most = np.percentile(side["value"], [0, 25, 50, 75, 100])
    axes.add_patch(Rectangle((low, y - 0.18), high - low, 0.36, fill=False, lw=0.6, zorder=3))
    axes.vlines(median, y - 0.18, y + 0.18, "black", linewidth=1, zorder=3)
    axes.hlines([y, y], [least, high], [low, most], "black", linewidth=0.6, zorder=3)
    _points(axes, side, y, 2.4)


def _bar(axes: Axes, side: pd.DataFrame, y: float, mean: float) -> None:
    axes.barh(y, mean, 0.38, color=style.look(first(side)["series"]).colour, alpha=0.35)
    end = (max(side["value"].max(), 0), y)
    axes.annotate(
        typeset.amount(mean), end, (4, 0), textcoords="offset points", va="center", size=6
    )
    _points(axes, side, y, 2.8)


def _strips(
    results: Results,
    spec: FigureSpec,
    paint: _Painter,
    legend: str,
    usual: Sequence[str] = (),
) -> Drawing:
    """The machine's speed wanders, so a runtime is shown beside the native runs of its blocks."""
    rows = selection.with_values(selection.chosen_rows(results, spec, usual))
    rows = selection.sweep_ends(rows, spec)
    data = selection.readings_of(results, rows)
    if paint is not _box:
        data = selection.with_series(block_means(data))
    parts, cut = selection.first_panels(selection.split(selection.some(data), PANEL_KEY))
    means = rows.set_index(READING_KEY)[["native", "value"]].to_dict("index")
    canvas = RowCanvas(spec, [selection.series_in(p["runtime"], spec) for p in parts], 0.27)
    for axes, part, names in zip(canvas.axes, parts, canvas.names, strict=True):
        for side in selection.split(part.sort_values("side", kind="stable"), ["runtime", "side"]):
            row = first(side)
            column, offset = ("native", -_APART) if row["side"] == "native" else ("value", _APART)
            mean = means[tuple(row[name] for name in READING_KEY)][column]
            paint(axes, side, names.index(row["runtime"]) + offset, mean)
        if paint is _bar:
            low, high = part["value"].min(), part["value"].max()
            axes.set_xlim(min(0, low * 1.1), max(high, 0) * 1.35 or 1)
        number_axis(axes, "x", [] if paint is _bar else list(part["value"]), spec)
        canvas.name(axes, selection.panel_title(row, spec), selection.value_label(row, spec))
    canvas.label_rows()
    own = f"The black stars above each runtime are its own {spec.label('native')} runs."
    notes = [legend, own, selection.count_note(rows), selection.flag_note(rows), cut]
    return canvas.finish(pd.concat(parts), notes)


def values(results: Results, spec: FigureSpec) -> Drawing:
    legend = "Points: blocks. Ticks: means (harmonic, for a rate); no interval is drawn."
    return _strips(results, spec, _blocks_and_mean, legend)


def distribution(results: Results, spec: FigureSpec) -> Drawing:
    legend = "Points: single runs. Boxes: median and quartiles. Whiskers: range, not an interval."
    return _strips(results, spec, _box, legend)


def footprint(results: Results, spec: FigureSpec) -> Drawing:
    legend = "Bars: means; less is better. Points: blocks; no interval is drawn."
    return _strips(results, spec, _bar, legend, usual=["image_size", "memory_per_container"])
