"""The arithmetic of `rounds: auto`: into how many runs a block's work is cut, and how large.

Runs that are neighbours in time share their noise, so the same work in many short rounds gives a
much narrower interval than in one long round.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from tare.benchmarks.contract import Workload

AUTO = "auto"
LEAST_ROUNDS, MOST_ROUNDS = 6, 40
# A case whose runs take longer than this, and cannot be cut, keeps the benchmark's usual rounds.
LONGEST_SHORT_RUN = 10.0
# What a block may spend on the rounds of a case that cannot be cut, beyond the least number.
_BLOCK_SECONDS = 1.0
_PIECES = (MOST_ROUNDS, 20, 10, LEAST_ROUNDS)


@dataclass(frozen=True)
class RoundSize:
    """One run of a case: what differs from the case's own parameters, and its native time."""

    parameters: dict[str, float]
    # So many runs add up to the work that the case states.
    pieces: int
    seconds: float

    def of(self, workload: Workload) -> Workload:
        return replace(workload, parameters={**workload.parameters, **self.parameters})


def round_size(
    workload: Workload, divisible: tuple[str, int] | None, seconds_of: Callable[[Workload], float]
) -> RoundSize:
    """The smallest piece whose work still takes as long as the program needs to begin and end."""
    name, least = divisible or ("", 0)
    if not name or (whole := workload.parameters[name]) < 2 * least:
        return RoundSize({}, 1, seconds_of(workload))

    def seconds_at(size: int) -> float:
        return seconds_of(RoundSize({name: size}, 1, 0).of(workload))

    probe = max(2 * least, int(whole // MOST_ROUNDS))
    at_least = seconds_at(least)
    per_unit = max(0.0, seconds_at(probe) - at_least) / (probe - least)
    fixed = max(0.0, at_least - least * per_unit)
    sizes = [max(least, int(whole // pieces)) for pieces in _PIECES]
    size = next((size for size in sizes if size * per_unit >= fixed), sizes[-1])
    return RoundSize({name: size}, round(whole / size), fixed + size * per_unit)


def finest_size(
    workload: Workload, divisible: tuple[str, int] | None, seconds_of: Callable[[Workload], float]
) -> RoundSize:
    """For a program that pauses between rounds, so that its start sets no limit to the cutting."""
    if not divisible:
        return RoundSize({}, 1, seconds_of(workload))
    name, least = divisible
    whole = workload.parameters[name]
    size = max(least, math.ceil(whole / MOST_ROUNDS))
    piece = RoundSize({name: size}, round(whole / size), 0)
    return replace(piece, seconds=seconds_of(piece.of(workload)))


def round_count(size: RoundSize, launch_seconds: float, usual: int) -> int:
    """`launch_seconds` is what the runtime adds to each round by starting and ending."""
    if size.seconds > LONGEST_SHORT_RUN:
        return max(size.pieces, usual)
    round_seconds = 2 * size.seconds + launch_seconds
    if size.parameters:
        # Fewer than its pieces only where the runtime's launches would double the block's time.
        count = min(size.pieces, int(4 * size.pieces * size.seconds / round_seconds))
    else:
        count = min(MOST_ROUNDS, int(_BLOCK_SECONDS / round_seconds))
    # An even count balances who goes first.
    return max(LEAST_ROUNDS, count - count % 2)
