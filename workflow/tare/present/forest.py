"""The forest plot: every overhead with its interval and its margin."""

import argparse
import math
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import blended_transform_factory

from tare.analysis.tables import OVERHEAD_COLUMNS, read_table
from tare.errors import TareError
from tare.present import phrases, style
from tare.present.forest_layout import AXIS_HEIGHT, Line, Panel, arrange
from tare.present.phrases import Row

_LINE_INCHES = 0.155
_GAP_INCHES = 0.12
_MIN_PLOT_INCHES = 2.6
_INTERVAL_NAMES = {"bootstrap": "bootstrap over blocks", "t": "Student's t", "welch": "Welch's t"}


@dataclass(frozen=True)
class _Grid:
    """Where the parts of a column start, in inches from its left edge."""

    plot: float
    result: float
    verdict: float
    width: float


def _inches(texts: Iterable[str], weight: str = "normal") -> float:
    font = FontProperties(weight=weight)
    longest = sorted(set(texts), key=lambda text: (len(text), text))[-30:]
    points = (text_to_path.get_text_width_height_descent(text, font, False)[0] for text in longest)
    # Hinting makes text a little wider in the PNG.
    return 1.04 * max(points, default=0) / 72 + _GAP_INCHES


def _grid(lines: list[Line]) -> _Grid:
    results = [line for line in lines if line.rows]
    left = 2 * _GAP_INCHES + _inches(line.label for line in results)
    result = _inches(line.result for line in results)
    verdict = _inches(line.verdict for line in results)
    width = max(
        style.TWO_COLUMN_INCHES,
        left + _MIN_PLOT_INCHES + result + verdict,
        _GAP_INCHES + _inches((line.label for line in lines if not line.rows), "bold"),
    )
    return _Grid(left, width - verdict - result, width - verdict, width)


