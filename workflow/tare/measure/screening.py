"""Tries each suspect's change in an untimed run, to choose those that are worth an arm."""

import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tare.base.errors import TareError
from tare.measure.command_line import Side
from tare.measure.observing.sight import Sight
from tare.measure.sides import Sides
from tare.measure.suspects import THREADS, Comparing
from tare.records.observed import SET
from tare.study.case import MOST_SCREENING_RUNS
from tare.study.diagnosis import MOST_CHANGES, Change, Diagnosis, Suspect, combined

# Short runs are noisy, and cheap to repeat.
REPEATED_FOR_SECONDS, _MOST_REPEATS = 1.0, 3
# Of the cost that is left: a change that removes so much is taken at once, and one that removes
# less than the second share is dropped.
_CLEAR_SHARE, _LEAST_SHARE = 0.5, 0.15
_TIMEOUT_FACTOR, _LEAST_TIMEOUT = 3, 20


@dataclass(frozen=True)
class Seen:
    cost: float
    sight: Sight
    seconds: float


def look_at(sides: Sides, side: Side, timeout: float | None = None) -> Seen | None:
    """None if its processes cannot be seen."""
    costs, began, count = list[float](), time.monotonic(), len(sides.runs)
    with sides.observing() as sights:
        while len(costs) < _MOST_REPEATS and time.monotonic() - began < REPEATED_FOR_SECONDS:
            run = sides.run(side, sides.command, "sampled", timeout)
            costs.append(sides.cost(sides.read(run)))
    del sides.runs[count:]
    seconds = run["wall_ns"] / 1e9
    return Seen(statistics.median(costs), sights[side], seconds) if side in sights else None


def _shows(change: Change, sight: Sight) -> bool:
    observed, files = sight.observed, sight.files.values()
    return (
        all(observed.variables.get(k, "") in (v, v and SET) for k, v in change.variables.items())
        and all(any(file.is_relative_to(Path(at)) for file in files) for at, _ in change.mounts)
        and (not change.cpus or list(observed.cpus) == list(change.cpus))
    )


class _Screening:
    def __init__(self, sides: Sides, native: Seen, container: Seen, deadline: float) -> None:
        self._sides, self._native, self._now, self._deadline = sides, native, container, deadline
        self._tries, self._kept = 0, list[Suspect]()
        self._without_arm: dict[tuple[str, str], Suspect] = {}

    def _has_time(self) -> bool:
        is_late = time.monotonic() + self._now.seconds > self._deadline
        return self._tries < MOST_SCREENING_RUNS and not is_late

    def _seen_with(self, suspect: Suspect) -> Seen:
        sides, count = self._sides, len(self._sides.runs)
        sides.lines.change = combined(each.change for each in (*self._kept, suspect))
        self._tries += 1
        try:
            sides.allocation.on_each("make_mount_points", sides.lines.change)
            timeout = max(_LEAST_TIMEOUT, _TIMEOUT_FACTOR * self._now.seconds)
            with sides.ending_what_is_left():
                seen = look_at(sides, "runtime", timeout)
        finally:
            sides.lines.change = Change()
            del sides.runs[count:]
        if not seen or not _shows(suspect.change, seen.sight):
            raise TareError("the program's processes did not show the change.")
        return seen

    def _removed(self, seen: Seen) -> float:
        return (self._now.cost - seen.cost) / (self._now.cost - self._native.cost)

    def _evens_threads(self, suspect: Suspect, seen: Seen) -> bool:
        """Watching takes a CPU from threads that have them all, which can hide their gain."""
        native, before, after = (
            each.sight.observed.busy_threads for each in (self._native, self._now, seen)
        )
        return suspect.what == THREADS and before != after == native

    def _note(self, suspect: Suspect, obstacle: str) -> None:
        unarmed = replace(suspect, change=Change(), obstacle=obstacle)
        self._without_arm[suspect.what, suspect.cure] = unarmed

    def _try(self, suspect: Suspect) -> Seen | None:
        if not suspect.change:
            self._note(suspect, "Only a rebuild can change it.")
            return None
        if not self._has_time():
            return None
        try:
            seen = self._seen_with(suspect)
        except TareError as error:
            self._note(suspect, f"With {suspect.words}, {error.cause.removesuffix('.')}.")
            return None
        # A library of other function names is loaded, and never called.
        replaced = self._now.sight.observed.libraries.get(suspect.what)
        if suspect.change.mounts and replaced == seen.sight.observed.libraries.get(
            suspect.what, ""
        ):
            self._note(suspect, f"With {suspect.words}, the program still called the image's.")
            return None
        return seen

    def _narrowed(self, comparing: Comparing, suspect: Suspect, seen: Seen) -> tuple[Suspect, Seen]:
        """To the half of its variables that does as much, for as long as there is one."""
        names = list(suspect.change.variables)
        if len(names) > 1 and suspect == comparing.as_native(suspect.what, names):
            for half in (names[: len(names) // 2], names[len(names) // 2 :]):
                part = comparing.as_native(suspect.what, half)
                found = self._try(part)
                if found and self._removed(found) > (1 - _LEAST_SHARE) * self._removed(seen):
                    return self._narrowed(comparing, part, found)
        return suspect, seen

    def _add_best(self, transports: Sequence[str]) -> bool:
        sides, made = self._sides, combined(each.change for each in self._kept)
        comparing = Comparing(
            self._native.sight, self._now.sight, sides.node.image_tree, made, transports
        )
        best, most = None, _LEAST_SHARE
        for suspect in comparing.suspects(sides.case.is_launched):
            is_known = (suspect.what, suspect.cure) in self._without_arm
            if not is_known and (seen := self._try(suspect)):
                if self._removed(seen) > most:
                    best, most = (suspect, seen), self._removed(seen)
                elif not best and self._evens_threads(suspect, seen):
                    best = suspect, seen
            if most > _CLEAR_SHARE:
                break
        if best:
            suspect, self._now = self._narrowed(comparing, *best)
            self._kept.append(suspect)
        return bool(best)

    def diagnosis(self, transports: Sequence[str]) -> Diagnosis:
        harmless = self._native.cost * (1 + self._sides.case.margin / 100)
        while len(self._kept) < MOST_CHANGES and self._now.cost > harmless:
            is_mended = any(each.what == "MPI" for each in self._kept)
            if not self._add_best(() if is_mended else transports):
                break
        return Diagnosis(self._kept, list(self._without_arm.values()))


def screen(
    sides: Sides,
    native: Seen,
    container: Seen,
    transports: Sequence[str],
    deadline: float = math.inf,
) -> Diagnosis:
    """Each change is tried on top of those that were kept, since one fault can hide another."""
    return _Screening(sides, native, container, deadline).diagnosis(transports)
