"""One block's rows of the measurements table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tare.benchmarks.differences import differences
from tare.benchmarks.parsing import ParsedRun
from tare.parse.rows import Row
from tare.parse.usage import usage_readings
from tare.store.shapes import Paired
from tare.study.case import Case


@dataclass(frozen=True)
class BlockReadings:
    rows: list[Row] = field(default_factory=list)
    # The flags for what the sides' outputs show to differ, each with its words.
    differences: dict[str, str] = field(default_factory=dict)
    # Why today's parser refuses one of the runs. There are no rows then.
    error: str = ""


def readings_of(case: Case, stored: Paired, pilot: Sequence[int]) -> BlockReadings:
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
        "pilot": stored.block in pilot,
        "record": stored.id,
        "host": ",".join(stored.allocation.hosts),
    }
    for run in stored.timed_runs:
        parsed = benchmark.read(workload, run)
        if parsed.error:
            return BlockReadings(error=parsed.error)
        sides[run["side"]].append(parsed)
        flags = ",".join(sorted({*stored.flags, *parsed.flags}))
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
                    "primary": metric.name == primary,
                    "flags": flags,
                }
            )
    return BlockReadings(rows, differences(sides["native"], sides["runtime"]))
