"""One comparison's readings and its row of comparisons.tsv, from its records and its failures."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from tare.analysis.rows.failures import Evidence, is_failed_launch, timed_out_rows
from tare.analysis.rows.readings import IDLE_SIDE_BUSY, has_work_time, readings_of
from tare.analysis.rows.rows import Row
from tare.analysis.rows.turns import pairing_columns, scale_to_whole_runs
from tare.base.looks import MIN_BLOCKS
from tare.records.shapes import Paired
from tare.study.case import Case

# In records of sides that stayed up between rounds, the waiting side may have used so much of the
# margin in CPU time. An idle Podman polls with up to 0.3% of a core.
_IDLE_SHARE_OF_MARGIN = 0.25
# In a block of a few milliseconds, one or two of those polls would exceed any share.
_POLL_NS = 2_000_000


@dataclass
class Parsed:
    measurements: list[Row] = field(default_factory=list)
    # Its columns of comparisons.tsv.
    columns: Row = field(default_factory=dict)
    # Each flag with its words for the row's note, if it has any.
    doubts: dict[str, str] = field(default_factory=dict)
    # The records that gave readings.
    used: list[Paired] = field(default_factory=list)


def _size_before_top_up(records: Sequence[Paired]) -> int:
    """The first size at which a verdict could be seen, if a block lies beyond it. Else 0."""
    # The first release did not store a size, and measured every block up to it.
    unstated = max((each.block for each in records if not each.design.n_planned), default=0)
    in_order = sorted(records, key=lambda stored: stored.started)
    sizes = (each.design.n_planned or unstated for each in in_order[MIN_BLOCKS - 1 :])
    highest = max((each.block for each in records), default=0)
    return next((size for size in sizes if size < highest), 0)


def _is_idle_side_busy(records: Sequence[Paired], margin: float) -> bool:
    """Over all blocks, since it is their total that the waiting side's work would shift."""
    excess = dict.fromkeys(("native", "runtime"), -float(_POLL_NS * len(records)))
    for run in (run for stored in records for run in stored.timed_runs):
        if isinstance(used := run.get("idle_side_cpu_ns"), int):
            excess[run["side"]] += used - _IDLE_SHARE_OF_MARGIN * margin / 100 * run["wall_ns"]
    return max(excess.values()) > 0


def parse_comparison(
    case: Case, records: Sequence[Paired], failures: Sequence[Evidence], is_auto: bool
) -> Parsed:
    parsed, blocks, checks = Parsed(), {}, []
    with_work_time = all(map(has_work_time, records))
    for stored in records:
        readings = readings_of(case, stored, with_work_time)
        if readings.error:
            parsed.doubts.setdefault("unreadable-record", f"record {stored.id}: {readings.error}")
            continue
        parsed.used.append(stored)
        parsed.measurements += readings.rows
        checks += readings.checks
        blocks[stored.block] = stored, readings.rows
        for flag, words in readings.differences.items():
            parsed.doubts.setdefault(flag, words)
    scale_to_whole_runs(parsed.measurements, checks)
    parsed.measurements += (row for each in failures for row in timed_out_rows(each, blocks))
    used = parsed.used
    native = [run["wall_ns"] for each in used for run in each.timed_runs if run["side"] == "native"]
    failed = [each for each in failures if is_failed_launch(each, min(native, default=0))]
    if failed:
        parsed.doubts["failed-runs"] = str(failed[-1].get("cause", ""))
    if any(stored.software.inputs != used[0].software.inputs for stored in used):
        parsed.doubts["different-inputs"] = ""
    if _is_idle_side_busy(used, case.margin):
        parsed.doubts[IDLE_SIDE_BUSY] = ""
    stopped_at = max((each.design.n_planned for each in records if each.design.auto), default=0)
    # Under `blocks: auto`, growing from look to look is the design.
    first = 0 if is_auto else _size_before_top_up(records)
    if first and stopped_at:
        first = stopped_at if stopped_at < max(each.block for each in records) else 0
    parsed.columns = {
        "auto": is_auto or stopped_at > 0,
        "n_first": first,
        "n_failed_launches": len(failed),
        # The median leaves out the staging in a node's first block.
        "block_seconds": statistics.median(each.node_seconds for each in used) if used else None,
        **pairing_columns(used, case.margin),
    }
    if "turns-not-valid" in {flag for stored in used for flag in stored.flags}:
        parsed.doubts["turns-not-valid"] = parsed.columns["pairing_reason"]
    return parsed
