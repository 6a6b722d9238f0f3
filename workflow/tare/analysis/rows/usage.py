"""The metrics that every benchmark gets from the driver: node usage, counters, MPI profile."""

import statistics

from tare.analysis.rows.mpi_profile import profile_readings
from tare.benchmarks.parsing import Metric, Reading
from tare.records.shapes import Run

_UNITS = {"cpu": "%", "iowait": "%", "memory": "MiB"}


def usage_readings(run: Run) -> list[Reading]:
    """Means are averaged over the nodes, and peaks are the highest node's.

    They cover the whole node and the runtime's start, so they describe and get no verdict.
    """
    nodes = [usage for usage in run.get("usage", {}).values() if usage]
    readings = [
        Reading(
            Metric(f"node_{name}_{kind}", scale="descriptive"),
            combine([usage[f"{name}_{kind}"] for usage in nodes]),
            unit,
        )
        for name, unit in (_UNITS.items() if nodes else ())
        for kind, combine in (("mean", statistics.fmean), ("peak", max))
    ]
    counters = run.get("counters", {}).items()
    readings += [Reading(Metric(name), count, "events") for name, count in counters if count]
    return readings + profile_readings(run)
