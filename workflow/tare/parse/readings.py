"""One block's rows of the measurements table."""

import re
from dataclasses import dataclass, field, replace

from tare.benchmarks.contract import Benchmark
from tare.benchmarks.differences import differences
from tare.benchmarks.parsing import ParsedRun
from tare.parse.rows import Row
from tare.parse.usage import usage_readings
from tare.store.shapes import Paired
from tare.study.case import Case

# Records have it for one block and the margin of their day. It is judged anew over all blocks.
IDLE_SIDE_BUSY = "idle-side-busy"


@dataclass(frozen=True)
class BlockReadings:
    rows: list[Row] = field(default_factory=list)
    # The flags for what the sides' outputs show to differ, each with its words.
    differences: dict[str, str] = field(default_factory=dict)
    # Why today's parser refuses one of the runs. There are no rows then.
    error: str = ""


def _flags(stored: Paired, parsed: ParsedRun) -> set[str]:
    flags = {*stored.flags, *parsed.flags} - {IDLE_SIDE_BUSY}
    # The driver has checked the ranks that a run tells against those that were asked for.
    return flags - {"world-unverified"} if "ranks" in parsed.settings else flags


def _primary_points(benchmark: Benchmark, primary: str, parsed: ParsedRun) -> set[str]:
    """Not those that repeat the metric as its best or worst, which leave out timed work."""
    points = {reading.point for reading in parsed.readings if reading.metric.name == primary}
    pattern = benchmark.parser.primary_points if hasattr(benchmark, "parser") else ".*"
    return {point for point in points if re.fullmatch(pattern, point)} or points


def readings_of(case: Case, stored: Paired) -> BlockReadings:
    benchmark = case.benchmark
    # A parameter added since the record was made was at its default then. One that is no part
    # of the id says how to read the output, which today's study decides.
    parameters = {**case.workload.parameters} | {
        name: value
        for name, value in stored.workload.parameters.items()
        if benchmark.parameters.get(name, {}).get("identifies", True)
    }
    workload = replace(stored.workload, parameters=parameters)
    primary, rows = benchmark.primary(workload), []
    sides: dict[str, list[ParsedRun]] = {"native": [], "runtime": []}
    of_block = {
        "block": str(stored.block),
        "paired": True,
        "stays_up": bool(stored.content.get("pacing", {}).get("stays_up")),
        "record": stored.id,
        "host": ",".join(stored.allocation.hosts),
    }
    for run in stored.timed_runs:
        parsed = benchmark.read(workload, run)
        if parsed.error:
            return BlockReadings(error=parsed.error)
        sides[run["side"]].append(parsed)
        flags = ",".join(sorted(_flags(stored, parsed)))
        points = _primary_points(benchmark, primary, parsed)
        for reading in [*parsed.readings, *usage_readings(run)]:
            metric = reading.metric
            if "emulated" in stored.flags:
                metric = replace(metric, scale="descriptive")
            margins = {"ratio": case.margin, "difference": case.absolute_margin or metric.margin}
            rows.append(
                {
                    **of_block,
                    "side": run["side"],
                    "round": run["round"],
                    "metric": metric.name,
                    "point": reading.point,
                    "unit": reading.unit,
                    "value": reading.value,
                    "better": metric.better,
                    "scale": metric.scale,
                    "margin": margins.get(metric.scale),
                    "primary": metric.name == primary and reading.point in points,
                    "flags": flags,
                }
            )
    return BlockReadings(rows, differences(sides["native"], sides["runtime"]))
