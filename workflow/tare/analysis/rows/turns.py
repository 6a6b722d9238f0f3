"""Readings from pairs in turns, as the program would have given them alone."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

from tare.analysis.rows.rows import Row
from tare.benchmarks.command import START_TIME, WALL_TIME, WORK_TIME
from tare.measure.pair_checks import allowance
from tare.records.pairs import joined, pairs_of
from tare.records.shapes import Paired
from tare.study.case import TURNS, WHOLE


def _native_means(rows: Sequence[Row], pairing: str) -> dict[tuple[str, str], float]:
    values = defaultdict(list)
    for row in rows:
        if (row["side"], row["pairing"]) == ("native", pairing) and row["value"] > 0:
            values[row["metric"], row["point"], row["better"] == "higher"].append(row["value"])
    return {
        (metric, point): (statistics.harmonic_mean if is_rate else statistics.fmean)(found)
        for (metric, point, is_rate), found in values.items()
    }


def _place(row: Row) -> tuple[str, ...]:
    return row["block"], row["side"], row["metric"], row["point"]


def scale_to_whole_runs(rows: Sequence[Row], checks: Sequence[Row]) -> None:
    """In turns a program refills its caches, and its own clock runs on while it is stopped.

    Each metric gets one factor for both sides, so that native's mean is that of its whole runs.
    """
    alone, in_turns = _native_means([*rows, *checks], WHOLE), _native_means(rows, TURNS)
    factors = {key: alone[key] / in_turns[key] for key in in_turns.keys() & alone.keys()}
    change, whole = {}, defaultdict(list)
    for check in checks:
        whole[_place(check)].append(check["value"])
    for row in (row for row in rows if row["pairing"] == TURNS):
        run, metric = (row["block"], row["round"], row["side"]), row["metric"]
        scaled = row["value"] * factors.get((metric, row["point"]), 1)
        if whole[_place(row)]:
            row["whole_value"] = whole[_place(row)].pop(0)
        # The start is measured whole, and stays as it is.
        if metric == WORK_TIME:
            change[run] = scaled - row["value"]
        if metric == WALL_TIME and run in change:
            row["value"] += change[run]
        elif metric != START_TIME:
            row["value"] = scaled


def pairing_columns(records: Sequence[Paired], margin: float) -> Row:
    """Of comparisons.tsv. `pairing` is what the next pair would get."""
    seen = joined([pairs_of(stored) for stored in records])
    timed = [pair for pair in seen.pairs if pair.role == "timed" and pair.turn_ns]
    earlier = f", after {len(timed)} pair(s) in turns" if timed and seen.reason else ""
    return {
        "pairing": TURNS if timed and not seen.reason else WHOLE if records else "",
        "pairing_reason": seen.reason + earlier,
        **asdict(allowance(seen.pairs, margin)),
    }
