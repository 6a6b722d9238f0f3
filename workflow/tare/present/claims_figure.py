"""The published figure of each claim beside ours."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, SymmetricalLogLocator

from tare.base.figure_spec import FigureSpec
from tare.claims.outcomes import FAILS, HOLDS, NOT_TESTABLE, UNDECIDED
from tare.present import phrases, style
from tare.present.canvas import Canvas, Drawing

_COLOURS = {HOLDS: "#009e73", FAILS: "#d55e00", UNDECIDED: "#0072b2", NOT_TESTABLE: style.MUTED}
_MARKERS = {HOLDS: "o", FAILS: "X", UNDECIDED: "s", NOT_TESTABLE: "v"}
_ROW_INCHES = 0.24
# The paper's figure is this far above the middle of its row, and ours as far below.
_OFFSET = 0.17
# An axis that reaches past the second of these is linear only up to the first.
_LINEAR_UP_TO, _LINEAR_AT_MOST = 10, 60
_NOTE = (
    "Positive is worse. Of a claim's tests, the least favourable has a large mark and its interval "
    "(95% or wider; none under five blocks), and the others have small marks."
)


def _draw_part(axes: Axes, place: int, tests: pd.DataFrame) -> None:
    first = tests.iloc[0]
    paper = first[["paper_low", "paper_high"]].to_numpy(float)
    axes.plot(paper, [place - _OFFSET] * 2, color="black", marker="D", markersize=3, linewidth=1)
    for index, test in enumerate(tests.to_dict("records")):
        colour, marker = _COLOURS[test["outcome"]], _MARKERS[test["outcome"]]
        size = 1.6 if index else 4
        axes.plot(test["estimate"], place + _OFFSET, color=colour, marker=marker, markersize=size)
        if not index:
            axes.plot([test["low"], test["high"]], [place + _OFFSET] * 2, color=colour, linewidth=1)


def _draw_panel(axes: Axes, tests: pd.DataFrame, outcomes: dict[str, str]) -> None:
    parts = [part for _, part in tests.groupby(["id", "part"], sort=False)]
    for place, part in enumerate(parts):
        _draw_part(axes, place, part)
    firsts = [part.iloc[0] for part in parts]
    names = [f"{first['id']}: {first['subject']}" for first in firsts]
    axes.set_yticks(range(len(parts)), [phrases.shortened(name, 56) for name in names])
    axes.set_ylim(len(parts) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y")
    axes.axvline(0, color=style.MUTED, linewidth=0.6)
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(parts)), [outcomes[first["id"]] for first in firsts])
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)
    if max(map(abs, axes.get_xlim())) > _LINEAR_AT_MOST:
        axes.set_xscale("symlog", linthresh=_LINEAR_UP_TO)
        axes.xaxis.set_major_locator(SymmetricalLogLocator(linthresh=_LINEAR_UP_TO, base=10))
        axes.autoscale(axis="x")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(7))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:zg}"))


def claims_figure(claims: pd.DataFrame, tests: pd.DataFrame) -> Drawing:
    """One panel for each unit. Call inside `style.figure_style()`."""
    panels = [panel for _, panel in tests.groupby("unit", sort=False)]
    canvas = Canvas(FigureSpec("claims", columns=1), len(panels), 3.0)
    counts = [len(panel[["id", "part"]].drop_duplicates()) for panel in panels]
    outcomes = dict(zip(claims["id"], claims["outcome"], strict=True))
    for axes, panel in zip(canvas.panels([_ROW_INCHES * n for n in counts]), panels, strict=True):
        _draw_panel(axes, panel, outcomes)
        unit = panel["unit"].iloc[0]
        label = "Overhead (%)" if unit == "%" else f"Difference ({unit})" if unit else "No result"
        canvas.name(axes, x=label)
    legend = [Line2D([], [], color="black", marker="D", markersize=3, label="published")] + [
        Line2D([], [], color=colour, marker=_MARKERS[name], markersize=4, label=f"here: {name}")
        for name, colour in _COLOURS.items()
        if name in set(tests.loc[tests["n"] > 0, "outcome"])
    ]
    return canvas.finish(tests, [_NOTE], legend)
