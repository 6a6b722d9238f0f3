"""The tables of one figure. A row does not depend on the other cases, so a subset will do."""

from contextlib import suppress
from typing import cast

import pandas as pd

from tare import layout
from tare.analysis.intervals import Interval
from tare.analysis.overhead import overhead_table
from tare.analysis.results import Results, read_named
from tare.errors import TareError
from tare.figure_spec import FigureSpec
from tare.flow import targets
from tare.flow.tabulating import records_of, tables_of
from tare.parse.history import history
from tare.store.progress import Progress
from tare.study.load import IMPORTED


def _stored(progress: Progress, names: list[str]) -> list[pd.DataFrame] | None:
    """The figure's rows of the study's tables, if those are current: parsing takes longer."""
    plan = progress.plan
    folder = layout.RESULTS / plan.study / "tables"
    sources = (file for each in targets.READING_SOURCES for file in layout.PACKAGE.glob(each))
    edited = max(file.stat().st_mtime for file in sources)
    # Another job may be making the tables at this moment.
    with suppress(OSError, TareError):
        stamp = folder / ".sources"
        if stamp.stat().st_mtime < edited or stamp.read_text() != Progress(plan).digest():
            return None
        tables = [read_named(folder, name) for name in names]
        if plan.study == IMPORTED:
            return tables
        own = [(each.comparison.case.name, each.comparison.runtime.name) for each in progress]
        return [t[t.set_index(["case", "runtime"]).index.isin(own)] for t in tables]
    return None


def results_for(spec: FigureSpec, progress: Progress) -> Results:
    over_time = [spec.kind] if spec.kind in ("runs", "usage") else []
    tables = _stored(progress, ["measurements", "comparisons", *over_time])
    if tables is None:
        past = (getattr(history(records_of(progress)), name) for name in over_time)
        tables = [*tables_of(progress), *past]
    sites = [tables[:2], *map(tables_of, targets.other_sites(progress.plan, spec))]
    measurements, comparisons = (
        pd.concat(each, ignore_index=True) for each in zip(*sites, strict=True)
    )
    overhead = overhead_table(measurements, comparisons, cast(Interval, progress.plan.interval))
    return Results(overhead, measurements, **dict(zip(over_time, tables[2:], strict=True)))
