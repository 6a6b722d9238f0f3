"""Adds up the reports of one fio a rank."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import replace

from tare.benchmarks.parsing import ParsedRun, Reading

# Rates add up only if the ranks ran at the same time.
_LARGEST_SKEW = 0.1


def _combined(readings: Sequence[Reading]) -> Reading:
    metric, values = readings[0].metric, [reading.value for reading in readings]
    if metric.better == "higher":
        value = sum(values)
    else:
        value = max(values) if metric.name.endswith("p99") else statistics.fmean(values)
    return replace(readings[0], value=value, text="")


def _ran_apart(reports: Sequence[str]) -> bool:
    starts, lengths = (
        [int(ms) for report in reports for ms in re.findall(rf'"{key}" : (\d+)', report)]
        for key in ("job_start", "job_runtime")
    )
    return bool(starts and lengths) and max(starts) - min(starts) > _LARGEST_SKEW * min(lengths)


def combine_ranks(ranks: Sequence[ParsedRun], reports: Sequence[str]) -> ParsedRun:
    if failed := next((rank for rank in ranks if rank.error), None):
        return failed
    by_name: dict[str, list[Reading]] = {}
    for reading in (reading for rank in ranks for reading in rank.readings):
        by_name.setdefault(reading.metric.name, []).append(reading)
    return replace(
        ranks[0],
        readings=[_combined(each) for each in by_name.values() if len(each) == len(ranks)],
        settings={**ranks[0].settings, "ranks": str(len(ranks))},
        flags=("ranks-apart",) if _ran_apart(reports) else (),
    )
