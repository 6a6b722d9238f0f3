"""The forest plot: every overhead with its interval and its margin."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import blended_transform_factory

from tare.analysis.pairs import contrast_table
from tare.analysis.results import Results
from tare.analysis.tables import REQUIRED_OVERHEAD_COLUMNS, read_table
from tare.errors import USER_ERRORS, print_error
from tare.figure_spec import FigureSpec
from tare.present import phrases, selection, style
from tare.present.canvas import Drawing, lines_in, text_inches, wrapped
from tare.present.forest_layout import AXIS_HEIGHT, Line, Panel, arrange
from tare.present.scales import overhead_axis

_LINE_INCHES = 0.155
_GAP_INCHES = 0.12
_LEAST_LINE_INCHES = 0.125
_MIN_PLOT_INCHES = 1.7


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
    return 1.02 * max(points, default=0) / 72 + _GAP_INCHES


def _grid(lines: list[Line], width: float) -> _Grid:
    """Where the plot would get too narrow, the verdicts go first, then the numbers."""
    results = [line for line in lines if line.rows]
    left = min(2 * _GAP_INCHES + _inches(line.label for line in results), 0.55 * width)
    result = _inches(line.result for line in results)
    verdict = _inches(line.verdict for line in results)
    if width - left - result - verdict < _MIN_PLOT_INCHES:
        verdict = 0
    if width - left - result < _MIN_PLOT_INCHES:
        result = 0
    return _Grid(left, width - verdict - result, width - verdict, width)


def _fitted(text: str, inches: float, weight: str = "normal") -> str:
    widths = range(max(len(text), 5), 4, -1)
    room = inches / (1.13 if weight == "bold" else 1)
    shorter = (phrases.shortened(text, width) for width in widths)
    return next((each for each in shorter if text_inches(each) <= room), text[:4])


def _draw_marks(axes: Axes, placed: list[tuple[Line, float]]) -> None:
    alike: dict[tuple[str, bool, bool], list[tuple[float, ...]]] = defaultdict(list)
    bands = []
    for line, top in placed:
        step = line.height / len(line.rows)
        for index, row in enumerate(line.rows):
            y, margin = top + step * index, row["margin"]
            kind = (row["runtime"], phrases.is_undecided(row), len(line.rows) > 1)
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


def _draw_panel(
    figure: Figure, panel: Panel, grid: _Grid, place: tuple[float, float, float], label: str
) -> None:
    width, height = figure.get_size_inches()
    left, top, inches = place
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
    log_like = ", log-like axis" * overhead_axis(axes, "x", panel.scale_rows, plot_inches)
    label = label or f"{panel.axis_label}{log_like}: right is worse"
    axes.set_xlabel(wrapped(label, plot_inches + 0.15))
    across = blended_transform_factory(figure.transFigure, axes.transData)

    def write(x: float, y: float, text: str, weight: str = "normal", colour: str = "black") -> None:
        at = ((left + x) / width, y)
        figure.text(*at, text, transform=across, va="center_baseline", weight=weight, c=colour)

    placed, y = [], 0.0
    for line in panel.lines:
        middle = y + line.height / 2
        if line.rows:
            undecided = all(phrases.is_undecided(row) for row in line.rows)
            colour = style.MUTED if undecided else "black"
            write(2 * _GAP_INCHES, middle, _fitted(line.label, grid.plot - 2 * _GAP_INCHES))
            for x, text in ((grid.result, line.result), (grid.verdict, line.verdict)):
                if x < grid.width:
                    write(x, middle, text, colour=colour)
            placed.append((line, y))
        else:
            room = grid.width - 1.5 * _GAP_INCHES
            text = line.label if 1.13 * text_inches(line.label) <= room else line.brief
            write(_GAP_INCHES, middle + 0.1, _fitted(text, room, "bold"), weight="bold")
        y += line.height
    _draw_marks(axes, placed)


def _key(table: pd.DataFrame, lines: list[Line], grid: _Grid) -> str:
    if table.empty:
        return "No comparisons to draw."
    sentences = [
        selection.count_note(table),
        selection.interval_note(table, "Bars"),
        "Positive: the first runtime costs more." if "against" in table else "Zero is native.",
        "Grey band: equivalence margin. Hollow and dotted: undecided.",
    ]
    if any(len(line.rows) > 1 for line in lines):
        sentences.append("A strip holds the points of a sweep, the first at the top.")
    if flags := selection.flag_note(table):
        sentences.append(f"† {flags}" if grid.verdict < grid.width else flags)
    return " ".join(sentences)


def _drawing(table: pd.DataFrame, spec: FigureSpec) -> Drawing:
    columns = arrange(list(table.to_dict("records")), spec)
    lines = [line for panels in columns for panel in panels for line in panel.lines]
    grid = _grid(lines, spec.width)
    note = _key(table, lines, grid)
    room = spec.width - 2 * _GAP_INCHES
    key, title = wrapped(note if spec.note else "", room * 1.15), wrapped(spec.title, room / 1.15)
    above, below = (_GAP_INCHES / 2 + lines_in(text) * 0.125 for text in (title, key))
    tallest = max((sum(p.height + AXIS_HEIGHT for p in panels) for panels in columns), default=0)
    step = _LINE_INCHES
    if spec.height and tallest:
        step = max(_LEAST_LINE_INCHES, (spec.height - above - below) / tallest)
    height = above + tallest * step + below
    figure = Figure(figsize=(grid.width * max(len(columns), 1), height))
    for index, panels in enumerate(columns):
        top = above
        for panel in panels:
            place = (index * grid.width, top, panel.height * step)
            _draw_panel(figure, panel, grid, place, spec.xlabel)
            top += (panel.height + AXIS_HEIGHT) * step
    left, edge = _GAP_INCHES / figure.get_figwidth(), _GAP_INCHES / 2 / height
    figure.text(left, edge, key, color=style.MUTED, va="bottom", size=6.5)
    if title:
        figure.text(0.5, 1 - edge, title, ha="center", va="top", weight="bold")
    return Drawing(figure, table, note)


def draw(table: pd.DataFrame) -> Figure:
    """Call inside `style.figure_style()`, with rows of overhead.tsv that are not descriptive."""
    return _drawing(table, FigureSpec("forest")).figure


def forest(results: Results, spec: FigureSpec) -> Drawing:
    return _drawing(selection.judged(selection.chosen_rows(results, spec)), spec)


def contrasts(results: Results, spec: FigureSpec) -> Drawing:
    # A misspelt metric is named even if there is no pair to draw.
    selection.chosen_rows(results, spec)
    pairs = contrast_table(selection.in_scope(results.overhead, spec))
    rows = selection.chosen_rows(replace(results, overhead=pairs), spec, strict=False)
    return _drawing(selection.some(rows, "no case was measured under two runtimes"), spec)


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
        write_forest(read_table(args.overhead, REQUIRED_OVERHEAD_COLUMNS), args.stem)
    except USER_ERRORS as error:
        print_error(error)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
