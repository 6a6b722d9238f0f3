"""One block's rows of the measurements table."""

import re
from dataclasses import dataclass, field, replace

from tare.analysis.rows.rows import Row
from tare.analysis.rows.usage import usage_readings
from tare.benchmarks.command import BUILT_IN, WALL_TIME, WORK_TIME
from tare.benchmarks.contract import Benchmark
from tare.benchmarks.differences import differences
from tare.benchmarks.parsing import ParsedRun
from tare.records.pairs import pairs_of
from tare.records.shapes import Paired
from tare.study.case import TURNS, WHOLE, Case

# Records have it for one block and the margin of their day. It is judged anew over all blocks.
IDLE_SIDE_BUSY = "idle-side-busy"


@dataclass(frozen=True)
class BlockReadings:
    rows: list[Row] = field(default_factory=list)
    # Of the whole pairs beside those in turns, which are part of no estimate.
    checks: list[Row] = field(default_factory=list)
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


def has_work_time(stored: Paired) -> bool:
    return all("work_ns" in run for run in stored.timed_runs)


def readings_of(case: Case, stored: Paired, with_work_time: bool = True) -> BlockReadings:
    """Without `with_work_time`, it is read as a record from before that metric is."""
    benchmark = case.benchmark
    # A parameter added since the record was made was at its default then. One that is no part
    # of the id says how to read the output, which today's study decides.
    parameters = {**case.workload.parameters} | {
        name: value
        for name, value in stored.workload.parameters.items()
        if benchmark.parameters.get(name, {}).get("identifies", True)
    }
    workload = replace(stored.workload, parameters=parameters)
    primary, rows, checks = benchmark.primary(workload), list[Row](), list[Row]()
    if primary == WORK_TIME and not with_work_time:
        primary = WALL_TIME
    in_turns = [pair for pair in pairs_of(stored).pairs if pair.turn_ns and pair.role == "timed"]
    # A metric was added to the case later, and uneven turns say nothing about the program's clock.
    is_uneven = not all(pair.own_clock for pair in in_turns)
    sides: dict[str, list[ParsedRun]] = {"native": [], "runtime": []}
    of_block = {
        "block": str(stored.block),
        "paired": True,
        "stays_up": bool(stored.content.get("pacing", {}).get("stays_up")),
        "record": stored.id,
        "host": ",".join(stored.allocation.hosts),
    }
    for run in (run for run in stored.runs if run["role"] in ("timed", "check")):
        hidden = {} if with_work_time else {"work_ns"}
        parsed = benchmark.read(workload, {k: v for k, v in run.items() if k not in hidden})
        if parsed.error:
            return BlockReadings(error=parsed.error)
        sides[run["side"]].append(parsed)
        flags = ",".join(sorted(_flags(stored, parsed)))
        points = _primary_points(benchmark, primary, parsed)
        pairing, observed = TURNS if "turn_ns" in run else WHOLE, usage_readings(run)
        for reading in [*parsed.readings, *observed]:
            metric, is_observed = reading.metric, reading in observed
            only_whole = is_observed or (is_uneven and metric.name not in BUILT_IN)
            if pairing == TURNS and only_whole and not is_observed:
                continue
            if "emulated" in stored.flags:
                metric = replace(metric, scale="descriptive")
            margins = {"ratio": case.margin, "difference": case.absolute_margin or metric.margin}
            (rows if run["role"] == "timed" or only_whole else checks).append(
                {
                    **of_block,
                    "side": run["side"],
                    "round": run.get("round", 0),
                    "pairing": WHOLE if only_whole else pairing,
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
    return BlockReadings(rows, checks, differences(sides["native"], sides["runtime"]))
