"""What a comparison's pairs say about its turns: their length, whether they are valid, and how
much they may have hidden. docs/method.md gives the reasons."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tare.records.pairs import Pair
from tare.units import MIB

_TURNS_IN_A_RUN, _FEWEST_TURNS = 30, 10
# A program starts and stops its own clock within turns, so that clock errs by up to one of them.
_TURNS_IN_A_RUN_BY_OWN_CLOCK = 150
_SHORTEST_TURN_NS, _USUAL_TURN_NS, _LONGEST_TURN_NS = 20_000_000, 100_000_000, 200_000_000
SHORTEST_RUN_NS = _FEWEST_TURNS * _SHORTEST_TURN_NS
# Refilling the caches may take so much of a turn, as long as a longer one is possible.
_REFILL_SHARE = 0.08
_LEAST_LENGTHENING, _MOST_LENGTHENING = 0.9, 1.25
# Of native's work: what it may wait, without and with its loading and unloading.
_MOST_WAITING, _MOST_WAITING_WITH_EDGES = 0.05, 0.25
# An image that FUSE serves makes every program wait as it loads. Turns charge that in full.
_MOST_EXTRA_LOADING = 0.05
_MOST_DISK_BYTES_A_SECOND = 32 * MIB
# A total of extra waiting or of helpers' work matters from this share of the margin. It is taken
# over at least so many pairs, or one hiccup of the machine would end the turns.
_SHARE_OF_MARGIN, _LEAST_PAIRS = 0.25, 6
# The spread of whole runs, as a logarithm: while too few tell it, and the least that we believe.
_UNKNOWN_SPREAD, _LEAST_SPREAD = 0.1, 0.03
# So many pairs after a whole one have met about the same machine.
_NEIGHBOURS = 3


@dataclass(frozen=True)
class Obstacle:
    reason: str
    # False where turns would be right, but are not worth it. `pairing: turns` then keeps them.
    is_binding: bool = True


TOO_SHORT = Obstacle(f"a run takes under {SHORTEST_RUN_NS / 1e9:g} s", is_binding=False)


@dataclass(frozen=True)
class Allowance:
    """By how much a comparison's interval is widened, for what its turns may have hidden."""

    # An upper bound on how much longer the work takes in turns, which dilutes an overhead.
    lengthening: float = 1.0
    # Of a wait as long as the margin, the share that passes in the other side's turns.
    wait_share: float = 0.0
    # What was seen to be hidden, in percent. Negative where turns showed more than whole runs.
    hidden_pct: float = 0.0


def _in_turns(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if pair.turn_ns]


def _mean_and_error(logs: Sequence[float]) -> tuple[float, float]:
    spread = statistics.stdev(logs) if len(logs) > 2 else _UNKNOWN_SPREAD
    return statistics.fmean(logs), spread / math.sqrt(len(logs))


def _against(whole: Pair, in_turns: Pair) -> float:
    """By the clock that is judged. A program's own leaves out a start that polls, as MPI's does."""
    if in_turns.own_clock:
        return in_turns.native.cost / 2 / whole.native.cost
    return in_turns.native.work_ns / whole.native.work_ns


def _lengthening(pairs: Sequence[Pair], errors: float) -> float:
    """Native's work in turns over its work alone, moved by so many standard errors."""
    logs = []
    for at, whole in enumerate(pairs):
        after = _in_turns(pairs[at + 1 : at + 1 + _NEIGHBOURS]) if whole.role == "check" else []
        if after:
            logs.append(math.log(statistics.fmean(_against(whole, pair) for pair in after)))
    mean, error = _mean_and_error(logs or [0.0])
    return math.exp(mean + errors * error)


def _work_alone(pairs: Sequence[Pair]) -> float:
    return statistics.median(pair.native.work_ns for pair in pairs if not pair.turn_ns)


def _longest_turn(pairs: Sequence[Pair]) -> float:
    return min(_LONGEST_TURN_NS, _work_alone(pairs) / _FEWEST_TURNS)


def turn_length(pairs: Sequence[Pair], own_clock: bool = False) -> int:
    """In nanoseconds, for the next pair. There must be a whole pair."""
    count = _TURNS_IN_A_RUN_BY_OWN_CLOCK if own_clock else _TURNS_IN_A_RUN
    turn = min(_USUAL_TURN_NS, _work_alone(pairs) / count)
    if taken := [pair.turn_ns for pair in _in_turns(pairs)]:
        refill = (1 - 1 / _lengthening(pairs, -1)) * statistics.harmonic_mean(taken)
        turn = max(turn, min(refill / _REFILL_SHARE, _longest_turn(pairs)))
    return round(max(turn, _SHORTEST_TURN_NS))


def lag(pairs: Sequence[Pair]) -> int:
    """By how many nanoseconds the runtime's side usually ends later, under the program's own clock.

    That clock leaves out a longer loading. The side that ends alone has no caches to refill, so it
    would seem the faster one.
    """
    lags = [pair.runtime.work_ns - pair.native.work_ns for pair in pairs if pair.own_clock]
    return round(statistics.median(lags or [0]))


def _beyond_steal(pair: Pair, idle_ns: float) -> float:
    return math.copysign(max(0.0, abs(idle_ns) - pair.stolen_ns), idle_ns)


