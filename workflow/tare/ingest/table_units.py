"""The values of one quantity in a table, brought to one unit."""

from collections import Counter
from collections.abc import Mapping, Sequence

from tare.ingest.headings import Column
from tare.ingest.typed_numbers import Place
from tare.units import IMPOSSIBLE_SECONDS, unit_scale

# The Unix clock from 2001 to 2096, in seconds.
_CLOCK = (1e9, 4e9)


def in_one_unit(
    rows: Sequence[int], units: Column, values: dict[int, float], place: Place
) -> tuple[str, dict[int, str]]:
    """Converts the `values` of these rows. Gives their unit, and what is wrong with any row."""
    times = Counter(units.get(row, "") for row in rows)
    if len(times) == 1:
        return next(iter(times)), {}
    usual = times.most_common(1)[0][0]
    kind, _ = unit_scale(usual)
    example = place(next(row for row in rows if units.get(row, "") == usual))
    sizes = {unit_scale(unit)[1] for unit in times}
    wanted = "s" if kind == "s" and len(sizes) > 1 else usual
    problems = {}
    for row in rows:
        own, size = unit_scale(unit := units.get(row, ""))
        if own == kind:
            values[row] *= size / unit_scale(wanted)[1]
        else:
            ours, theirs = (f"the unit '{each}'" if each else "no unit" for each in (unit, usual))
            problems[row] = f"it has {ours}, but {example} has {theirs} for the same metric"
    return wanted, problems


def clock_readings(rows: Sequence[int], values: Mapping[int, float], unit: str) -> dict[int, str]:
    """A script that loses its start time writes the Unix clock as the duration."""
    kind, size = unit_scale(unit)
    if kind == "s":
        wrong = [row for row in rows if values[row] * size >= IMPOSSIBLE_SECONDS]
    else:
        # Without a unit, only the other values show it.
        far = 1e4 * min(values[row] for row in rows) if not unit else float("inf")
        wrong = [
            row
            for row in rows
            if values[row] > far
            and any(_CLOCK[0] < values[row] / ticks < _CLOCK[1] for ticks in (1, 1e3, 1e6, 1e9))
        ]
    return {
        r: f"the value {values[r]:.15g} looks like the Unix clock, not a duration" for r in wrong
    }
