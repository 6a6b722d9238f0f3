"""What the MPI benchmarks share."""

from collections.abc import Iterable
from dataclasses import replace

from tare.benchmarks.parsing import Reading


def with_statistic_in_name(readings: Iterable[Reading], usual: str) -> list[Reading]:
    """Turns the point `size=8,max` into the metric `NAME_max` at `size=8`.

    The `usual` statistic keeps the plain name, so that it alone stands for the case.
    """
    renamed = []
    for reading in readings:
        point, _, statistic = reading.point.rpartition(",")
        if statistic not in (usual, "min", "max"):
            renamed.append(reading)
            continue
        suffix = "" if statistic == usual else f"_{statistic}"
        metric = replace(reading.metric, name=reading.metric.name + suffix)
        renamed.append(replace(reading, metric=metric, point=point))
    return renamed
