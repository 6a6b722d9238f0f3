"""`rounds: auto`: finds the size and number of a block's rounds, in runs that are never data."""

from dataclasses import dataclass
from typing import Any

from tare.benchmarks.contract import Command, Workload
from tare.measure.command_line import Side
from tare.measure.sampler import SHORTEST_INTERVAL, interval_for
from tare.measure.sides import Sides
from tare.store import pacing as stored
from tare.study import pacing
from tare.study.case import COLD
from tare.study.site import LOCAL_STORAGE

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

    @property
    def sampling_interval(self) -> float | None:
        """None for runs so short that only some of them would get a sample."""
        if self.size.seconds < _FEWEST_SAMPLES * SHORTEST_INTERVAL:
            return None
        return interval_for(self.size.seconds)

    @property
    def recorded(self) -> dict[str, Any]:
        return {"rounds": self.rounds, **vars(self.size), "stays_up": self.stays_up}


def _seconds(sides: Sides, side: Side, workload: Workload) -> float:
    command = sides.case.benchmark.command(workload, sides.setting)
    seconds: list[float] = []
    while len(seconds) < _MOST_REPEATS and sum(seconds) < _REPEATING_SECONDS:
        seconds.append(sides.run(side, command, "calibration")["wall_ns"] / 1e9)
    return min(seconds)


def can_stay_up(sides: Sides, command: Command) -> bool:
    """Whether a run in a container that is already up gives the same metrics as one in its own."""
    case = sides.case
    needs_own_launch = (
        case.is_launched
        or case.counters
        or case.cache == COLD
        or command.then
        or command.companions
    )
    return (
        case.benchmark.times_itself
        and not needs_own_launch
        # The driver reaches the container through a socket in the working folder.
        and case.storage == LOCAL_STORAGE
        and sides.node.runtime.shares_kernel
    )


def calibrate(sides: Sides, command: Command) -> Pace:
    """Runs something only for the site's first block of a case or a comparison."""
    comparison, workload = sides.node.comparison, sides.workload
    divisible = sides.case.benchmark.divisible(workload)
    size = stored.round_size(
        comparison,
        lambda: pacing.round_size(workload, divisible, lambda w: _seconds(sides, "native", w)),
    )
    stays_up = size.seconds < _LONGEST_RUN_THAT_STAYS_UP and can_stay_up(sides, command)

    def count() -> int:
        launch = 0.0
        if not stays_up and size.seconds <= pacing.LONGEST_SHORT_RUN:
            launch = max(0.0, _seconds(sides, "runtime", size.of(workload)) - size.seconds)
        return pacing.round_count(size, launch, sides.case.rounds)

    return Pace(size, stored.round_count(comparison, count), stays_up)
