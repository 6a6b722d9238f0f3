"""Each runtime relative to native: the normalised summary, and sites side by side."""

from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes

from tare.analysis.results import READING_KEY, Results
from tare.analysis.summary import summary_table
from tare.figure_spec import FigureSpec
from tare.present import phrases, selection, style
from tare.present.canvas import Drawing, RowCanvas, marks
from tare.present.scales import number_axis, overhead_axis
from tare.present.selection import first


def _summaries(results: Results, rows: pd.DataFrame, spec: FigureSpec) -> list[pd.DataFrame]:
    """One for each case, after the mean over the cases that every runtime ran."""
    key = rows[READING_KEY].drop_duplicates()
    readings = results.measurements.merge(key, on=READING_KEY).assign(primary=True)
    parts = [
        summary_table(case, rows).assign(
            panel=selection.panel_title({**first(case), "point": ""}, spec)
        )
        for case in selection.split(readings, ["benchmark", "case"])
    ]
    runtimes = rows.groupby("case", sort=False)["runtime"].nunique()
    common = runtimes.index[runtimes == rows["runtime"].nunique()]
    if len(common) > 1:
        mean = summary_table(readings[readings["case"].isin(common)], rows)
        which = "" if len(common) == len(runtimes) else " shared"
        parts.insert(0, mean.assign(panel=f"Geometric mean of {len(common)}{which} cases"))
    return [part for part in parts if len(part)]


def _performance(overhead_pct: "pd.Series[float]") -> "pd.Series[float]":
    return 1 / (1 + overhead_pct / 100)


def summary(results: Results, spec: FigureSpec) -> Drawing:
    rows = selection.chosen_rows(results, spec)
    rows = selection.some(rows[(rows["scale"] == "ratio") & (rows["n"] > 0)])
    parts, cut = selection.first_panels(_summaries(results, rows, spec))
    for part in parts:
        part["performance"] = _performance(part["overhead_pct"])
        part["performance_low"] = _performance(part["ci_high"])
        part["performance_high"] = _performance(part["ci_low"])
    data = pd.concat(parts) if parts else selection.some(pd.DataFrame())
    end = max(1.0, data[["performance", "performance_high"]].max().max())
    canvas = RowCanvas(spec, [selection.series_in(part["runtime"]) for part in parts])
    for axes, part, names in zip(canvas.axes, parts, canvas.names, strict=True):
        for row in part.to_dict("records"):
            y, value = names.index(row["runtime"]), row["performance"]
            axes.barh(y, value, 0.7, color=style.look(row["runtime"]).colour, alpha=0.35)
            axes.hlines(y, row["performance_low"], row["performance_high"], "black", lw=0.8)
            axes.plot(value, y, **marks(row["runtime"]))
            axes.text(1.35 * end, y, f"{value:.2f}", ha="right", va="center_baseline")
        axes.axvline(1, color="black", linewidth=0.6)
        axes.set_xlim(0, 1.35 * end)
        number_axis(axes, "x")
        canvas.name(axes, first(part)["panel"], "Relative performance, higher is better")
    canvas.label_rows()
    for axes in canvas.axes:
        axes.grid(False)
    has_intervals = data["ci_low"].notna().any()
    notes = [
        "Performance is native cost / cost under the runtime, so native is 1.",
        "A sweep counts as the geometric mean of its points." if rows["point"].any() else "",
        selection.count_note(rows),
        "Lines: 95% intervals (Student's t)." if has_intervals else "Too few for intervals.",
        selection.flag_note(rows),
        cut,
    ]
    return canvas.finish(data, notes)


def _overheads(axes: Axes, part: pd.DataFrame, names: list[str]) -> None:
    for row in part.to_dict("records"):
        estimate, low, high = phrases.estimate_and_limits(row)
        y, look = names.index(row["runtime"]), marks(row["runtime"], 4.5)
        undecided = phrases.is_undecided(row)
        axes.hlines(y, low, high, look["color"], ":" if undecided else "-", linewidth=1.1)
        axes.plot(estimate, y, markerfacecolor="white" if undecided else None, **look)
    if part.empty:
        axes.text(0.5, 0.5, "not measured", ha="center", c=style.MUTED, transform=axes.transAxes)


def sites(results: Results, spec: FigureSpec) -> Drawing:
    rows = selection.judged(selection.chosen_rows(results, spec))
    rows = selection.sweep_ends(selection.some(rows[rows["n"] > 0]), spec)
    labels = list(spec.sites or rows["site"].unique())
    cases, cut = selection.first_panels(selection.split(rows, selection.PANEL_KEY[1:]), 8)
    names = [selection.series_in(case["runtime"]) for case in cases for _ in labels]
    canvas = RowCanvas(replace(spec, columns=len(labels)), names)
    is_log_like = False
    for index, axes in enumerate(canvas.axes):
        case, site = cases[index // len(labels)], labels[index % len(labels)]
        row = first(case)
        _overheads(axes, case[case["site"] == site], canvas.names[index])
        axes.axvspan(-row["margin"], row["margin"], color=style.MARGIN_FILL, linewidth=0, zorder=0)
        axes.axvline(0, color="black", linewidth=0.5, zorder=1)
        is_log_like |= overhead_axis(axes, "x", case.to_dict("records"), canvas.panel_inches - 0.2)
        title = f"{spec.label(site)}: {selection.panel_title(row, spec)}"
        canvas.name(axes, title, f"{selection.overhead_label(row)} in {spec.metric(row['metric'])}")
    canvas.label_rows()
    notes = [
        f"Zero is each site's own native; right is worse{' (log-like axis)' * is_log_like}.",
        selection.count_note(rows),
        selection.interval_note(rows, "Bars"),
        "Grey band: equivalence margin. Hollow: undecided.",
        selection.flag_note(rows),
        cut,
    ]
    return canvas.finish(pd.concat(cases), notes)
