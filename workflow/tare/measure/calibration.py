"""`rounds: auto`: finds the size and number of a block's rounds, in runs that are never data."""

from dataclasses import dataclass
from typing import Any

from tare.benchmarks.contract import Command, Workload
from tare.measure.command_line import Side
from tare.measure.sampler import SHORTEST_INTERVAL, interval_for
from tare.measure.sides import Sides
from tare.store import pacing as stored
from tare.study import pacing

# Beside a longer run, a container's start costs little.
_LONGEST_RUN_THAT_STAYS_UP = 2.0
# A short run is repeated, since reading the program or one disturbance may double its time.
_MOST_REPEATS, _REPEATING_SECONDS = 7, 0.7
_FEWEST_SAMPLES = 3


@dataclass(frozen=True)
class Pace:
    size: pacing.RoundSize
    rounds: int
    stays_up: bool
    # The programs stay up too. `size.seconds` then includes a start that the rounds do not have.
    pauses: bool = False

    @property
    def sampling_interval(self) -> float | None:
        """None for runs so short that only some of them would get a sample."""
        if self.pauses or self.size.seconds < _FEWEST_SAMPLES * SHORTEST_INTERVAL:
            return None
        return interval_for(self.size.seconds)

    @property
    def recorded(self) -> dict[str, Any]:
        recorded = {"rounds": self.rounds, **vars(self.size), "stays_up": self.stays_up}
        return {**recorded, "pauses": True} if self.pauses else recorded


def _seconds(sides: Sides, side: Side, workload: Workload) -> float:
    command = sides.case.benchmark.command(workload, sides.setting)
    seconds: list[float] = []
    while len(seconds) < _MOST_REPEATS and sum(seconds) < _REPEATING_SECONDS:
        seconds.append(sides.run(side, command, "calibration")["wall_ns"] / 1e9)
    return min(seconds)


def _round_size(sides: Sides) -> pacing.RoundSize:
    workload, cut = sides.workload, pacing.finest_size if sides.case.pauses else pacing.round_size
    divisible = sides.case.benchmark.divisible(workload)
    return stored.round_size(
        sides.node.comparison,
        lambda: cut(workload, divisible, lambda piece: _seconds(sides, "native", piece)),
    )


def can_stay_up(sides: Sides, command: Command) -> bool:
    is_one_launch = not (command.then or command.companions)
    return sides.case.can_stay_up and is_one_launch and sides.node.runtime.shares_kernel


def _stays_up(sides: Sides, command: Command, size: pacing.RoundSize) -> bool:
    is_worth_it = sides.case.pauses or size.seconds < _LONGEST_RUN_THAT_STAYS_UP
    return is_worth_it and can_stay_up(sides, command)


def is_known_to_stay_up(sides: Sides, command: Command) -> bool:
    """From what an earlier block of the case has found. If so, `calibrate` runs nothing."""
    is_sized = sides.case.auto_rounds and stored.has_round_size(sides.node.comparison)
    return is_sized and _stays_up(sides, command, _round_size(sides))


def calibrate(sides: Sides, command: Command) -> Pace:
    """Runs something only for the site's first block of a case or a comparison."""
    comparison, case, workload = sides.node.comparison, sides.case, sides.workload
    size = _round_size(sides)
    stays_up = _stays_up(sides, command, size)

    def count() -> int:
        if case.pauses and not stays_up:
            # Every piece now costs a whole start.
            return pacing.LEAST_ROUNDS
        launch = 0.0
        if not stays_up and size.seconds <= pacing.LONGEST_SHORT_RUN:
            launch = max(0.0, _seconds(sides, "runtime", size.of(workload)) - size.seconds)
        return pacing.round_count(size, launch, case.rounds)

    rounds = stored.round_count(comparison, count)
    return Pace(size, rounds, stays_up, pauses=case.pauses and stays_up)
