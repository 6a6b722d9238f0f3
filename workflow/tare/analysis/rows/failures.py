"""What the evidence of failed blocks means for a verdict. A retry undoes no failure."""

import json
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tare.analysis.rows.rows import Row
from tare.base.errors import BlockLost
from tare.ingest.log_units import convert
from tare.records.shapes import Paired

# Evidence without the key `failure` tells of a lost block only in words.
_LOST = ("it was cancelled", "one of its nodes failed")
# Found after both runs of a round, or between them, so the last run does not tell the side.
_OF_THE_RUNTIME = ("under the runtime", "a side cannot stay up", "a side ended between its rounds")

_READ_ROLES = ("timed", "check")

Evidence = Mapping[str, Any]


def read_evidence(file: Path) -> Evidence:
    """A file that cannot be read may be of any failure, so it counts as a killed job's."""
    try:
        content = json.loads(file.read_bytes())
    except (OSError, ValueError):
        content = None
    return content if isinstance(content, dict) else {"allocation": {"pid": 0}}


def is_failed_launch(evidence: Evidence, native_ns: float) -> bool:
    """Not if the block was lost, never began, was refused, or failed on native's side.

    Nor if it timed out before `native_ns`, the time of a native run: that limit was too short.
    """
    last = (evidence.get("runs") or [{}])[-1]
    if last.get("exit_code", 0) is None and last.get("wall_ns", math.inf) < native_ns:
        return False
    cause = str(evidence.get("cause", ""))
    if any(words in cause for words in _OF_THE_RUNTIME):
        return True
    if last:
        # A refusal after a good witness, such as that of a changed site, is no failure to run.
        has_failed = last.get("exit_code") != 0 or last.get("role") in _READ_ROLES
        return bool(last.get("side") == "runtime" and has_failed)
    was_running = "pid" in evidence.get("allocation", {})
    if "failure" in evidence:
        return was_running and evidence["failure"] != BlockLost.__name__
    return was_running and not any(words in cause for words in _LOST)


def _timed_out_run(evidence: Evidence) -> Mapping[str, Any] | None:
    run = (evidence.get("runs") or [{}])[-1]
    return run if run.get("role") == "timed" and run.get("exit_code", 0) is None else None


def _at_limit(readings: Sequence[Row], usual_ns: float, limit_ns: int) -> float | None:
    """The value of a run that took so much longer than those of these readings."""
    first, value = readings[0], statistics.fmean(row["value"] for row in readings)
    if first["scale"] == "ratio":
        return float(value * (limit_ns / usual_ns) ** (1 if first["better"] == "lower" else -1))
    longer, unit = convert(limit_ns - usual_ns, "ns", first["unit"])
    return value + longer if unit == first["unit"] else None


def timed_out_rows(
    evidence: Evidence, blocks: Mapping[int, tuple[Paired, Sequence[Row]]]
) -> Iterator[Row]:
    """A run that timed out, as a further round of its block, or of another while that is missing.

    `blocks` has each record with its readings, by number.
    """
    if not blocks or not (run := _timed_out_run(evidence)):
        return
    stored, readings = blocks.get(evidence.get("spec", {}).get("block"), blocks[min(blocks)])
    side = run["side"]
    usual_ns = statistics.fmean(r["wall_ns"] for r in stored.timed_runs if r["side"] == side)
    if not 0 < usual_ns < run["wall_ns"]:
        # The limit was too short for any run.
        return
    points: dict[tuple[str, str], list[Row]] = {}
    for row in readings:
        if row["primary"] and row["side"] == side and row["scale"] != "descriptive":
            points.setdefault((row["metric"], row["point"]), []).append(row)
    for alike in points.values():
        if (value := _at_limit(alike, usual_ns, run["wall_ns"])) is not None:
            flags = ",".join(filter(None, (alike[0]["flags"], "timed-out")))
            yield alike[0] | {"value": value, "round": 0, "flags": flags}
