"""Overheads over time, above native's own cost: an upgrade that slows both leaves them flat."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tare.analysis.results import Results
from tare.base.figure_spec import FigureSpec
from tare.present import phrases, selection, style, typeset
from tare.present.canvas import Canvas, Drawing, marks, runtime_legend, wrapped
from tare.present.scales import number_axis, overhead_axis
from tare.present.selection import PANEL_KEY, first

_OVERHEAD_INCHES, _NATIVE_INCHES = 1.2, 0.75
_EPOCH, _DAY = pd.Timestamp(0, tz="UTC"), pd.Timedelta(days=1)
_RING: dict[str, Any] = {
    "marker": "o",
    "ms": 10,
    "mfc": "none",
    "mew": 0.8,
    "c": "black",
    "ls": "none",
}


def _overheads(axes: Axes, part: pd.DataFrame, spec: FigureSpec) -> bool:
    """True if the axis is log-like."""
    margin = first(part)["margin"]
    axes.axhspan(-margin, margin, color=style.MARGIN_FILL, linewidth=0, zorder=0)
    axes.axhline(0, color="black", linewidth=0.5, zorder=1)
    for line in selection.split(part, ["runtime"]):
        look, rows = marks(first(line)["runtime"], 3.6), line.to_dict("records")
        estimates, lows, highs = np.array(list(map(phrases.estimate_and_limits, rows))).T
        axes.vlines(line["time"], lows, highs, look["color"], linewidth=0.9)
        axes.plot(line["time"], estimates, linewidth=0.8, **look)
        axes.plot(line.loc[line["is_start"], "time"], estimates[line["is_start"]], **_RING)
    return overhead_axis(axes, "y", part.to_dict("records"), _OVERHEAD_INCHES, spec)


def _native(axes: Axes, part: pd.DataFrame, starts: pd.DataFrame) -> None:
    means = part.groupby(["time", "site"], as_index=False)[["native"]].mean()
    axes.plot(means["time"], means["native"], linewidth=0.8, **marks("native", 3.6))
    ringed = means[means["site"].isin(starts["site"])]
    axes.plot(ringed["time"], ringed["native"], **_RING)
    # Without some room, a change of a tenth of the margin would fill the panel.
    row, middle = first(part), means["native"].mean()
    room = 2 * row["margin"] * (middle / 100 if row["scale"] == "ratio" else 1)
    axes.update_datalim([(means["time"][0], max(0, middle + sign * room)) for sign in (-1, 1)])
    axes.margins(x=0.08, y=0.2)
    number_axis(axes, "y")


def _date_ticks(axes: Axes, days: "pd.Series[float]", inches: float) -> None:
    """At the labels' dates, as many as have room."""
    span, ticks = days.max() - days.min(), [days.min()]
    for day in sorted(days):
        if day - ticks[-1] > 0.5 / inches * span:
            ticks.append(day)
    form = "%d %b\n%H:%M" if span < 7 else "%d %b\n%Y"
    axes.set_xticks(ticks, [(_EPOCH + day * _DAY).strftime(form) for day in ticks])


def history(results: Results, spec: FigureSpec) -> Drawing:
    """`results.overhead` is the table of analysis/rows/history.py."""
    table = results.overhead
    own = Results(table[table["of"] == "overhead"], results.measurements)
    rows = selection.sweep_ends(selection.some(selection.chosen_rows(own, spec)), spec)
    if rows["site"].nunique() < 2:
        raise selection.NothingToDrawError("no second site label has records of these cases")
    starts, key = table[table["mark"] == "since"], [*PANEL_KEY, "runtime"]
    rows = rows.sort_values("date", kind="stable").assign(
        time=lambda rows: (pd.to_datetime(rows["date"], format="ISO8601") - _EPOCH) / _DAY,
        is_start=lambda rows: rows.set_index(key).index.isin(starts.set_index(key).index),
    )
    parts, cut = selection.first_panels(selection.split(rows, PANEL_KEY[1:]), 12)
    canvas, is_log_like = Canvas(spec, len(parts), 2.3), False
    stacks = canvas.stacks([_OVERHEAD_INCHES, _NATIVE_INCHES])
    for (top, bottom), part in zip(stacks, parts, strict=True):
        row = first(part)
        is_log_like |= _overheads(top, part, spec)
        _native(bottom, part, starts[starts["of"] == "native"].merge(part[PANEL_KEY]))
        _date_ticks(bottom, part["time"], canvas.panel_inches - 0.85)
        label = wrapped(spec.ylabel or selection.overhead_label(row), _OVERHEAD_INCHES)
        canvas.name(top, selection.panel_title(row, spec), "", label, inset=0.8)
        label = wrapped(
            f"{spec.label('native')} ({typeset.unit(row['unit'])})", _NATIVE_INCHES + 0.1
        )
        canvas.name(bottom, "", "Date (UTC)", label, inset=0.8)
    canvas.figure.align_ylabels()
    data = pd.concat(parts).drop(columns="time").rename(columns={"is_start": "slower_since"})
    labels = rows.drop_duplicates("site").to_dict("records")
    named = [f"{spec.label(row['site'])} ({row['date'][:10]})" for row in labels]
    notes = [
        f"Labels: {phrases.listed(named) if len(named) <= 6 else f'{named[0]} to {named[-1]}'}.",
        f"Overhead{' (log-like axis)' * is_log_like}: up is worse. Grey band: the margin.",
        "Ring: slower from that label on.",
        selection.count_note(data),
        selection.interval_note(data, "Bars"),
        selection.flag_note(data),
        cut,
    ]
    legend = runtime_legend(selection.series_in(["native", *data["runtime"]], spec), spec)
    return canvas.finish(data, notes, legend)
