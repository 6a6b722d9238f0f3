"""The measurements and comparisons tables of imported job logs."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from tare.analysis.tables import COMPARISON_COLUMNS, typed
from tare.benchmarks.parsers import load_parser
from tare.columns import MEASUREMENT_COLUMNS
from tare.ingest.log_cases import Case, Comparison, compare_logs
from tare.ingest.log_records import BASELINE, read_job_logs
from tare.ingest.log_units import convert

_Row = dict[str, object]


def _key(comparison: Comparison) -> _Row:
    case = comparison.case
    return {
        "site": case.site,
        "benchmark": case.benchmark,
        "case": case.name,
        "runtime": comparison.runtime,
    }


def _differs_only_in_job_name(case: Case) -> bool:
    """People name fio's one job after the runtime, which must not keep the results apart."""
    points = [{reading.point for reading in run.parsed.readings} for run in case.runs]
    names = set().union(*points)
    return (
        len(names) > 1
        and all(len(each) <= 1 for each in points)
        and all(name.startswith("job=") for name in names)
    )


def _measurements(comparison: Comparison, margin_pct: float) -> Iterator[_Row]:
    case = comparison.case
    readings = [reading for run in case.runs for reading in run.parsed.readings]
    primary = load_parser(case.benchmark).primary_keys(readings)
    units = {reading.metric.name: reading.unit for reading in reversed(readings)}
    # What one version of a program cannot give as a ratio is a ratio for none.
    described = {r.metric.name for r in readings if r.metric.scale == "descriptive"}
    without_points = _differs_only_in_job_name(case)
    rounds: Counter[str] = Counter()
    for runtime in dict.fromkeys((BASELINE, comparison.runtime)):
        for run in case.good(runtime):
            rounds[run.record] += 1
            flags = ["unpaired", *run.parsed.flags]
            for reading in run.parsed.readings:
                metric = reading.metric
                scale = "descriptive" if metric.name in described else metric.scale
                value, unit = convert(reading.value, reading.unit, units[metric.name])
                yield _key(comparison) | {
                    "block": run.record,
                    "side": "native" if runtime == BASELINE else "runtime",
                    "round": rounds[run.record],
                    "metric": metric.name,
                    "point": "" if without_points else reading.point,
                    "unit": unit,
                    "value": value,
                    "better": metric.better,
                    "scale": scale,
                    "margin": {"ratio": margin_pct, "difference": metric.margin}.get(scale),
                    "primary": (metric.name, reading.point) in primary,
                    "paired": False,
                    "flags": ",".join(flags),
                    "record": run.record,
                }


def _comparison(comparison: Comparison) -> _Row:
    case, sides = comparison.case, {BASELINE, comparison.runtime}
    compared = "not-compared" not in comparison.doubts
    return _key(comparison) | {
        # As with `n`, the smaller side counts.
        "n_planned": min(len(case.jobs(side)) for side in sides) if compared else 0,
        "n_failed": sum(len(case.failed_jobs(side)) for side in sides),
        "flags": ",".join(sorted({"unpaired", *comparison.doubts})),
        "note": comparison.note,
        "parameters": json.dumps(case.settings, sort_keys=True),
    }


def imported_tables(
    record_paths: Sequence[Path], margin_pct: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Measurements and comparisons. The logs are parsed anew, by today's parsers."""
    comparisons = compare_logs(read_job_logs(record_paths))
    measurements = [row for each in comparisons for row in _measurements(each, margin_pct)]
    return (
        typed(pd.DataFrame(measurements, columns=MEASUREMENT_COLUMNS)),
        typed(pd.DataFrame(map(_comparison, comparisons), columns=COMPARISON_COLUMNS)),
    )
