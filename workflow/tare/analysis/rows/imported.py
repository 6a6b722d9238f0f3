"""The measurements and comparisons rows of imported job logs."""

import json
from collections import Counter
from collections.abc import Iterator

from tare.analysis.rows.rows import Row, Rows, damage_note, no_rows
from tare.benchmarks.parsers import load_parser
from tare.ingest.log_cases import Case, Comparison, compare_logs
from tare.ingest.log_records import BASELINE, read_job_logs
from tare.ingest.log_units import convert
from tare.records.progress import ImportedProgress


def _key(comparison: Comparison) -> Row:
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


def _measurements(comparison: Comparison, margin_pct: float) -> Iterator[Row]:
    case = comparison.case
    readings = [reading for run in case.runs for reading in run.parsed.readings]
    primary = load_parser(case.benchmark).primary_keys(readings)
    units = {reading.metric.name: reading.unit for reading in reversed(readings)}
    # What one version of a program cannot give as a ratio is a ratio for none.
    described = {(r.metric.name, r.point) for r in readings if r.metric.scale == "descriptive"}
    without_points = _differs_only_in_job_name(case)
    rounds: Counter[str] = Counter()
    for runtime in dict.fromkeys((BASELINE, comparison.runtime)):
        for run in case.good(runtime):
            rounds[run.record] += 1
            flags = ["unpaired", *run.parsed.flags]
            for reading in run.parsed.readings:
                metric = reading.metric
                is_described = (metric.name, reading.point) in described
                scale = "descriptive" if is_described else metric.scale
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


def _comparison(comparison: Comparison, damage: str) -> Row:
    case, sides = comparison.case, {BASELINE, comparison.runtime}
    compared = "not-compared" not in comparison.doubts
    own = [run for run in case.runs if run.runtime == comparison.runtime]
    # A damaged log does not tell its case, so it may be missing from any.
    doubts = {**comparison.doubts, **({"damaged-record": damage} if damage else {})}
    return _key(comparison) | {
        # As with `n`, the smaller side counts.
        "n_planned": min(len(case.jobs(side)) for side in sides) if compared else 0,
        "n_failed": sum(len(case.failed_jobs(side)) for side in sides),
        "n_failed_launches": sum(bool(run.parsed.error) for run in own),
        "flags": ",".join(sorted({"unpaired", *doubts})),
        "note": "; ".join(doubts.values()),
        "parameters": json.dumps(case.settings, sort_keys=True),
    }


def imported_rows(progress: ImportedProgress, margin_pct: float) -> Rows:
    """The logs are parsed anew, by today's parsers."""
    rows, damage = no_rows(), damage_note(progress.damaged.values())
    for comparison in compare_logs(read_job_logs(progress.done)):
        rows["measurements"] += _measurements(comparison, margin_pct)
        rows["comparisons"].append(_comparison(comparison, damage))
    return rows
