"""Lines along a parameter, above their overhead: message sizes, threads, ranks, nodes."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tare.analysis.results import Results
from tare.analysis.verdicts import is_decided
from tare.base.figure_spec import FigureSpec
from tare.present import phrases, selection, style, sweeps
from tare.present.canvas import (
    Canvas,
    Drawing,
    marks,
    runtime_legend,
    text_inches,
    wrapped,
)
from tare.present.scales import number_axis, overhead_axis
from tare.present.selection import coordinate_text, first

_SCALED = ("nodes", "ranks_per_node", "threads", "alive")
_VALUE_INCHES, _OVERHEAD_INCHES = 1.45, 1.0


def _place_ticks(axes: Axes, part: pd.DataFrame, key: str, inches: float) -> dict[object, float]:
    """Logarithmic where every value is a positive number, else in even steps."""
    values = sweeps.in_order(part["x"], key)
    if all(not isinstance(value, str) and value > 0 for value in values):
        places = [math.log2(value) for value in values]
    else:
        places = list(range(len(values)))
    texts = [coordinate_text(key, value) for value in values]
    span = places[-1] - places[0] or 1
    least_gap = (max(map(text_inches, texts)) + 0.08) / inches * span * 1.1
    ticks = {places[0]: texts[0]}
    for place, text in zip(places, texts, strict=True):
        if place - max(ticks) >= least_gap:
            ticks[place] = text
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xlim(places[0] - span / 20, places[-1] + span / 20)
    return dict(zip(values, places, strict=True))


def _absolute(axes: Axes, part: pd.DataFrame, size: float, spec: FigureSpec) -> None:
    lines = selection.split(part, ["runtime"])
    if selection.has_one_native(part):
        native = part.groupby("place")["native"].first()
        axes.plot(native.index, native, lw=0.8, ls="--", zorder=3, **marks("native", size))
    else:
        for line in lines:
            look = marks(first(line)["runtime"], size)
            axes.plot(line["place"], line["native"], lw=0.6, ls="--", mfc="white", **look)
    for line in lines:
        axes.plot(line["place"], line["value"], lw=0.9, **marks(first(line)["runtime"], size))
    number_axis(axes, "y", [*part["native"].dropna(), *part["value"]], spec)


def _overhead(axes: Axes, part: pd.DataFrame, size: float) -> bool:
    """True if the axis is log-like."""
    margin, lines = first(part)["margin"], selection.split(part, ["runtime"])
    axes.axhspan(-margin, margin, color=style.MARGIN_FILL, linewidth=0, zorder=0)
    axes.axhline(0, color="black", linewidth=0.5, zorder=1)
    for line in lines:
        look, places = marks(first(line)["runtime"], size), line["place"].to_numpy()
        estimates, lows, highs = np.array(
            [phrases.estimate_and_limits(row) for row in line.to_dict("records")]
        ).T
        if len(line) > 1:
            alpha = 0.25 if len(lines) <= 3 else 0.12
            axes.fill_between(places, lows, highs, color=look["color"], alpha=alpha, linewidth=0)
        else:
            axes.vlines(places, lows, highs, look["color"], linewidth=0.9)
        axes.plot(places, estimates, linewidth=0.8, markerfacecolor="white", **look)
        decided = is_decided(line).to_numpy()
        axes.plot(places[decided], estimates[decided], linestyle="none", **look)
    return overhead_axis(axes, "y", part.to_dict("records"), _OVERHEAD_INCHES)


def _lines(rows: pd.DataFrame, spec: FigureSpec, key: str, name: str) -> Drawing:
    parts = sweeps.along(rows, [key], spec)
    swept = [part for part in parts if part["x"].nunique() > 1]
    parts, cut = selection.first_panels(swept or parts, 12)
    data = pd.concat(parts)
    is_judged = (data["scale"] != "descriptive").any()
    canvas = Canvas(spec, len(parts), 2.3)
    stacks = canvas.stacks([_VALUE_INCHES, _OVERHEAD_INCHES] if is_judged else [_VALUE_INCHES])
    is_log_like = False
    for stack, part in zip(stacks, parts, strict=True):
        places = _place_ticks(stack[0], part, key, canvas.panel_inches - 0.85)
        part = part.assign(place=[places[x] for x in part["x"]]).sort_values("place", kind="stable")
        row, size = first(part), 2.6 if len(places) > 10 else 3.8
        _absolute(stack[0], part, size, spec)
        label = wrapped(spec.ylabel or selection.value_label(row, spec), _VALUE_INCHES)
        canvas.name(stack[0], row["panel"], "" if is_judged else name, label, inset=0.8)
        if row["scale"] != "descriptive":
            is_log_like |= _overhead(stack[1], part, size)
        if is_judged:
            label = wrapped(selection.overhead_label(row), _OVERHEAD_INCHES + 0.05)
            canvas.name(stack[1], "", name, label, inset=0.8)
    canvas.figure.align_ylabels()
    below = f"Overhead{' (log-like axis)' * is_log_like}: up is worse."
    below += " Grey band: the margin. Hollow: undecided."
    has_own = not all(map(selection.has_one_native, parts))
    notes = [
        "Values: means"
        + ("; dashed and hollow is native, run in that runtime's blocks." if has_own else "."),
        selection.count_note(data),
        f"{selection.interval_note(data, 'Shading')} {below}" if is_judged else "",
        selection.flag_note(data),
        cut,
    ]
    native = ["native"] if any(map(selection.has_one_native, parts)) else []
    legend = runtime_legend(selection.series_in([*native, *data["runtime"]], spec), spec)
    return canvas.finish(data, notes, legend)


def curve(results: Results, spec: FigureSpec) -> Drawing:
    rows = selection.with_values(selection.chosen_rows(results, spec, usual=["*"]))
    if not spec.metrics:  # one case may hold several tests, each with its extremes
        rows = rows[~rows["metric"].str.contains(r"_(?:min|max|p\d+)$")]
    # A message of no bytes has no place on a logarithmic axis.
    sized = rows[rows["point"].str.contains(r"(?:^|,)size=[1-9]")]
    if not spec.points:
        sized = sized[~sized["point"].str.endswith((",min", ",max"))]
    sized = selection.some(sized, "no record holds a sweep over message sizes")
    return _lines(sized, spec, "size", spec.labels.get("size", "Message size"))


def scaling(results: Results, spec: FigureSpec) -> Drawing:
    rows = selection.sweep_ends(selection.with_values(selection.chosen_rows(results, spec)), spec)
    sweeps.check_axes(rows, [spec.x])
    varied = sweeps.varied(rows)
    key = spec.x or [*(key for key in _SCALED if key in varied), *varied, "threads"][0]
    return _lines(rows, spec, key, sweeps.axis_name(key, spec))
