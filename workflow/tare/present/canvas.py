"""A page of panels, with a title and a legend above them and a note below."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from tare.base.figure_spec import FigureSpec
from tare.present import style

LINE_INCHES = 0.135
_EDGE_INCHES = 0.05
_NOTE_POINTS = 6.5


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    data: pd.DataFrame
    note: str


@cache
def _advance(character: str) -> float:
    font = FontProperties(family=style.FONT, size=style.FONT_POINTS)
    both, bars = (
        text_to_path.get_text_width_height_descent(text, font, False)[0]
        for text in (f"|{character}|", "||")
    )
    return 1.02 * (both - bars) / 72


def text_inches(text: str) -> float:
    return max(sum(map(_advance, line)) for line in text.split("\n"))


def wrapped(text: str, inches: float) -> str:
    """Broken at spaces. A word that is too long by itself breaks after a hyphen, or anywhere."""
    lines = [""]
    for word in re.findall(r"\w+ is better\S*|\bn = \S+|\S+", text):
        if lines[-1] and text_inches(f"{lines[-1]} {word}") > inches:
            lines.append("")
        for part in re.split(r"(?<=\w[-_/=])", f" {word}" if lines[-1] else word):
            for piece in [part] if text_inches(part) <= inches else part:
                if lines[-1] and text_inches(lines[-1] + piece) > inches:
                    lines.append("")
                lines[-1] += piece
    return "\n".join(lines)


def lines_in(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def marks(runtime: str, size: float = 4.0) -> dict[str, Any]:
    look = style.look(runtime)
    size *= 1.3 if look.marker == "*" else 1
    return {"color": look.colour, "marker": look.marker, "markersize": size, "mew": 0.6}


def runtime_legend(names: Sequence[str], spec: FigureSpec) -> list[Artist]:
    return [Line2D([], [], linewidth=0.9, label=spec.label(n), **marks(n)) for n in names]


class Canvas:
    """`panel_inches` is the least width of a panel, and `gutter` that of the labels at the left."""

    def __init__(
        self, spec: FigureSpec, count: int, panel_inches: float, gutter: float = 0.0
    ) -> None:
        self.spec, self.count = spec, count
        fitting = max(1, int((spec.width - gutter) / panel_inches))
        balanced = math.ceil(count / math.ceil(count / fitting))
        self.columns = min(spec.columns or balanced, count)
        self.rows = math.ceil(count / self.columns)
        self.panel_inches = (spec.width - gutter) / self.columns
        self.figure = Figure(figsize=(spec.width, 3))
        self._plot_inches = 0.0

    def stacks(self, heights: Sequence[float]) -> list[list[Axes]]:
        """For each panel, axes above one another that share their x axis."""
        grid = self.figure.add_gridspec(
            self.rows * len(heights), self.columns, height_ratios=[*heights] * self.rows
        )
        self._plot_inches = self.rows * sum(heights)
        stacks: list[list[Axes]] = []
        for index in range(self.count):
            row, column = divmod(index, self.columns)
            stack: list[Axes] = []
            for level in range(len(heights)):
                cell = grid[row * len(heights) + level, column]
                stack.append(self.figure.add_subplot(cell, sharex=stack[0] if stack else None))
                stack[-1].tick_params(labelbottom=level == len(heights) - 1)
            stacks.append(stack)
        return stacks

    def panels(self, heights: Sequence[float]) -> list[Axes]:
        """Each row is as high as its highest panel asks."""
        rows = [max(heights[at : at + self.columns]) for at in range(0, self.count, self.columns)]
        grid = self.figure.add_gridspec(self.rows, self.columns, height_ratios=rows)
        self._plot_inches = sum(rows)
        return [self.figure.add_subplot(grid[index]) for index in range(self.count)]

    def add_height(self, inches: float) -> None:
        self._plot_inches += inches

    def name(
        self, axes: Axes, title: str = "", x: str = "", y: str = "", inset: float = 0.3
    ) -> None:
        room = max(self.panel_inches - inset, 0.6)
        axes.set_title(wrapped(title, room / 1.15))
        axes.set_xlabel(wrapped(x and (self.spec.xlabel or x), room))
        axes.set_ylabel(y)

    def _text_inches(self) -> float:
        """The height that titles, ticks and labels add to the rows of panels."""
        rows: dict[int, float] = {}
        for axes in self.figure.axes:
            if (cell := axes.get_subplotspec()) is not None:
                lines = lines_in(axes.get_title()) + lines_in(axes.get_xlabel())
                inches = 0.15 + lines * LINE_INCHES + (0.2 if axes.get_xlabel() else 0)
                rows[cell.rowspan.start] = max(rows.get(cell.rowspan.start, 0), inches)
        return sum(rows.values())

    def finish(
        self, data: pd.DataFrame, notes: Sequence[str], legend: Sequence[Artist] = ()
    ) -> Drawing:
        spec, figure = self.spec, self.figure
        room = spec.width - 2 * _EDGE_INCHES
        note = " ".join(filter(None, notes))
        below = wrapped(note if spec.note else "", room * style.FONT_POINTS / _NOTE_POINTS)
        title = wrapped(spec.title, room / 1.15)
        labels = [wrapped(str(entry.get_label()), room - 0.4) for entry in legend]
        across = max(1, int(room / (0.4 + max(map(text_inches, labels), default=0))))
        legend_rows = math.ceil(len(labels) / across)
        title_inches = _EDGE_INCHES + lines_in(title) * LINE_INCHES
        top = title_inches + legend_rows * max(map(lines_in, labels), default=0) * 0.145
        bottom = _EDGE_INCHES + lines_in(below) * 0.112
        around = top + bottom + self._text_inches()
        # Below the least height, Matplotlib gives up and lets everything overlap.
        height = max(spec.height or around + self._plot_inches, around + 0.4 * self._plot_inches)
        figure.set_size_inches(spec.width, height)
        figure.text(0.5, 1 - _EDGE_INCHES / height, title, ha="center", va="top", weight="bold")
        corner = (_EDGE_INCHES / spec.width, _EDGE_INCHES / height)
        figure.text(*corner, below, va="bottom", color=style.MUTED, size=_NOTE_POINTS)
        if legend:
            figure.legend(
                legend,
                labels,
                loc="upper center",
                bbox_to_anchor=(0.5, 1 - title_inches / height),
                ncols=math.ceil(len(labels) / legend_rows),
            )
        plots = (0, bottom / height, 1, 1 - (top + bottom) / height)
        figure.set_layout_engine(
            "constrained", rect=plots, w_pad=0.06, h_pad=0.06, hspace=0, wspace=0
        )
        # Laid out once, so that the three formats agree and each is quick.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine("none")
        return Drawing(figure, data, note)


class RowCanvas(Canvas):
    """Panels with one named row for each runtime."""

    def __init__(
        self, spec: FigureSpec, names: Sequence[Sequence[str]], least_step: float = 0.0
    ) -> None:
        self._labels = {n: wrapped(spec.label(n), 1.45) for panel in names for n in panel}
        gutter = max(map(text_inches, self._labels.values())) + 0.15
        super().__init__(spec, len(names), 1.75, gutter)
        # Panels side by side share their rows, so that the names stand only once.
        self.names = [
            list(dict.fromkeys(n for panel in names[at : at + self.columns] for n in panel))
            for at in (index - index % self.columns for index in range(len(names)))
        ]
        step = max(least_step, 0.05 + 0.12 * max(map(lines_in, self._labels.values())))
        self.axes = self.panels([step * (len(panel) + 0.4) for panel in self.names])

    def label_rows(self) -> None:
        for index, (axes, names) in enumerate(zip(self.axes, self.names, strict=True)):
            shown = [self._labels[name] if index % self.columns == 0 else "" for name in names]
            axes.set_yticks(range(len(names)), shown)
            axes.set_ylim(len(names) - 0.4, -0.6)
            axes.tick_params(axis="y", length=0)
            axes.grid(axis="y")
