"""Which lines a forest plot has, and how they fall into panels and columns."""

import math
from dataclasses import dataclass, field

from tare.base.figure_spec import FigureSpec
from tare.present import phrases, selection, typeset
from tare.present.canvas import lines_in, wrapped
from tare.present.phrases import Row, grouped

# Past this many rows, the points of a sweep share one strip.
FOLD_ABOVE_ROWS = 60
# Heights are in lines of text.
AXIS_HEIGHT = 4.0
_STRIP_HEIGHT = 2.0
_COLUMN_HEIGHT = 200.0
_BOLD_WIDTH = 1.15
_PLAIN = FigureSpec("forest")


@dataclass(frozen=True)
class Line:
    """A heading if it has no rows; a strip if it has several."""

    label: str
    rows: list[Row] = field(default_factory=list)

    @property
    def height(self) -> float:
        more = 0.8 * self.label.count("\n")
        return {0: 1.3 + more, 1: 1.0 + more}.get(len(self.rows), max(_STRIP_HEIGHT, 1 + more))

    @property
    def result(self) -> str:
        if len(self.rows) > 1:
            return f"{len(self.rows)} points, n≥{min(row['n'] for row in self.rows)}"
        return f"{typeset.result(self.rows[0])}  {phrases.blocks(self.rows[0])}"

    @property
    def verdict(self) -> str:
        text = (
            phrases.verdict_counts(self.rows)
            if len(self.rows) > 1
            else str(self.rows[0]["verdict"])
        )
        return text + (" †" if any(map(selection.doubts, self.rows)) else "")


@dataclass
class Panel:
    axis_label: str
    # Every row on this axis, also those in other columns, so that all parts share one scale.
    scale_rows: list[Row]
    lines: list[Line] = field(default_factory=list)

    @property
    def height(self) -> float:
        return sum(line.height for line in self.lines)


def _axis_label(row: Row) -> str:
    if row["scale"] == "difference":
        return "Added cost" + (f" ({typeset.unit(row['unit'])})" if row["unit"] else "")
    return "Overhead (%)"


def _heading(row: Row, with_site: bool, spec: FigureSpec) -> Line:
    """Without its details where they alone would need another line."""
    site = f"{spec.label(row['site'])}: " if with_site else ""
    names = selection.case_title(row, spec), spec.metric(row["metric"]) or "not measured"
    brief = site + (names[0] if row["case"] == row["metric"] else ": ".join(names))
    details = ", ".join(filter(None, [typeset.unit(row["unit"]), f"{row['better']} is better"]))
    texts = [f"{brief} ({details})", brief] if row["scale"] else [brief]
    room = (spec.width - 0.2) / _BOLD_WIDTH
    return Line(min((wrapped(text, room) for text in texts), key=lines_in))


def _lines(rows: list[Row], spec: FigureSpec, fold: bool) -> list[Line]:
    lines, room = [], min(0.4 * spec.width, 2.4)
    names = dict(zip((r["point"] for r in rows), selection.telling_points(rows, spec), strict=True))
    for points in grouped([{"against": "", **row} for row in rows], "runtime", "against"):
        sides = filter(None, (points[0]["runtime"], points[0]["against"]))
        runtime = " vs ".join(map(spec.label, sides))
        if fold and len(points) > 1:
            lines.append(Line(wrapped(runtime, room), points))
        else:
            lines += [
                Line(wrapped(", ".join(filter(None, (runtime, names[row["point"]]))), room), [row])
                for row in points
            ]
    return lines


def _with_gaps_in_place(rows: list[Row]) -> list[Row]:
    """An unmeasured comparison has no metric, so it goes under the primary one of its case."""
    placed: list[Row] = []
    for case in grouped(rows, "site", "benchmark", "case"):
        lead = max(case, key=lambda row: (bool(row["scale"]), row["primary"]))
        borrowed = {name: lead[name] for name in ("metric", "unit", "better", "scale")}
        placed += [row if row["scale"] else {**row, **borrowed} for row in case]
    return placed


def arrange(rows: list[Row], spec: FigureSpec = _PLAIN) -> list[list[Panel]]:
    """Columns of panels: ratios first, then one panel for each unit of difference."""
    with_site = len({row["site"] for row in rows}) > 1
    by_axis: dict[str, list[Row]] = {}
    for row in sorted(_with_gaps_in_place(rows), key=lambda row: row["scale"] == "difference"):
        by_axis.setdefault(_axis_label(row), []).append(row)
    entries = [
        (axis, heading, line)
        for axis, members in by_axis.items()
        for metric in grouped(members, "site", "benchmark", "case", "metric", "unit")
        for heading in [_heading(metric[0], with_site, spec)]
        for line in _lines(metric, spec, fold=len(rows) > FOLD_ABOVE_ROWS)
    ]
    total = sum(line.height for _, _, line in entries)
    share = total / max(math.ceil(total / _COLUMN_HEIGHT), 1)

    columns: list[list[Panel]] = []
    placed, last_heading = 0.0, None
    for axis, heading, line in entries:
        if placed >= share * len(columns):
            columns.append([])
        panels = columns[-1]
        if not panels or panels[-1].axis_label != axis:
            panels.append(Panel(axis, by_axis[axis]))
        if not panels[-1].lines or heading != last_heading:
            panels[-1].lines.append(heading)
        panels[-1].lines.append(line)
        placed, last_heading = placed + line.height, heading
    return columns
