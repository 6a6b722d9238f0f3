"""Tables of coloured cells: cases by runtimes, and grids over two parameters."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch, Rectangle

from tare.analysis.results import Results
from tare.figure_spec import FigureSpec
from tare.present import phrases, selection, style, sweeps, typeset
from tare.present.canvas import Canvas, Drawing, lines_in, text_inches, wrapped
from tare.present.phrases import Row
from tare.present.scales import tick_text
from tare.present.selection import coordinate_text, first

# Their lightness differs too, and every cell holds its number, so greyscale loses nothing.
_FILLS = {
    "equivalent": "#e3eef5",
    phrases.NO_WORSE: "#c2dbec",
    "faster": "#74add1",
    "slower": "#fdb863",
    "slower, by over 5 margins": "#b35806",
    "undecided": "#ffffff",
}
_HATCH: dict[str, Any] = {"hatch": "////", "edgecolor": "#cccccc", "linewidth": 0}
_MOST_ROWS = 60
_CELL_POINTS = 6.5
_Cells = Mapping[tuple[int, int], Row]


def _class_of(row: Row) -> str:
    if phrases.is_undecided(row):
        return "undecided"
    if row["verdict"] == "slower" and phrases.estimate_and_limits(row)[0] > 5 * row["margin"]:
        return "slower, by over 5 margins"
    return phrases.verdict(row)


def _legend(rows: pd.DataFrame) -> list[Artist]:
    shown = {_class_of(row) for row in rows.to_dict("records")}
    return [
        Patch(facecolor=fill, label=name, **(_HATCH if name == "undecided" else {}))
        for name, fill in _FILLS.items()
        if name in shown
    ]


def _overhead_text(row: Row) -> str:
    estimate = phrases.estimate_and_limits(row)[0]
    text = f"{estimate:+z.{0 if abs(estimate) >= 10 else 1}f}".replace("-", "\N{MINUS SIGN}")
    return "none" if math.isnan(estimate) else text


def _colour(
    axes: Axes, levels: Mapping[tuple[int, int], float], shape: tuple[int, int], **scale: object
) -> None:
    table = np.full(shape, np.nan)
    for place, level in levels.items():
        table[place] = level
    # Without tick labels, seaborn does not draw the whole figure to see if they overlap.
    options = {"cbar": False, "xticklabels": False, "yticklabels": False, "linewidths": 1}
    seaborn.heatmap(table, ax=axes, **options, **scale)


def _write(axes: Axes, place: tuple[int, int], text: str, inches: float, **font: str) -> None:
    """Text shrinks to fit its cell, and is left to the TSV file once it would be illegible."""
    points = min(_CELL_POINTS, style.FONT_POINTS * 0.92 * inches / text_inches(text))
    if points >= 4:
        where = (place[1] + 0.5, place[0] + 0.5)
        axes.text(*where, text, dict(font), ha="center", va="center_baseline", size=points)


def _verdict_cells(axes: Axes, cells: _Cells, shape: tuple[int, int], inches: float) -> None:
    levels = {place: list(_FILLS).index(_class_of(row)) for place, row in cells.items()}
    fills = ListedColormap(list(_FILLS.values()))
    _colour(axes, levels, shape, cmap=fills, vmin=-0.5, vmax=len(_FILLS) - 0.5)
    for (y, x), row in cells.items():
        font = {"color": "white" if _class_of(row).endswith("margins") else "black"}
        if _class_of(row) == "undecided":
            axes.add_patch(Rectangle((x + 0.03, y + 0.04), 0.94, 0.92, fill=False, **_HATCH))
            font = {"color": "#444444", "style": "italic"}
        _write(axes, (y, x), _overhead_text(row), inches, **font)


def _value_cells(axes: Axes, cells: _Cells, shape: tuple[int, int], inches: float) -> None:
    levels = {place: row["shade"] for place, row in cells.items()}
    _colour(axes, levels, shape, cmap="Blues", vmin=-0.1, vmax=1.1)
    for place, row in cells.items():
        text = tick_text(float(f"{row['value']:.3g}"))
        _write(axes, place, text, inches, color="white" if row["shade"] > 0.6 else "black")


def _label_columns(axes: Axes, texts: Sequence[str], inches: float) -> float:
    """Returns the height that they take, in inches."""
    widest = max(map(text_inches, texts))
    places = np.arange(len(texts)) + 0.5
    axes.tick_params(length=0)
    if widest < inches - 0.04:
        axes.set_xticks(places, texts, rotation=0)
        return 0.2
    if inches < 0.25:
        axes.set_xticks(places, texts, rotation=90)
        return widest
    axes.set_xticks(places, texts, rotation=40, ha="right", rotation_mode="anchor")
    return 0.65 * widest + 0.1


def _verdict_notes(rows: pd.DataFrame) -> list[str]:
    return [
        "Positive is worse.",
        selection.count_note(rows),
        selection.interval_note(rows, "In the data file"),
        selection.flag_note(rows),
    ]


def heatmap(results: Results, spec: FigureSpec) -> Drawing:
    rows = selection.with_values(selection.judged(selection.chosen_rows(results, spec)))
    rows = selection.sweep_ends(selection.some(rows[rows["n"] > 0]), spec)
    lines, cut = selection.first_panels(selection.split(rows, selection.PANEL_KEY), _MOST_ROWS)
    data = pd.concat(lines)
    runtimes = selection.series_in(data["runtime"])
    names = []
    cells: dict[tuple[int, int], Row] = {}
    for y, line in enumerate(lines):
        row = first(line)
        unit = "%" if row["scale"] == "ratio" else typeset.unit(row["unit"])
        name = f"{selection.panel_title(row, spec)}: {spec.metric(row['metric'])} ({unit})"
        names.append(wrapped(name, max(0.36 * spec.width, spec.width - 0.5 - 0.6 * len(runtimes))))
        cells |= {(y, runtimes.index(each["runtime"])): each for each in line.to_dict("records")}
    canvas = Canvas(spec, 1, 1.0, gutter=max(map(text_inches, names)) + 0.2)
    inches = canvas.panel_inches / len(runtimes)
    (axes,) = canvas.panels([len(lines) * (0.09 + 0.12 * max(map(lines_in, names)))])
    _verdict_cells(axes, cells, (len(lines), len(runtimes)), inches)
    axes.set_yticks(np.arange(len(names)) + 0.5, names, rotation=0)
    columns = [phrases.shortened(spec.label(runtime), 30) for runtime in runtimes]
    canvas.add_height(_label_columns(axes, columns, inches))
    canvas.name(axes, x=spec.xlabel, y=spec.ylabel)
    notes = ["Cells: overhead against native, in the row's unit; blank: no result."]
    return canvas.finish(
        data, [*notes, *_verdict_notes(data), cut.replace("panels", "rows")], _legend(data)
    )


def _grid_axes(rows: pd.DataFrame, spec: FigureSpec) -> list[str]:
    sweeps.check_axes(rows, [spec.x, spec.y])
    varied = sweeps.varied(rows)
    usual = [key for key in ("reclen", "kB", "size", "files") if key in varied]
    free = [key for key in dict.fromkeys([*usual, *varied]) if key not in (spec.x, spec.y, "ranks")]
    keys = [given or (free.pop(0) if free else "") for given in (spec.x, spec.y)]
    if not all(keys):
        raise selection.NothingToDrawError("its records do not vary in two parameters")
    return keys


def _with_native(family: pd.DataFrame) -> pd.DataFrame:
    """Native as one more runtime, and each value's shade on a scale that all panels share."""
    means = family.groupby(["x", "y"], sort=False)["native"].transform("mean")
    native = family.assign(runtime="native", value=means).drop_duplicates(["x", "y"])
    kept = [*selection.PANEL_KEY, "runtime", "n", "value", "better", "scale", "flags", "x", "y"]
    both = pd.concat([native.dropna(subset="value"), family])[[*kept, "panel", "records"]]
    levels = np.log(both["value"]) if (both["value"] > 0).all() else both["value"]
    return both.assign(shade=(levels - levels.min()) / (np.ptp(levels) or 1))