def _scale_axis(axes: Axes, panel: Panel) -> None:
    margins = [row["margin"] for row in panel.scale_rows if row["margin"] > 0] or [1.0]
    ends = [end for row in panel.scale_rows for end in phrases.estimate_and_limits(row)]
    ends = [*filter(math.isfinite, ends), max(margins), -max(margins)]
    low, high = min(ends), max(ends)
    # On a linear axis, one large overhead would squeeze every margin into a hairline.
    compressed = high - low > 40 * min(margins)
    if compressed:
        axes.set_xscale("asinh", linear_width=min(margins))
        powers = range(math.floor(math.log10(min(margins))), math.ceil(math.log10(high - low)))
        ticks = [0, *(step * 10.0**power for step in (1, -1, 3, -3) for power in powers)]
    else:
        ticks = list(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
    scale = axes.xaxis.get_transform()
    start, end = scale.transform(np.array([low, high]))
    span = end - start
    low, high = scale.inverted().transform(np.array([start - span / 25, end + span / 25]))
    kept: dict[float, float] = {}
    for tick, place in zip(ticks, scale.transform(np.array(ticks)), strict=True):
        if low <= tick <= high and all(abs(place - other) > span / 8 for other in kept.values()):
            kept[tick] = place
    axes.set_xticks(sorted(kept), [phrases.amount(tick) for tick in sorted(kept)])
    axes.minorticks_off()
    axes.set_xlim(low, high)
    note = ", log-like axis" if compressed else ""
    axes.set_xlabel(f"{panel.axis_label}{note}: right is worse")


def _draw_marks(axes: Axes, placed: list[tuple[Line, float]]) -> None:
    alike: dict[tuple[str, bool, bool], list[tuple[float, ...]]] = defaultdict(list)
    bands = []
    for line, top in placed:
        step = line.height / len(line.rows)
        for index, row in enumerate(line.rows):
            y, margin = top + step * index, row["margin"]
            kind = (row["runtime"], row["verdict"] in phrases.UNDECIDED, len(line.rows) > 1)
            alike[kind].append((y + step / 2, *phrases.estimate_and_limits(row)))
            if margin > 0:
                bands.append([(-margin, y), (margin, y), (margin, y + step), (-margin, y + step)])
    axes.add_collection(PolyCollection(bands, color=style.MARGIN_FILL, linewidth=0.3, zorder=0))
    tops = np.array([(top, top + line.height) for line, top in placed])
    axes.vlines(np.zeros(len(tops)), tops[:, 0], tops[:, 1], color="black", linewidth=0.5, zorder=1)
    for (runtime, undecided, in_strip), marks in alike.items():
        heights, estimates, lows, highs = np.array(marks).T
        look = style.look(runtime)
        size = 0.4 if in_strip else 1.0
        dashes = ":" if undecided else "-"
        axes.hlines(heights, lows, highs, color=look.colour, linestyle=dashes, linewidth=1.2 * size)
        axes.plot(
            estimates,
            heights,
            linestyle="none",
            color=look.colour,
            marker=look.marker,
            markersize=5 * size,
            markeredgewidth=0.8 * size,
            markerfacecolor="white" if undecided else look.colour,
        )


def _draw_panel(figure: Figure, panel: Panel, grid: _Grid, left: float, top: float) -> None:
    width, height = figure.get_size_inches()
    inches = panel.height * _LINE_INCHES
    plot_inches = grid.result - grid.plot - _GAP_INCHES
    axes = figure.add_axes(
        (
            (left + grid.plot) / width,
            1 - (top + inches) / height,
            plot_inches / width,
            inches / height,
        )
    )
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.set_ylim(panel.height, 0)
    _scale_axis(axes, panel)
    across = blended_transform_factory(figure.transFigure, axes.transData)

    def write(x: float, y: float, text: str, weight: str = "normal", colour: str = "black") -> None:
        place = ((left + x) / width, y)
        figure.text(*place, text, transform=across, va="center_baseline", weight=weight, c=colour)

    placed, y = [], 0.0
    for line in panel.lines:
        middle = y + line.height / 2
        if line.rows:
            undecided = all(row["verdict"] in phrases.UNDECIDED for row in line.rows)
            colour = style.MUTED if undecided else "black"
            write(2 * _GAP_INCHES, middle, line.label)
            write(grid.result, middle, line.result, colour=colour)
            write(grid.verdict, middle, line.verdict, colour=colour)
            placed.append((line, y))
        else:
            write(_GAP_INCHES, middle + 0.1, line.label, weight="bold")
        y += line.height
    _draw_marks(axes, placed)


def _key(rows: list[Row], lines: list[Line]) -> list[str]:
    if not rows:
        return ["No comparisons to draw."]
    kinds = [
        name for kind, name in _INTERVAL_NAMES.items() if any(r["interval"] == kind for r in rows)
    ]
    sentences = [
        f"Bars: 95% intervals ({', '.join(kinds)})." if kinds else "Too few blocks for intervals.",
        "Zero is native. Grey band: equivalence margin. n: blocks. Hollow and dotted: undecided.",
    ]
    if any(len(line.rows) > 1 for line in lines):
        sentences.append("A strip holds the points of a sweep, the first at the top.")
    if any(row["flags"] for row in rows):
        sentences.append("†: flagged; see the flags column of the table.")
    return textwrap.wrap(" ".join(sentences), 115)


def draw(table: pd.DataFrame) -> Figure:
    """Call inside `style.figure_style()`, with rows of overhead.tsv that are not descriptive."""
    rows: list[Row] = list(table.to_dict("records"))
    columns = arrange(rows)
    lines = [line for panels in columns for panel in panels for line in panel.lines]
    grid, key = _grid(lines), _key(rows, lines)
    tallest = max((sum(p.height + AXIS_HEIGHT for p in panels) for panels in columns), default=0)
    height = (tallest + len(key)) * _LINE_INCHES + _GAP_INCHES
    figure = Figure(figsize=(grid.width * max(len(columns), 1), height))
    for index, panels in enumerate(columns):
        top = _GAP_INCHES / 2
        for panel in panels:
            _draw_panel(figure, panel, grid, index * grid.width, top)
            top += (panel.height + AXIS_HEIGHT) * _LINE_INCHES
    corner = (_GAP_INCHES / figure.get_figwidth(), _GAP_INCHES / 2 / height)
    figure.text(*corner, "\n".join(key), color=style.MUTED, va="bottom")
    return figure


def write_forest(overhead: pd.DataFrame, stem: Path) -> None:
    plotted = overhead[overhead["scale"] != "descriptive"]
    with style.figure_style():
        style.save(draw(plotted), plotted, stem)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overhead", type=Path)
    parser.add_argument("stem", type=Path, help="writes STEM.pdf, .svg, .png and .tsv")
    args = parser.parse_args(argv)
    try:
        write_forest(read_table(args.overhead, OVERHEAD_COLUMNS), args.stem)
    except TareError as error:
        print(f"tare: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