def _extra_waiting(pair: Pair) -> float:
    extra = pair.runtime.idle_ns - pair.native.idle_ns
    # A program's own clock starts when it has loaded.
    loading = 0 if pair.own_clock else pair.runtime.edge_idle_ns - pair.native.edge_idle_ns
    return _beyond_steal(pair, extra + max(0, loading - _MOST_EXTRA_LOADING * pair.native.work_ns))


def _extra_helpers(pair: Pair) -> int:
    return pair.runtime.helper_ns - pair.native.helper_ns


def _log_ratios(pairs: Sequence[Pair], in_turns: bool) -> list[float]:
    alike = (pair for pair in pairs if bool(pair.turn_ns) == in_turns)
    return [math.log(pair.runtime.cost / pair.native.cost) for pair in alike]


def _disagreement(pairs: Sequence[Pair], margin: float) -> float:
    """By how much whole runs show more overhead than turns do. 0 where chance explains it."""
    whole, turns = _log_ratios(pairs, False), _log_ratios(pairs, True)
    if min(len(whole), len(turns)) < 3:
        return 0.0
    (first, first_error), (second, second_error) = map(_mean_and_error, (whole, turns))
    # Close to Student's t at 99.8%. It is asked after every pair, so it has to be strict.
    fewest = min(len(whole), len(turns)) - 1
    errors = 3.1 + 8 / fewest + 24 / fewest**2
    beyond = max(margin / 200, errors * math.hypot(first_error, second_error))
    return first - second if abs(first - second) > beyond else 0.0


def _in_the_turns(turns: Sequence[Pair], margin: float) -> Iterator[str]:
    work = sum(pair.native.work_ns for pair in turns)
    idle = sum(_beyond_steal(pair, pair.native.idle_ns) for pair in turns)
    all_idle = idle + sum(pair.native.edge_idle_ns for pair in turns)
    if idle > _MOST_WAITING * work or all_idle > _MOST_WAITING_WITH_EDGES * work:
        yield f"the program waits for {all_idle / work:.0%} of its time"
    moved = sum(max(pair.native.disk_bytes, pair.runtime.disk_bytes) for pair in turns)
    if moved > _MOST_DISK_BYTES_A_SECOND * work / 1e9:
        yield f"the program reads or writes {moved / MIB / (work / 1e9):.0f} MiB a second"
    matters = _SHARE_OF_MARGIN * margin / 100 * work * max(1, _LEAST_PAIRS / len(turns))
    if (extra := sum(map(_extra_waiting, turns))) > matters:
        yield f"the runtime's side waits more than native, by {extra / work:.1%} of the time"
    if abs(helpers := sum(map(_extra_helpers, turns))) > matters:
        yield f"a helper works in the other side's turns, for {abs(helpers) / work:.1%} of the time"


def _against_whole_runs(pairs: Sequence[Pair], margin: float) -> Iterator[str]:
    if _lengthening(pairs, 3) < _LEAST_LENGTHENING:
        yield "the program gets on while it is stopped, so it polls or runs for a fixed time"
    is_longest = _in_turns(pairs)[-1].turn_ns >= 0.9 * _longest_turn(pairs)
    if is_longest and _lengthening(pairs, -3) > _MOST_LENGTHENING:
        yield f"refilling caches lengthens the work by {_lengthening(pairs, 0) - 1:.0%} in turns"
    if gap := _disagreement(pairs, margin):
        yield f"whole runs differ from the turns by {gap:+.1%}"


def _is_noisier_in_turns(pairs: Sequence[Pair]) -> bool:
    whole, turns = _log_ratios(pairs, False), _log_ratios(pairs, True)
    alone = max(_LEAST_SPREAD, statistics.stdev(whole)) if len(whole) > 2 else _UNKNOWN_SPREAD
    return len(turns) > 2 and statistics.stdev(turns) > 2 * alone


def obstacles(pairs: Sequence[Pair], margin: float) -> Iterator[Obstacle]:
    """Against a further pair in turns. There must be a whole pair. `margin` is in percent."""
    if _work_alone(pairs) < SHORTEST_RUN_NS:
        yield TOO_SHORT
    if turns := _in_turns(pairs):
        yield from map(Obstacle, _in_the_turns(turns, margin))
        yield from map(Obstacle, _against_whole_runs(pairs, margin))
        if _is_noisier_in_turns(pairs):
            yield Obstacle("the metric is noisier in turns than in whole runs", is_binding=False)


def allowance(pairs: Sequence[Pair], margin: float) -> Allowance:
    """For the estimate from the timed ones, of which only those in turns can hide anything."""
    timed = [pair for pair in pairs if pair.role == "timed"]
    if not (turns := _in_turns(timed)):
        return Allowance()
    share, work = len(turns) / len(timed), sum(pair.native.work_ns for pair in timed)
    # A stop falls into a wait of w with the chance w / turn, and then hides half of it.
    stops = (min(1, margin / 100 * pair.native.work_ns / pair.turn_ns) for pair in turns)
    # Without its own clock to keep even, a side is never stopped while it waits.
    waiting = sum(_extra_waiting(pair) for pair in turns if pair.own_clock)
    seen = (max(0, waiting) + max(0, sum(map(_extra_helpers, turns)))) / work
    return Allowance(
        lengthening=1 + share * max(0, _lengthening(pairs, 2) - 1),
        wait_share=share * statistics.fmean(stops) / 2,
        hidden_pct=100 * (seen + share * _disagreement(pairs, margin)),
    )
