"""Tare's public Python API, for notebooks and scripts. See docs/paper.md."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from tare import layout
from tare.analysis.results import Results, block_means, read_named
from tare.base.errors import TareError, nearest_choice
from tare.base.figure_spec import KINDS, ONE_COLUMN_INCHES, TWO_COLUMN_INCHES, FigureSpec
from tare.present import figures, selection, style
from tare.present.findings import findings
from tare.present.history import history_for
from tare.present.style import look, save
from tare.present.workloads import means_by_work
from tare.study.arms import is_arm
from tare.study.document import Document
from tare.study.figures import Figures, read_figure
from tare.study.load import IMPORTED, load_plan
from tare.study.plan import Plan

__all__ = [
    "ONE_COLUMN_INCHES",
    "TWO_COLUMN_INCHES",
    "Study",
    "TareError",
    "figure_style",
    "load",
    "look",
    "save",
]


@contextlib.contextmanager
def figure_style() -> Iterator[None]:
    """Tare's fonts and lines for a figure of your own, in which `$...$` is a formula."""
    with style.figure_style(), matplotlib.rc_context({"text.parse_math": True}):
        yield


def _allow_formulas_in_ticks(figure: Figure) -> None:
    """A logarithmic axis writes its ticks as formulas. Ticks that hold a user's `$` stay text."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if not any("$" in label.get_text() for label in axis.get_ticklabels()):
            for tick in (*axis.majorTicks, *axis.minorTicks):
                tick.label1.set_parse_math(True)
            axis.get_offset_text().set_parse_math(True)


@dataclass(frozen=True, repr=False)
class Study(Results):
    """The tables of results/STUDY/tables as data frames, each under its file's name."""

    folder: Path = Path()

    def blocks(self) -> pd.DataFrame:
        """One value for each side of each block: the observations behind the intervals."""
        return block_means(self.measurements)

    def summary(self) -> pd.DataFrame:
        """Each runtime's geometric mean overhead over the cases of each kind of `work`."""
        return means_by_work(self, selection.chosen_rows(self, FigureSpec("summary")))

    def contrasts(self) -> pd.DataFrame:
        """Each runtime against each other: the table contrasts.tsv."""
        return read_named(self.folder / "tables", "contrasts")

    def findings(self) -> str:
        """The text that the workflow prints at its end."""
        return findings(self.folder / "tables/overhead.tsv")

    @cached_property
    def _plan(self) -> Plan | None:
        """From the study's file as it is now, for the site that the tables are of."""
        study, site = self.folder.name, next(iter(self.overhead["site"]), "local")
        with contextlib.chdir(self.folder.parents[1]):
            if study != IMPORTED and not any(layout.STUDIES.glob(f"{study}.y*ml")):
                return None
            stored = layout.SITES / site / "site.yaml"
            as_measured = {"site_file": str(stored)} if stored.is_file() else {}
            return load_plan({"study": study, "site": site, "measure": False, **as_measured})

    def _results_for(self, name: str, spec: FigureSpec) -> Results:
        if spec.kind == "history":
            table = read_named(self.folder / "tables", "history")
            return Results(history_for(table, spec), self.measurements)
        if spec.kind == "sites" and name:
            return Results(read_named(self.folder / "figures", name), self.measurements)
        comparisons = self._plan.comparisons if self._plan and name and not spec.runtimes else ()
        arms = [(each.case.name, each.runtime.name) for each in comparisons if is_arm(each)]
        is_shown = ~self.overhead.set_index(["case", "runtime"]).index.isin(arms)
        return Results(self.overhead[is_shown], self.measurements, self.runs, self.usage)

    def figure(self, name: str = "", save_as: Path | str | None = None, **settings: Any) -> Figure:
        """`name` is one of the study's figures, or else a kind, and `settings` are a figure's keys.

        `save_as` is a path without its ending.
        """
        known: Figures = self._plan.figures if self._plan else Figures()
        if name and name not in known.named and name.lower() not in KINDS:
            choices = nearest_choice(name, {*known.named, *KINDS})
            raise TareError(f"'{name}' is neither a figure of the study nor a kind.", choices)
        base = known.named.get(name) or FigureSpec(name, labels=known.labels)
        spec = read_figure(Document("figure()"), (), {"kind": base.kind, **settings}, base)
        results = self._results_for(name if name in known.named else "", spec)
        if save_as is not None:
            figure = figures.write_figure(results, spec, Path(save_as))
        else:
            with style.figure_style():
                figure = figures.draw(results, spec).figure
        _allow_formulas_in_ticks(figure)
        return figure


def load(study: str = "demo", project: Path | str = ".") -> Study:
    """`project` is the workflow's folder, or any folder inside it."""
    start = Path(project).resolve()
    for root in (start, *start.parents):
        if ((folder := root / layout.RESULTS / study) / "tables").is_dir():
            return Study(**vars(Results.read(folder / "tables")), folder=folder)
    raise TareError(
        f"there is no {layout.RESULTS / study}/tables in {start} or above it.",
        f"make it with `snakemake --config study={study}`.",
    )