def grid(results: Results, spec: FigureSpec) -> Drawing:
    rows = selection.with_values(selection.chosen_rows(results, spec))
    is_absolute = spec.show == "value" or selection.judged(rows).empty
    rows = rows if is_absolute else selection.judged(rows)
    x, y = _grid_axes(rows, spec)
    families = sweeps.along(rows, [x, y], spec)
    families = [_with_native(family) for family in families] if is_absolute else families
    parts = [part for family in families for part in selection.split(family, ["runtime"])]
    parts, cut = selection.first_panels(parts)
    data = pd.concat(parts)
    across, down = sweeps.in_order(data["x"], x), sweeps.in_order(data["y"], y)
    canvas = Canvas(spec, len(parts), max(2.2, 0.9 + 0.27 * len(across)))
    inches = (canvas.panel_inches - 0.9) / len(across)
    for axes, part in zip(
        canvas.panels([max(0.7, 0.19 * len(down))] * len(parts)), parts, strict=True
    ):
        cells = {(down.index(r["y"]), across.index(r["x"])): r for r in part.to_dict("records")}
        paint = _value_cells if is_absolute else _verdict_cells
        paint(axes, cells, (len(down), len(across)), inches)
        axes.set_yticks(
            np.arange(len(down)) + 0.5, [coordinate_text(y, v) for v in down], rotation=0
        )
        ticks = _label_columns(axes, [coordinate_text(x, value) for value in across], inches)
        row = first(part)
        title = spec.label(row["runtime"])
        if len(families) > 1:
            title += f": {row['panel']}, {spec.metric(row['metric'])}"
        names = sweeps.axis_name(x, spec), wrapped(spec.ylabel or sweeps.axis_name(y, spec), 0.9)
        canvas.name(axes, title, *names, inset=0.8)
    canvas.add_height(canvas.rows * (ticks - 0.2))
    shown = dict.fromkeys(
        f"{row['panel']}, "
        + (
            selection.value_label(row, spec)
            if is_absolute
            else f"{selection.overhead_label(row).lower()} in {spec.metric(row['metric'])}"
        )
        for row in map(first, parts)
    )
    notes = [f"Cells: {'; '.join(shown)}."]
    if is_absolute:
        notes += [
            "Means; no interval is drawn.",
            selection.count_note(rows),
            selection.flag_note(rows),
        ]
        return canvas.finish(data.drop(columns="shade"), [*notes, cut])
    return canvas.finish(data, [*notes, *_verdict_notes(data), cut], _legend(data))
