"""The metrics of a block's MPI profile. The profiler slows each call, so they get no verdict."""

from collections.abc import Mapping
from typing import Any

from tare.benchmarks.parsing import Metric, Reading


def profile_readings(run: Mapping[str, Any]) -> list[Reading]:
    if not (calls := dict(run.get("profile", {}))):
        return []
    total, in_mpi = calls.pop("total"), sum(calls.values())
    rows = [
        ("compute", total - in_mpi, "s", ""),
        ("mpi", in_mpi, "s", ""),
        ("mpi_share", 100 * in_mpi / total, "%", ""),
        *(("call", seconds, "s", name) for name, seconds in sorted(calls.items())),
    ]
    return [
        Reading(Metric(f"profile_{name}", scale="descriptive"), value, unit, point=point)
        for name, value, unit, point in rows
    ]
