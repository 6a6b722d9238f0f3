"""Each runtime relative to native: the normalised summary, and sites side by side."""

from dataclasses import replace
from itertools import chain

import pandas as pd
from matplotlib.axes import Axes

from tare.analysis.results import Results
from tare.base.figure_spec import FigureSpec, matches
from tare.present import phrases, selection, style
from tare.present.canvas import Drawing, RowCanvas, marks
from tare.present.scales import number_axis, overhead_axis
from tare.present.selection import first
from tare.present.workloads import mean_overheads, with_work

_SUMMARY = [
    *("panel", "site", "runtime", "n", "overhead_pct", "ci_low", "ci_high"),
    *("level", "flags", "records"),
]


def _summaries(results: Results, rows: pd.DataFrame, spec: FigureSpec) -> list[pd.DataFrame]:
    """One for each case, after the mean of each kind of work that has several."""
    parts = []
    for kind in selection.split(with_work(rows), ["work"]):
        runtimes = kind.groupby("case")["runtime"].transform("nunique")
        common = kind[runtimes == kind["runtime"].nunique()]
        if (count := common["case"].nunique()) > 1:
            title = f"{first(kind)['work']}: geometric mean of {count} cases"
            parts.append(mean_overheads(results, common).assign(panel=title))
        for case in selection.split(kind, ["benchmark", "case"]):
            is_sweep = case["runtime"].duplicated().any()
            own = mean_overheads(results, case) if is_sweep else case
            parts.append(own.assign(panel=selection.case_title(first(case), spec)))
    return [part[_SUMMARY].copy() for part in parts if len(part)]


def _performance(overhead_pct: "pd.Series[float]") -> "pd.Series[float]":
    return 1 / (1 + overhead_pct / 100)


def summary(results: Results, spec: FigureSpec) -> Drawing:
    rows = selection.chosen_rows(results, spec)
    rows = selection.some(
        rows[(rows["scale"] == "ratio") & (rows["n"] > 0) & (rows["verdict"] != "withheld")]
    )
    parts, cut = selection.first_panels(_summaries(results, rows, spec))
    for part in parts:
        part["performance"] = _performance(part["overhead_pct"])
        part["performance_low"] = _performance(part["ci_high"])
        part["performance_high"] = _performance(part["ci_low"])
    data = pd.concat(parts) if parts else selection.some(pd.DataFrame())
    end = max(1.0, data[["performance", "performance_high"]].max().max())
    canvas = RowCanvas(spec, [selection.series_in(part["runtime"], spec) for part in parts])
    for axes, part, names in zip(canvas.axes, parts, canvas.names, strict=True):
        for row in part.to_dict("records"):
            y, value = names.index(row["runtime"]), row["performance"]
            axes.barh(y, value, 0.7, color=style.look(row["runtime"]).colour, alpha=0.35)
            axes.hlines(y, row["performance_low"], row["performance_high"], "black", lw=0.8)
            axes.plot(value, y, **marks(row["runtime"]))
            place = axes.get_yaxis_transform()
            axes.text(1, y, f"{value:.2f}", ha="right", va="center_baseline", transform=place)
        axes.axvline(1, color="black", linewidth=0.6)
        axes.set_xlim(0, 1.35 * end)
        number_axis(axes, "x", spec=spec)
        canvas.name(axes, first(part)["panel"], "Relative performance, higher is better")
    canvas.label_rows()
    for axes in canvas.axes:
        axes.grid(False)
    notes = [
        "Performance is native cost / cost under the runtime, so native is 1.",
        "A sweep counts as the geometric mean of its points."
        if rows.duplicated(["case", "runtime"]).any()
        else "",
        selection.count_note(rows),
        selection.interval_note(data, "Lines"),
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
    measured = sorted(rows["site"].unique())
    # A label that is named and has no records is shown as such.
    found = ([each for each in measured if matches(each, [p])] or [p] for p in spec.sites)
    labels = list(dict.fromkeys(chain(*found) if spec.sites else rows["site"]))
    cases, cut = selection.first_panels(selection.split(rows, selection.PANEL_KEY[1:]), 8)
    names = [selection.series_in(case["runtime"], spec) for case in cases for _ in labels]
    canvas = RowCanvas(replace(spec, columns=len(labels)), names)
    is_log_like = False
    for index, axes in enumerate(canvas.axes):
        case, site = cases[index // len(labels)], labels[index % len(labels)]
        row = first(case)
        _overheads(axes, case[case["site"] == site], canvas.names[index])
        axes.axvspan(-row["margin"], row["margin"], color=style.MARGIN_FILL, linewidth=0, zorder=0)
        axes.axvline(0, color="black", linewidth=0.5, zorder=1)
        records, inches = case.to_dict("records"), canvas.panel_inches - 0.2
        is_log_like |= overhead_axis(axes, "x", records, inches, spec)
        title = f"{spec.label(site)}: {selection.panel_title(row, spec)}"
        canvas.name(axes, title, f"{selection.overhead_label(row)} in {spec.metric(row['metric'])}")
    canvas.label_rows()
    notes = [
        f"Zero is each site's own native; right is worse{' (log-like axis)' * is_log_like}.",
        selection.count_note(rows),
        selection.interval_note(rows, "Bars"),
        "Grey band: the margin. Hollow: undecided.",
        selection.flag_note(rows),
        cut,
    ]
    return canvas.finish(pd.concat(cases), notes)
