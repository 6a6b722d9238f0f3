"""Absolute values with one row for each runtime: blocks, single runs, or bars."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from tare.analysis.results import Results, block_means
from tare.figure_spec import FigureSpec
from tare.present import selection, style, typeset
from tare.present.canvas import Drawing, RowCanvas, marks
from tare.present.scales import number_axis
from tare.present.selection import PANEL_KEY, first

_POOLED = "Native is pooled over the runtimes' blocks."
_Painter = Callable[[Axes, pd.DataFrame, list[str]], None]


def _points(axes: Axes, part: pd.DataFrame, names: list[str], size: float) -> None:
    for name, values in part.groupby("series", sort=False)["value"]:
        # Steps of the golden ratio scatter evenly, and the same way every time.
        scatter = (np.arange(len(values)) * 0.618 + 0.5) % 1 - 0.5
        heights = names.index(str(name)) + 0.5 * scatter
        axes.plot(values, heights, linestyle="none", alpha=0.7, **marks(str(name), size))


def _centre(part: pd.DataFrame) -> float:
    values = part["value"].to_numpy()
    is_ratio = first(part)["scale"] == "ratio"
    return float(np.exp(np.log(values).mean()) if is_ratio else values.mean())


def _blocks_and_means(axes: Axes, part: pd.DataFrame, names: list[str]) -> None:
    _points(axes, part, names, 3.4)
    for series in selection.split(part, ["series"]):
        name, mean = first(series)["series"], _centre(series)
        axes.vlines(mean, names.index(name) - 0.4, names.index(name) + 0.4, "black", lw=1, zorder=3)
        if name == "native":
            axes.axvline(mean, color=style.MUTED, linewidth=0.5, linestyle="--", zorder=1)
    number_axis(axes, "x", list(part["value"]))


def _boxes(axes: Axes, part: pd.DataFrame, names: list[str]) -> None:
    for name, runs in part.groupby("series", sort=False)["value"]:
        least, low, median, high, most = np.percentile(runs, [0, 25, 50, 75, 100])
        y = names.index(str(name))
        axes.add_patch(Rectangle((low, y - 0.37), high - low, 0.74, fill=False, lw=0.6, zorder=3))
        axes.vlines(median, y - 0.37, y + 0.37, "black", linewidth=1, zorder=3)
        axes.hlines([y, y], [least, high], [low, most], "black", linewidth=0.6, zorder=3)
    _points(axes, part, names, 2.4)
    number_axis(axes, "x", list(part["value"]))


def _bars(axes: Axes, part: pd.DataFrame, names: list[str]) -> None:
    for series in selection.split(part, ["series"]):
        name, mean = first(series)["series"], _centre(series)
        axes.barh(names.index(name), mean, 0.7, color=style.look(name).colour, alpha=0.35)
        end = (max(series["value"].max(), 0), names.index(name))
        axes.annotate(typeset.amount(mean), end, (4, 0), textcoords="offset points", va="center")
    _points(axes, part, names, 2.8)
    axes.set_xlim(min(0, part["value"].min() * 1.1), max(part["value"].max(), 0) * 1.35 or 1)
    number_axis(axes, "x")


def _strips(
    results: Results,
    spec: FigureSpec,
    paint: _Painter,
    legend: str,
    usual: Sequence[str] = (),
) -> Drawing:
    rows = selection.with_values(selection.chosen_rows(results, spec, usual))
    rows = selection.sweep_ends(rows, spec)
    data = selection.readings_of(results, rows)
    if paint is not _boxes:
        data = selection.with_series(block_means(data))
    parts, cut = selection.first_panels(selection.split(selection.some(data), PANEL_KEY))
    canvas = RowCanvas(spec, [selection.series_in(part["series"]) for part in parts])
    for axes, part, names in zip(canvas.axes, parts, canvas.names, strict=True):
        paint(axes, part, names)
        row = first(part)
        canvas.name(axes, selection.panel_title(row, spec), selection.value_label(row, spec))
    canvas.label_rows()
    notes = [legend, _POOLED, selection.count_note(rows), selection.flag_note(rows), cut]
    return canvas.finish(pd.concat(parts), notes)


def values(results: Results, spec: FigureSpec) -> Drawing:
    legend = "Points: blocks. Ticks: means (geometric, for ratio metrics); no interval is drawn."
    return _strips(results, spec, _blocks_and_means, legend)


def distribution(results: Results, spec: FigureSpec) -> Drawing:
    legend = "Points: single runs. Boxes: median and quartiles. Whiskers: range, not an interval."
    return _strips(results, spec, _boxes, legend)


def footprint(results: Results, spec: FigureSpec) -> Drawing:
    legend = "Bars: means; less is better. Points: blocks; no interval is drawn."
    return _strips(results, spec, _bars, legend, usual=["image_size", "memory_per_container"])
