"""What differed between a comparison's sides, and where each side's time went."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tare.analysis.rows.rows import Row
from tare.base.columns import FALLS_BACK
from tare.measure.traits import differing_traits
from tare.records.observed import SET, Observed
from tare.records.shapes import MpiWorld, Paired

_MOST_PLACES, _LEAST_SHARE = 8, 0.01
# What it is, its values natively and in the container, and a note.
_Difference = tuple[str, str, str, str]


def _of_mpi(worlds: Mapping[str, MpiWorld]) -> Iterator[_Difference]:
    if len(worlds) == 2 and all(world.library for world in worlds.values()):
        native, other = worlds["native"], worlds["runtime"]
        falling = [
            name for name, w in (("native", native), ("the container", other)) if w.fall_backs
        ]
        note = f"{FALLS_BACK} in {' and '.join(falling)}" if falling else ""
        yield "MPI transport", ", ".join(native.transport), ", ".join(other.transport), note
        yield "MPI version", native.library, other.library, ""


def _instructions(native: Observed, other: Observed) -> Iterator[_Difference]:
    """Of each side's hottest file. Where two are about as hot, chance decides which that is."""
    ours, theirs = (
        [(code, path) for path, code in side.hot.items() if code.instructions]
        for side in (native, other)
    )
    if ours and theirs and not (ours[0][0] in dict(theirs) and theirs[0][0] in dict(ours)):
        first, second = (
            f"{code.instructions}{', unoptimised' * code.is_unoptimised} in {Path(path).name}"
            for code, path in (ours[0], theirs[0])
        )
        yield "instructions", first, second, f"the CPU has {other.cpu_instructions}"


def _of_processes(native: Observed, other: Observed) -> Iterator[_Difference]:
    sides = native, other
    for role in {**native.libraries, **other.libraries}:
        ours, theirs = (str(side.libraries.get(role, "none")) for side in sides)
        yield role, ours, theirs, ""
    ours, theirs = (f"{side.threads} on {len(side.cpus)} CPU(s)" for side in sides)
    yield "threads", ours, theirs, ""
    for name in {**native.variables, **other.variables}:
        ours, theirs = (side.variables.get(name, "unset") for side in sides)
        # An engine passes on none of the shell's variables, and most of those tune nothing.
        if ours != SET:
            yield f"variable {name}", ours, theirs, ""
    yield from _instructions(native, other)
    yield "huge pages", native.huge_pages, other.huge_pages, ""
    yield "filesystem under the program", native.image_filesystem, other.image_filesystem, ""
    yield (
        "filesystem under the working folder",
        native.working_filesystem,
        other.working_filesystem,
        "",
    )


def _observing(records: Sequence[Paired]) -> Paired:
    return next((stored for stored in records if stored.observed), records[0])


def difference_rows(records: Sequence[Paired]) -> Iterator[Row]:
    """A fall back to TCP is listed even if both sides share it."""
    if not records:
        return
    stored = _observing(records)
    found = [*_of_mpi(stored.mpi)]
    traits = differing_traits(stored.witness.native[0], stored.witness.runtime[0])
    if seen := stored.observed:
        found += _of_processes(seen["native"], seen["runtime"])
        traits = {name: values for name, values in traits.items() if "filesystem" not in name}
    found += ((name, *values, "") for name, values in traits.items())
    for what, native, value, note in found:
        if native != value or note.startswith(FALLS_BACK):
            yield {"what": what, "native": native, "value": value, "note": note}


def _by_name(side: Observed) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for place, spent in side.time.items():
        seconds[Path(place).name] += spent
    return seconds


def time_rows(records: Sequence[Paired]) -> Iterator[Row]:
    """In seconds, the largest first. Only `explain` has the run that they need."""
    seen = _observing(records).observed if records else {}
    if not (seen and seen["native"].is_warm):
        return
    native, other = _by_name(seen["native"]), _by_name(seen["runtime"])
    least = _LEAST_SHARE * max(side.seconds for side in seen.values())
    larger = {place: max(native[place], other[place]) for place in {**native, **other}}
    places = sorted(larger, key=lambda place: -larger[place])
    named = [place for place in places[:_MOST_PLACES] if larger[place] >= least]
    groups = {place: [place] for place in named} | {"other": places[len(named) :]}
    note = seen["runtime"].obstacle or seen["native"].obstacle
    for where, group in groups.items():
        if group:
            ours, theirs = (round(sum(side[p] for p in group), 3) for side in (native, other))
            yield {"where": where, "native": ours, "value": theirs, "note": note}
