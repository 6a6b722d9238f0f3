"""The measurements and comparisons tables of chosen records."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tare.parse.case_rows import case_rows
from tare.parse.frames import frames
from tare.store.progress import ComparisonProgress
from tare.study.plan import Comparison


@dataclass(frozen=True)
class ComparisonRecords:
    comparison: Comparison
    paths: Sequence[Path]
    n_failed: int = 0
    flags: Sequence[str] = ()
    note: str = ""


def tables_of(records: Sequence[ComparisonRecords]) -> dict[str, pd.DataFrame]:
    chosen = (
        ComparisonProgress(g.comparison, [b for b in g.comparison.blocks if b.record in g.paths])
        for g in records
    )
    rows = case_rows(chosen, {})
    for row, given in zip(rows["comparisons"], records, strict=True):
        flags = sorted(filter(None, {*row["flags"].split(","), *given.flags}))
        row.update(n_failed=given.n_failed, flags=",".join(flags), note=given.note or row["note"])
    return frames(rows)


def paired_tables(records: Sequence[ComparisonRecords]) -> tuple[pd.DataFrame, pd.DataFrame]:
    tables = tables_of(records)
    return tables["measurements"], tables["comparisons"]
