"""Parses paired records into the measurements and comparisons tables."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tare.analysis.tables import COMPARISON_COLUMNS, STAGED_MEASUREMENT_COLUMNS, typed
from tare.benchmarks.contract import Workload
from tare.parse.stages import is_topped_up, pilot_blocks
from tare.parse.usage import usage_readings
from tare.store import record
from tare.study.case import Case
from tare.study.plan import Comparison

_Row = dict[str, Any]


@dataclass(frozen=True)
class ComparisonRecords:
    comparison: Comparison
    paths: Sequence[Path]
    n_failed: int = 0
    flags: Sequence[str] = ()
    note: str = ""


def readings_of(case: Case, stored: record.Record, pilot: Sequence[int]) -> list[_Row] | str:
    """A record's rows, or why today's parser refuses one of its runs."""
    benchmark = case.benchmark
    # A parameter added since the record was made was at its default then. One that is no part
    # of the id says how to read the output, which today's study decides.
    parameters = {**case.workload.parameters} | {
        name: value
        for name, value in stored["workload"]["parameters"].items()
        if benchmark.parameters.get(name, {}).get("identifies", True)
    }
    workload = Workload(**{**stored["workload"], "parameters": parameters})
    primary, rows = benchmark.primary(workload), []
    for run in (run for run in stored["runs"] if run["role"] == "timed"):
        parsed = benchmark.read(workload, run)
        if parsed.error:
            return parsed.error
        flags = ",".join(sorted({*stored["flags"], *parsed.flags}))
        for reading in [*parsed.readings, *usage_readings(run)]:
            metric = reading.metric
            if "emulated" in stored["flags"]:
                metric = replace(metric, scale="descriptive")
            margins = {"ratio": case.margin, "difference": case.absolute_margin or metric.margin}
            rows.append(
                {
                    "block": str(stored["spec"]["block"]),
                    "side": run["side"],
                    "round": run["round"],
                    "metric": metric.name,
                    "point": reading.point,
                    "unit": reading.unit,
                    "value": reading.value,
                    "better": metric.better,
                    "scale": metric.scale,
                    "margin": margins.get(metric.scale),
                    "primary": metric.name == primary,
                    "paired": True,
                    "pilot": stored["spec"]["block"] in pilot,
                    "flags": flags,
                    "record": stored["id"],
                }
            )
    return rows


def _provenance(stored: record.Record) -> _Row:
    node, software = stored["allocation"]["nodes"][0], stored["software"]
    return {
        **{key: node[key] for key in ("cpu", "kernel", "privilege")},
        **{key: software[key] for key in ("runtime_version", "image_digest")},
    }


def _tabulate(given: ComparisonRecords, measurements: list[_Row]) -> _Row:
    comparison, case = given.comparison, given.comparison.case
    key = {
        "site": comparison.site.label,
        "benchmark": case.benchmark_name,
        "case": case.name,
        "runtime": comparison.runtime.name,
    }
    flags, note, inputs = set(given.flags), given.note, set()
    provenance: _Row = {}
    records = [record.load(path) for path in given.paths]
    pilot = pilot_blocks(records) or comparison.design.get("pilot", ())
    if is_topped_up(records):
        flags.add("topped-up")
    for stored in records:
        rows = readings_of(case, stored, pilot)
        if isinstance(rows, str):
            flags.add("unreadable-record")
            note = note or f"record {stored['id']}: {rows}"
            continue
        measurements += [{**key, **row} for row in rows]
        provenance = provenance or _provenance(stored)
        inputs.add(json.dumps(stored["software"]["inputs"], sort_keys=True))
    if len(inputs) > 1:
        flags.add("different-inputs")
    workload = {name: value for name, value in vars(case.workload).items() if name != "parameters"}
    return {
        **key,
        "n_planned": comparison.n_blocks,
        "n_failed": given.n_failed,
        "flags": ",".join(sorted(flags)),
        "note": note,
        "parameters": json.dumps({**case.workload.parameters, **workload, "storage": case.storage}),
        **provenance,
    }


def paired_tables(records: Sequence[ComparisonRecords]) -> tuple[pd.DataFrame, pd.DataFrame]:
    measurements: list[_Row] = []
    comparisons = [_tabulate(given, measurements) for given in records]
    extra = ["cpu", "kernel", "privilege", "runtime_version", "image_digest"]
    return (
        typed(pd.DataFrame(measurements, columns=STAGED_MEASUREMENT_COLUMNS)),
        typed(pd.DataFrame(comparisons, columns=[*COMPARISON_COLUMNS, *extra])),
    )
