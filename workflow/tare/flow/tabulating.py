"""The job that turns a plan's records into the tables that the analysis starts from."""

from pathlib import Path

import pandas as pd

from tare.analysis.tables import write_table
from tare.files import replace_text
from tare.parse.history import history
from tare.parse.imported import imported_tables
from tare.parse.measurements import ComparisonRecords, paired_tables
from tare.store.evidence import failure_in
from tare.store.progress import ComparisonProgress, Progress
from tare.study.load import IMPORTED


def _records_of(each: ComparisonProgress, progress: Progress) -> ComparisonRecords:
    flags, note = [], ""
    if each.missing and (broken := progress.broken.get(each.comparison.runtime.name)):
        flags, note = ["unavailable"], broken.cause
    elif each.failed:
        note = failure_in(each.evidence[each.failed[-1]][-1]).cause
    retried = (file for block in each.done for file in each.evidence.get(block, ()))
    if any("timed out" in failure_in(file).cause for file in retried):
        flags.append("retried-timeouts")
    paths = [block.record for block in each.done]
    return ComparisonRecords(each.comparison, paths, len(each.failed), flags, note)


def records_of(progress: Progress) -> list[ComparisonRecords]:
    return [_records_of(each, progress) for each in progress]


def tables_of(progress: Progress) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Measurements and comparisons."""
    if progress.plan.study == IMPORTED:
        return imported_tables(progress.imported_records(), progress.plan.margin)
    return paired_tables(records_of(progress))


def tabulate(
    progress: Progress, measurements: Path, comparisons: Path, stamp: Path, *others: Path
) -> None:
    """Each of `others` is named after one table of a `History`."""
    digest = progress.digest()
    for table, path in zip(tables_of(progress), (measurements, comparisons), strict=True):
        write_table(table, path)
    past = history(records_of(progress))
    for path in others:
        write_table(getattr(past, path.stem), path)
    replace_text(stamp, digest)
