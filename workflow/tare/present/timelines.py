"""Figures over time: the nodes during a run, and the runs of a study in their order."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from tare.analysis.results import Results
from tare.base.figure_spec import FigureSpec
from tare.present import selection, style
from tare.present.canvas import Canvas, Drawing, marks, runtime_legend, wrapped
from tare.present.scales import number_axis
from tare.present.selection import first

_SERIES = {"cpu_pct": "CPU busy (%)", "memory_mib": "Memory (MiB)"}
# Fewer show no course over time.
_FEWEST_SAMPLES = 3


def usage(results: Results, spec: FigureSpec) -> Drawing:
    reason = "no record holds a run long enough to be sampled"
    comparisons = selection.in_scope(results.overhead, spec)
    real = comparisons.loc[~selection.is_emulated(comparisons), ["case", "runtime"]]
    samples = selection.some(results.usage, reason).merge(real.drop_duplicates())
    samples = selection.with_series(selection.some(samples, reason))
    # Every runtime's block has a native run. One is enough to compare with.
    of_first_record = samples.groupby(["case", "series"])["record"].transform("first")
    samples = samples[samples["record"] == of_first_record]
    points = samples.groupby(["case", "series", "node"])["seconds"].transform("size")
    is_long = points.groupby(samples["case"]).transform("max") >= _FEWEST_SAMPLES
    samples = selection.some(samples[is_long], reason)
    parts, cut = selection.first_panels(selection.split(samples, ["case", "node"]), 12)
    data = pd.concat(parts)
    names = selection.series_in(data["series"], spec)
    canvas = Canvas(spec, len(parts), 2.3)
    for stack, part in zip(canvas.stacks([0.95, 0.95]), parts, strict=True):
        for axes, column in zip(stack, _SERIES, strict=True):
            for line in selection.split(part, ["series"]):
                name, step = first(line)["series"], max(1, len(line) // 6)
                spacing = (names.index(name) % step, step)
                axes.plot(
                    line["seconds"], line[column], lw=0.8, markevery=spacing, **marks(name, 3.4)
                )
            number_axis(axes, "y")
        stack[0].set(ylim=(-4, 106), yticks=[0, 50, 100], xlim=(0, None))
        number_axis(stack[0], "x")
        row = first(part)
        title = f"{selection.panel_title(row, spec)}, node {row['node']}"
        canvas.name(stack[0], title, "", _SERIES["cpu_pct"], inset=0.7)
        canvas.name(stack[1], "", "Time since launch (s)", _SERIES["memory_mib"], inset=0.7)
    canvas.figure.align_ylabels()
    note = (
        "The whole node, without its page cache. n = 1 run per line, the first of the first block: "
        "descriptive, with no interval."
    )
    return canvas.finish(data, [note, cut], runtime_legend(names, spec))


def runs(results: Results, spec: FigureSpec) -> Drawing:
    rows = selection.sweep_ends(selection.with_values(selection.chosen_rows(results, spec)), spec)
    times = selection.some(results.runs, "imported logs do not tell when they ran")
    key = ["record", "side", "round"]
    readings = selection.readings_of(results, rows).merge(times[[*key, "started"]], on=key)
    parts, cut = selection.first_panels(selection.split(readings, selection.PANEL_KEY), 12)
    parts = [p.sort_values("started").assign(order=np.arange(len(p)) + 1) for p in parts]
    canvas = Canvas(spec, len(parts), 3.2)
    for axes, part in zip(canvas.panels([1.3] * len(parts)), parts, strict=True):
        for series in selection.split(part, ["series"]):
            name = first(series)["series"]
            look = marks(name, 2.2 if name == "native" else 3.2)
            axes.plot(series["order"], series["value"], linestyle="none", **look)
            if name == "native":
                axes.axhline(series["value"].median(), c=style.MUTED, lw=0.5, ls="--", zorder=1)
        number_axis(axes, "y", list(part["value"]), spec)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        row = first(part)
        label = wrapped(spec.ylabel or selection.value_label(row, spec), 1.3)
        canvas.name(axes, selection.panel_title(row, spec), "Run, in time order", label, inset=0.8)
    canvas.figure.align_ylabels()
    data = pd.concat(parts)
    names = selection.series_in(["native", *rows["runtime"]], spec)
    notes = [
        "Points: single runs; no interval is drawn. Dashed: native median.",
        "The control is native again, so its spread is noise." if "control" in names else "",
        selection.count_note(rows),
        cut,
    ]
    return canvas.finish(data, notes, runtime_legend(names, spec))
