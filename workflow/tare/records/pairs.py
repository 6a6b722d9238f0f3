"""What a record holds under `pairing`: how its pairs ran, and what decides how later ones do."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from tare import layout
from tare.records.record import names_in
from tare.records.shapes import Paired
from tare.study.plan import Comparison

# A `check` runs whole and a `trial` takes turns. Neither is part of an estimate.
Role = Literal["check", "trial", "timed"]
# Every record repeats the reason for whole runs, so a block need not read all the earlier ones.
_MOST_READ = 120


@dataclass(frozen=True)
class Share:
    """One side of a pair."""

    work_ns: int
    # The primary metric, as a cost.
    cost: float
    disk_bytes: int = 0
    # In its turns with no thread running or ready to run: between its first and its last busy
    # turn, and outside them, where programs load and unload.
    idle_ns: int = 0
    edge_idle_ns: int = 0
    # What its launcher's and runtime's processes used of a CPU in the other side's turns.
    helper_ns: int = 0


@dataclass(frozen=True)
class Pair:
    role: Role
    host: str
    native: Share
    runtime: Share
    # Both sides' together.
    memory_bytes: int = 0
    # 0 for whole runs.
    turn_ns: int = 0
    # Whether the turns were kept even, for a metric from the program's own clock.
    own_clock: bool = False
    same_layout: bool = False
    # What a hypervisor took from the CPUs meanwhile. It looks like waiting.
    stolen_ns: int = 0


@dataclass
class Pairs:
    # Why the comparison runs whole from here on. Empty while it takes turns.
    reason: str = ""
    # In the order in which they ran.
    pairs: list[Pair] = field(default_factory=list)


@dataclass(frozen=True)
class _Holder:
    pairing: Pairs = field(default_factory=Pairs)


@dataclass(frozen=True)
class _Pacing:
    """Of release 79639ba's `rounds: auto`."""

    pieces: int = 1


@dataclass(frozen=True)
class _PacingHolder:
    pacing: _Pacing = _Pacing()


def has_cut_runs(comparison: Comparison) -> bool:
    """Whether the case's stored runs, under any runtime, each did only a piece of its work."""
    case = layout.RAW / comparison.folder.parent
    for runtime in names_in(case):
        for name in names_in(case / runtime):
            with suppress(OSError, msgspec.DecodeError, RecursionError):
                text = (case / runtime / name).read_bytes()
                if msgspec.json.decode(text, type=_PacingHolder).pacing.pieces > 1:
                    return True
                # That release cut all blocks of a case alike.
                break
    return False


def pairs_of(stored: Paired) -> Pairs:
    """Empty for a record from before turns."""
    return msgspec.convert(stored.content, _Holder).pairing


def joined(parts: Sequence[Pairs]) -> Pairs:
    reason = next((part.reason for part in parts if part.reason), "")
    return Pairs(reason, [pair for part in parts for pair in part.pairs])


def _stored_in(folder: Path) -> Iterator[Pairs]:
    for name in sorted(names_in(folder), key=lambda name: (len(name), name))[-_MOST_READ:]:
        # A damaged file is reported where the tables are made.
        with suppress(OSError, msgspec.DecodeError, RecursionError):
            yield msgspec.json.decode((folder / name).read_bytes(), type=_Holder).pairing


def earlier_pairs(comparison: Comparison) -> Pairs:
    """Of its finished blocks. A failed one adds only its reason."""
    failed = (Pairs(each.reason) for each in _stored_in(layout.FAILED / comparison.folder))
    return joined([*_stored_in(layout.RAW / comparison.folder), *failed])
