"""The rows that paired records give. Imports no pandas, since every case has a job of its own."""

import json
from collections.abc import Iterable, Mapping, Sequence

from tare.errors import TareError
from tare.parse.circumstances import provenance_row, run_rows, usage_rows
from tare.parse.imported import imported_rows
from tare.parse.readings import readings_of
from tare.parse.rows import Row, Rows, damage_note, no_rows
from tare.parse.stages import is_topped_up, pilot_blocks
from tare.store.evidence import failure_in, timed_out
from tare.store.origin import MIXED_SITE
from tare.store.progress import ComparisonProgress, is_stall_prone
from tare.store.record import read_paired
from tare.store.shapes import Paired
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
    if any(timed_out(file) for block in each.done for file in each.evidence.get(block, ())):
        doubts["retried-timeouts"] = ""
    return doubts


def _add_circumstances(rows: Rows, key: Row, records: Sequence[Paired]) -> None:
    for stored in records:
        block = key | {"block": str(stored.block), "record": stored.id}
        rows["provenance"].append(block | provenance_row(stored))
        rows["runs"] += (block | row for row in run_rows(stored))
        if stored is records[0]:
            rows["usage"] += (block | row for row in usage_rows(stored))


def _add_measurements(
    rows: Rows, comparison: Comparison, records: Sequence[Paired], doubts: _Doubts
) -> list[Paired]:
    """Returns the records that gave rows."""
    key, used = _key(comparison), []
    pilot = pilot_blocks(records) or comparison.design.get("pilot", ())
    for stored in records:
        readings = readings_of(comparison.case, stored, pilot)
        if readings.error:
            doubts.setdefault("unreadable-record", f"record {stored.id}: {readings.error}")
            continue
        used.append(stored)
        rows["measurements"] += (key | row for row in readings.rows)
        for flag, words in readings.differences.items():
            doubts.setdefault(flag, words)
    if any(stored.software.inputs != used[0].software.inputs for stored in used):
        doubts["different-inputs"] = ""
    return used


def _add_comparison(rows: Rows, each: ComparisonProgress, broken: TareError | None) -> None:
    comparison, case = each.comparison, each.comparison.case
    records = [read_paired(block.record) for block in each.done]
    doubts, failure = _doubts_from_progress(each, broken), ""
    if each.failed and not broken:
        failure = failure_in(each.evidence[each.failed[-1]][-1]).cause
    # Under `blocks: auto`, growing from look to look is the design.
    is_auto = comparison.is_auto
    if not is_auto and is_topped_up(records):
        doubts["topped-up"] = ""
    _add_circumstances(rows, _key(comparison), records)
    used = _add_measurements(rows, comparison, records, doubts)
    setup = provenance_row(used[0]) if used else {}
    workload = {name: value for name, value in vars(case.workload).items() if name != "parameters"}
    places = {"storage": case.storage, "cache": case.cache, "image_on": case.image_on or "node"}
    rows["comparisons"].append(
        {
            **_key(comparison),
            "n_planned": comparison.n_blocks,
            "n_failed": len(each.failed) + len(each.damaged),
            "flags": ",".join(sorted(doubts)),
            "note": "; ".join(filter(None, (failure, *doubts.values()))),
            "parameters": json.dumps({**case.workload.parameters, **workload, **places}),
            **{name: setup.get(name, "") for name in SETUP_COLUMNS},
            "auto": is_auto,
            "stall_prone": is_stall_prone(comparison),
        }
    )


def case_rows(progress: Iterable[ComparisonProgress], broken: Mapping[str, TareError]) -> Rows:
    """`broken` has the runtimes that do not work, by name."""
    rows = no_rows()
    for each in progress:
        _add_comparison(rows, each, broken.get(each.comparison.runtime.name))
    return rows
