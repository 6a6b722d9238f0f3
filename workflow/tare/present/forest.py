"""The forest plot: every overhead with its interval and its margin."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from tare.analysis.results import Results
from tare.base.figure_spec import FigureSpec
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


def _inches(texts: Iterable[str]) -> float:
    return max(map(text_inches, set(texts)), default=0) + _GAP_INCHES


def _grid(lines: list[Line], width: float) -> _Grid:
    """Where the plot would get too narrow, the verdicts go first, then the numbers."""
    results = [line for line in lines if line.rows]
    left = 2 * _GAP_INCHES + _inches(line.label for line in results)
    result = _inches(line.result for line in results)
    verdict = _inches(line.verdict for line in results)
    if width - left - result - verdict < _MIN_PLOT_INCHES:
        verdict = 0
    if width - left - result < _MIN_PLOT_INCHES:
        result = 0
    return _Grid(left, width - verdict - result, width - verdict, width)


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
    figure: Figure, panel: Panel, grid: _Grid, place: tuple[float, float, float], spec: FigureSpec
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
    log_like = ", log-like axis" * overhead_axis(axes, "x", panel.scale_rows, plot_inches, spec)
    label = spec.xlabel or f"{panel.axis_label}{log_like}: right is worse"
    axes.set_xlabel(wrapped(label, plot_inches + 0.15))
    across = blended_transform_factory(figure.transFigure, axes.transData)

    def write(x: float, y: float, text: str, weight: str = "normal", colour: str = "black") -> None:
        at = ((left + x) / width, y)
        level = "center" if "\n" in text else "center_baseline"
        figure.text(*at, text, transform=across, va=level, weight=weight, c=colour)

    placed, y = [], 0.0
    for line in panel.lines:
        middle = y + line.height / 2
        if line.rows:
            undecided = all(phrases.is_undecided(row) for row in line.rows)
            colour = style.MUTED if undecided else "black"
            write(2 * _GAP_INCHES, middle, line.label)
            for x, text in ((grid.result, line.result), (grid.verdict, line.verdict)):
                if x < grid.width:
                    write(x, middle, text, colour=colour)
            placed.append((line, y))
        else:
            write(_GAP_INCHES, middle + 0.1, line.label, weight="bold")
        y += line.height
    _draw_marks(axes, placed)


def _key(table: pd.DataFrame, lines: list[Line], grid: _Grid, spec: FigureSpec) -> str:
    if table.empty:
        return "No comparisons to draw."
    sentences = [
        selection.count_note(table),
        selection.interval_note(table, "Bars"),
        "Positive: the first runtime costs more."
        if "against" in table
        else f"Zero is {spec.label('native')}.",
        "Grey band: the margin. Hollow and dotted: undecided.",
        selection.verdict_note(table),
    ]
    if any(len(line.rows) > 1 for line in lines):
        sentences.append("A strip holds the points of a sweep, the first at the top.")
    if flags := selection.flag_note(table):
        sentences.append(f"† {flags}" if grid.verdict < grid.width else flags)
    return " ".join(filter(None, sentences))


def _drawing(table: pd.DataFrame, spec: FigureSpec) -> Drawing:
    columns = arrange(list(table.to_dict("records")), spec)
    lines = [line for panels in columns for panel in panels for line in panel.lines]
    grid = _grid(lines, spec.width)
    note = _key(table, lines, grid, spec)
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
            # Limits are in one unit, which is that of the first panel.
            is_limited = panel.axis_label == columns[0][0].axis_label
            _draw_panel(
                figure, panel, grid, place, spec if is_limited else replace(spec, limits=())
            )
            top += (panel.height + AXIS_HEIGHT) * step
    left, edge = _GAP_INCHES / figure.get_figwidth(), _GAP_INCHES / 2 / height
    figure.text(left, edge, key, color=style.MUTED, va="bottom", size=6.5)
    if title:
        figure.text(0.5, 1 - edge, title, ha="center", va="top", weight="bold")
    return Drawing(figure, table, note)


def forest(results: Results, spec: FigureSpec) -> Drawing:
    return _drawing(selection.judged(selection.chosen_rows(results, spec)), spec)


def contrasts(results: Results, spec: FigureSpec) -> Drawing:
    rows = selection.pairs(results, spec)
    return _drawing(selection.some(rows, "no case was measured under two runtimes"), spec)


def write_forest_file(overhead: pd.DataFrame, path: Path, baseline: str = "native") -> None:
    """One file, in the format that its ending names."""
    spec = FigureSpec("forest", labels={"native": baseline})
    with style.figure_style():
        style.save_file(_drawing(selection.judged(overhead), spec).figure, path)
