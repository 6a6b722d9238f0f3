"""Tables of coloured cells: cases by runtimes, and grids over two parameters."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch, Rectangle

from tare.analysis.results import Results
from tare.base.figure_spec import FigureSpec
from tare.present import phrases, selection, style, sweeps, typeset
from tare.present.canvas import Canvas, Drawing, lines_in, text_inches, wrapped
from tare.present.phrases import Row
from tare.present.scales import tick_text
from tare.present.selection import coordinate_text, first

# The worse, the darker; and each has a sign of its own, so greyscale loses nothing.
_FILLS = {
    "faster": "#f4f9fc",
    "equivalent": "#e3eef5",
    "no-worse": "#d0e3f0",
    "slower": "#f09c35",
    "slower, by over 5 margins": "#8c4204",
    **dict.fromkeys(phrases.UNDECIDED, "#ffffff"),
}
_HATCH: dict[str, Any] = {"hatch": "////", "edgecolor": "#d8d8d8", "linewidth": 0}
_MOST_ROWS = 60
_CELL_POINTS = 6.5
_LEAST_POINTS = 4.5
_Place = tuple[int, int]
_Cells = Mapping[_Place, Row]


def _class_of(row: Row) -> str:
    if row["verdict"] == "slower" and phrases.estimate_and_limits(row)[1] > 5 * row["margin"]:
        return "slower, by over 5 margins"
    return str(row["verdict"])


def _legend(rows: pd.DataFrame) -> list[Artist]:
    shown = {_class_of(row) for row in rows.to_dict("records")}
    return [
        Patch(
            facecolor=fill,
            label=f"{typeset.SIGNS[name.partition(',')[0]]} {name}",
            **(_HATCH if name in phrases.UNDECIDED else {}),
        )
        for name, fill in _FILLS.items()
        if name in shown
    ]


def _overhead_texts(row: Row) -> list[str]:
    """From the fullest to the shortest."""
    sign, estimate = typeset.SIGNS[row["verdict"]], phrases.estimate_and_limits(row)[0]
    if math.isnan(estimate):
        return [sign] * 3
    number, interval = typeset.signed(row, estimate), typeset.estimate_and_interval(row)[1]
    return [f"{sign} {number}\n{interval}".strip(), f"{sign}\n{number}", sign]


def _colour(
    axes: Axes, levels: Mapping[tuple[int, int], float], shape: tuple[int, int], **scale: Any
) -> None:
    table = np.full(shape, np.nan)
    for place, level in levels.items():
        table[place] = level
    axes.pcolormesh(np.ma.masked_invalid(table), edgecolors="white", linewidths=1, **scale)
    axes.set(xlim=(0, shape[1]), ylim=(shape[0], 0))
    axes.spines[:].set_visible(False)


def _write(
    axes: Axes, texts: Mapping[_Place, Sequence[str]], inches: float, dark: Collection[_Place]
) -> None:
    """All cells in the first of their forms that stays legible. The TSV file has every number."""
    for form in zip(*texts.values(), strict=True):
        points = min(_CELL_POINTS, style.FONT_POINTS * 0.9 * inches / max(map(text_inches, form)))
        if points >= _LEAST_POINTS:
            for (y, x), text in zip(texts, form, strict=True):
                colour = "white" if (y, x) in dark else "black"
                axes.text(x + 0.5, y + 0.5, text, c=colour, ha="center", va="center", size=points)
            return


def _verdict_cells(axes: Axes, cells: _Cells, shape: tuple[int, int], inches: float) -> None:
    levels = {place: list(_FILLS).index(_class_of(row)) for place, row in cells.items()}
    fills = ListedColormap(list(_FILLS.values()))
    _colour(axes, levels, shape, cmap=fills, vmin=-0.5, vmax=len(_FILLS) - 0.5)
    for (y, x), row in cells.items():
        if phrases.is_undecided(row):
            axes.add_patch(Rectangle((x + 0.03, y + 0.04), 0.94, 0.92, fill=False, **_HATCH))
    dark = [place for place, row in cells.items() if _class_of(row).endswith("margins")]
    _write(axes, {place: _overhead_texts(row) for place, row in cells.items()}, inches, dark)


def _value_cells(axes: Axes, cells: _Cells, shape: tuple[int, int], inches: float) -> None:
    levels = {place: row["shade"] for place, row in cells.items()}
    _colour(axes, levels, shape, cmap="Blues", vmin=-0.1, vmax=1.1)
    texts = {place: [tick_text(float(f"{row['value']:.3g}"))] for place, row in cells.items()}
    _write(axes, texts, inches, [place for place in cells if levels[place] > 0.6])


def _label_columns(axes: Axes, texts: Sequence[str], inches: float) -> float:
    """Returns the height that they take, in inches."""
    widest = max(map(text_inches, texts))
    places = np.arange(len(texts)) + 0.5
    axes.tick_params(length=0)
    parts = [part for text in texts for part in re.split(r" |(?<=-)", text)]
    if max(map(text_inches, parts)) < inches - 0.04:
        lines = [wrapped(text, inches - 0.04) for text in texts]
        axes.set_xticks(places, lines, rotation=0)
        return 0.08 + 0.12 * max(map(lines_in, lines))
    if inches < 0.25:
        axes.set_xticks(places, texts, rotation=90)
        return widest
    axes.set_xticks(places, texts, rotation=40, ha="right", rotation_mode="anchor")
    return 0.65 * widest + 0.1


def _verdict_notes(rows: pd.DataFrame) -> list[str]:
    return [
        "Positive is worse.",
        selection.count_note(rows),
        selection.interval_note(rows, "In brackets, or else in the data file"),
        selection.verdict_note(rows),
        selection.flag_note(rows),
    ]


def heatmap(results: Results, spec: FigureSpec) -> Drawing:
    rows = selection.with_values(selection.judged(selection.chosen_rows(results, spec)))
    rows = selection.sweep_ends(selection.some(rows[rows["n"] > 0]), spec)
    lines, cut = selection.first_panels(selection.split(rows, selection.PANEL_KEY), _MOST_ROWS)
    data = pd.concat(lines)
    runtimes = selection.series_in(data["runtime"], spec)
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
    (axes,) = canvas.panels([len(lines) * (0.05 + 0.12 * max(2, *map(lines_in, names)))])
    _verdict_cells(axes, cells, (len(lines), len(runtimes)), inches)
    axes.set_yticks(np.arange(len(names)) + 0.5, names, rotation=0)
    columns = [wrapped(spec.label(runtime), 1.8) for runtime in runtimes]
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
    """Each runtime after its own native runs, and each value's shade on a scale for all panels."""
    sides = [
        side
        for own in selection.split(family, ["runtime"])
        for side in (own.assign(runtime="native", value=own["native"], beside=own["runtime"]), own)
    ]
    if selection.has_one_native(family):
        sides = [pd.concat(sides[::2]).drop_duplicates(["x", "y"]).assign(beside=""), family]
    kept = [*selection.PANEL_KEY, "runtime", "n", "value", "better", "scale", "flags", "x", "y"]
    both = pd.concat(sides).dropna(subset="value")[[*kept, "panel", "records", "beside"]]
    both = both.fillna({"beside": ""})
    levels = np.log(both["value"]) if (both["value"] > 0).all() else both["value"]
    return both.assign(shade=(levels - levels.min()) / (np.ptp(levels) or 1))


def grid(results: Results, spec: FigureSpec) -> Drawing:
    rows = selection.with_values(selection.chosen_rows(results, spec))
    is_absolute = spec.show == "value" or selection.judged(rows).empty
    rows = rows if is_absolute else selection.judged(rows)
    x, y = _grid_axes(rows, spec)
    families = sweeps.along(rows, [x, y], spec)
    families = [_with_native(family) for family in families] if is_absolute else families
    key = ["runtime", "beside"] if is_absolute else ["runtime"]
    parts = [part for family in families for part in selection.split(family, key)]
    parts, cut = selection.first_panels(parts)
    data = pd.concat(parts)
    across, down = sweeps.in_order(data["x"], x), sweeps.in_order(data["y"], y)
    canvas = Canvas(spec, len(parts), max(2.2, 0.9 + 0.27 * len(across)))
    inches = (canvas.panel_inches - 0.9) / len(across)
    for axes, part in zip(
        canvas.panels([max(0.7, (0.19 if is_absolute else 0.28) * len(down))] * len(parts)),
        parts,
        strict=True,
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
        if row.get("beside"):
            title += f" beside {spec.label(row['beside'])}"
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
