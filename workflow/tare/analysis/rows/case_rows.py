"""The rows that paired records give. Imports no pandas, since every case has a job of its own."""

import json
from collections.abc import Iterable, Mapping, Sequence

from tare.analysis.rows.circumstances import provenance_row, run_rows, usage_rows
from tare.analysis.rows.comparison import parse_comparison
from tare.analysis.rows.differences import difference_rows, time_rows
from tare.analysis.rows.failures import read_evidence
from tare.analysis.rows.imported import imported_rows
from tare.analysis.rows.rows import Row, Rows, damage_note, no_rows
from tare.base.errors import TareError
from tare.records.evidence import failure_in
from tare.records.origin import MIXED_SITE
from tare.records.progress import ComparisonProgress
from tare.records.record import read_paired
from tare.records.shapes import Paired
from tare.study.plan import Comparison

__all__ = ["SETUP_COLUMNS", "case_rows", "imported_rows"]

# Of a comparison's first block.
SETUP_COLUMNS = ["cpu", "kernel", "privilege", "runtime_version", "image_digest"]

# Each flag with its words for the row's note, if it has any.
_Doubts = dict[str, str]


def _key(comparison: Comparison) -> Row:
    return {
        "site": comparison.site.label,
        "benchmark": comparison.case.benchmark_name,
        "case": comparison.case.name,
        "runtime": comparison.runtime.name,
    }


def _doubts_from_progress(each: ComparisonProgress, broken: TareError | None) -> _Doubts:
    doubts = {}
    if each.missing and broken:
        doubts["unavailable"] = broken.cause
    if each.damaged:
        doubts["damaged-record"] = damage_note(each.damaged.values())
    if each.foreign:
        doubts[MIXED_SITE] = ""
    return doubts


def add_circumstances(rows: Rows, key: Row, records: Sequence[Paired]) -> None:
    rows["differences"] += (key | row for row in difference_rows(records))
    rows["time_spent"] += (key | row for row in time_rows(records))
    for stored in records:
        block = key | {"block": str(stored.block), "record": stored.id}
        rows["provenance"].append(block | provenance_row(stored))
        rows["runs"] += (block | row for row in run_rows(stored))
        if stored is records[0]:
            rows["usage"] += (block | row for row in usage_rows(stored))


def _add_comparison(rows: Rows, each: ComparisonProgress, broken: TareError | None) -> None:
    comparison, case, key = each.comparison, each.comparison.case, _key(each.comparison)
    records = [read_paired(block.record) for block in each.done]
    failures = [read_evidence(file) for files in each.evidence.values() for file in files]
    parsed = parse_comparison(case, records, failures, comparison.is_auto)
    doubts, failure = _doubts_from_progress(each, broken) | parsed.doubts, ""
    if each.failed and not broken:
        failure = failure_in(each.evidence[each.failed[-1]][-1]).cause
    add_circumstances(rows, key, records)
    rows["measurements"] += (key | row for row in parsed.measurements)
    setup = provenance_row(parsed.used[0]) if parsed.used else {}
    workload = {name: value for name, value in vars(case.workload).items() if name != "parameters"}
    places = {"storage": case.storage, "cache": case.cache, "image_on": case.image_on or "node"}
    rows["comparisons"].append(
        {
            **key,
            **parsed.columns,
            "n_planned": comparison.n_blocks,
            "n_failed": len(each.failed) + len(each.damaged),
            "flags": ",".join(sorted(doubts)),
            "note": "; ".join(filter(None, dict.fromkeys((failure, *doubts.values())))),
            "parameters": json.dumps({**case.workload.parameters, **workload, **places}),
            **{name: setup.get(name, "") for name in SETUP_COLUMNS},
        }
    )


def case_rows(progress: Iterable[ComparisonProgress], broken: Mapping[str, TareError]) -> Rows:
    """`broken` has the runtimes that do not work, by name."""
    rows = no_rows()
    for each in progress:
        _add_comparison(rows, each, broken.get(each.comparison.runtime.name))
    return rows
