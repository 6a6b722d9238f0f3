"""The job that turns a plan's records into the tables that the analysis starts from."""

from pathlib import Path

from tare.analysis.imported import imported_tables
from tare.analysis.measurements import ComparisonRecords, paired_tables
from tare.analysis.tables import write_table
from tare.files import replace_text
from tare.flow.progress import ComparisonProgress, Progress
from tare.measure.evidence import failure_in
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


def tabulate(progress: Progress, measurements: Path, comparisons: Path, stamp: Path) -> None:
    digest = progress.digest()
    if progress.plan.study == IMPORTED:
        tables = imported_tables(progress.imported_records(), progress.plan.margin)
    else:
        tables = paired_tables([_records_of(each, progress) for each in progress])
    write_table(tables[0], measurements)
    write_table(tables[1], comparisons)
    replace_text(stamp, digest)
