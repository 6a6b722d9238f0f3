"""The one place that knows how the two sides share a round: whole, or in turns."""

import os
import random
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tare import machine
from tare.base.errors import TareError
from tare.benchmarks.contract import Command
from tare.benchmarks.parsing import ParsedRun
from tare.measure import limits, output, pair_checks
from tare.measure.command_line import SIDES, Side
from tare.measure.gpu_use import run_showing_gpu_use
from tare.measure.pair_checks import Obstacle
from tare.measure.sides import Sides
from tare.measure.turns import CannotTakeTurns, Turns
from tare.records.pairs import Pair, Pairs, Role, Share
from tare.study.case import COLD, TURNS, WHOLE
from tare.study.site import LOCAL_STORAGE
from tare.units import MIB

Order = tuple[Side, Side]
_Runs = dict[Side, dict[str, Any]]

# A whole pair goes before each of the first so many groups of pairs in turns, then before fewer.
_FIRST_CHECKS, _FIRST_GAP, _LATER_GAP = 4, 3, 9
# Of the memory that is there, both sides together may take so much.
_MEMORY_SHARE = 0.8
_HASH_SEEDS = ("PYTHONHASHSEED", "PERL_HASH_SEED")
_MOST_PADS, _LONGEST_PAD = 16, 256


def _known_obstacles(sides: Sides, command: Command) -> Iterator[Obstacle]:
    case, benchmark = sides.case, sides.case.benchmark
    is_plain = not (command.then or command.companions or command.pulls or command.ranks_apart)
    binding = {
        "the case runs on several nodes": case.workload.nodes > 1,
        "a GPU would work in the other side's turns": case.gpus,
        "the case has cold caches": case.cache == COLD,
        "the case measures a storage": benchmark.uses_storage or case.storage != LOCAL_STORAGE,
        "the case has counters": case.counters,
        "the runtime has a kernel of its own": not sides.node.runtime.shares_kernel,
        "the benchmark times more than its program's own work": not is_plain
        or not (benchmark.times_itself or command.watched),
        "the kernel keeps no scheduler statistics": not os.path.exists("/proc/self/schedstat"),
    }
    yield from (Obstacle(reason) for reason, holds in binding.items() if holds)
    if not benchmark.times_one_stretch:
        yield Obstacle("the benchmark does not time one long stretch of work", is_binding=False)


class Pairing:
    """`recorded` grows by each pair, and `earlier` is what the comparison's other blocks saw."""

    def __init__(self, sides: Sides, earlier: Pairs) -> None:
        self._sides, self._case, benchmark = sides, sides.case, sides.case.benchmark
        # The twins that share the case's records read other metrics, from other files.
        own = sides.workload
        workloads = [own, *(replace(own, parameters=each) for each in self._case.also_read_with)]
        commands = [benchmark.command(workload, sides.setting) for workload in workloads]
        self._command = replace(commands[0], outputs=[n for c in commands for n in c.outputs])
        self._warm_up = benchmark.command(own, replace(sides.setting, warm_up=True))
        self._own_clock = any(map(benchmark.has_own_clock, workloads))
        self._kept = output.KeptOutput(
            lambda run: [benchmark.read(workload, run) for workload in workloads],
            [pattern for workload in workloads for pattern in benchmark.result_patterns(workload)],
        )
        self._pairs, self.recorded = list(earlier.pairs), Pairs()
        # The times of this block's warm-up runs, unless they were cut short.
        self._warm_ups: list[int] = []
        if self._case.pairing == WHOLE:
            self.recorded.reason = "it was asked for"
        self._heed([Obstacle(earlier.reason)] if earlier.reason else [])
        self._heed(_known_obstacles(sides, self._command))

    @property
    def takes_turns(self) -> bool:
        return not self.recorded.reason

    def _heed(self, obstacles: Iterator[Obstacle] | Sequence[Obstacle]) -> None:
        is_forced = self._case.pairing == TURNS
        for obstacle in obstacles if self.takes_turns else ():
            if obstacle.is_binding or not is_forced:
                self.recorded.reason = obstacle.reason.removesuffix(".")
                self._sides.flags.update(["turns-not-valid"] if is_forced else [])
                return

    def run_whole(self, reason: str) -> None:
        self._heed([Obstacle(reason, is_binding=False)])

    def _with_shared_luck(self, order: Order, pads: bool) -> dict[Side, Command]:
        """Drawn for each pair: a choice that is fixed for a study would be a bias of its own."""
        luck = dict.fromkeys(_HASH_SEEDS, str(random.randrange(1, 2**32)))
        if self._case.as_site:
            luck |= {name: os.environ[name] for name in luck if name in os.environ}
        # Where the layout is fixed, these move the stack and what a program keeps of them.
        for number in range(random.randint(1, _MOST_PADS) if pads else 0):
            luck[f"TARE_PAD_{number}"] = "x" * random.randint(1, _LONGEST_PAD)
        lines = self._sides.lines
        lengths = {side: len(lines.runtimes[side].working_folder(lines.folder)) for side in order}
        commands = {}
        for side in order:
            # HOME and TMPDIR hold the working folder, whose path is longer on one side.
            evening = {"TARE_PAD": "xx" * (1 + max(lengths.values()) - lengths[side])}
            environment = {**luck, **(evening if pads else {}), **self._command.environment}
            commands[side] = replace(self._command, environment=environment, watched=True)
        return commands

    def _read(self, run: dict[str, Any], number: int) -> ParsedRun:
        if number:
            run["round"] = number
        parsed = self._sides.read(run)
        self._kept.shrink(run)
        return parsed

    def _share(self, run: dict[str, Any], parsed: ParsedRun, **more: int) -> Share:
        cost = self._sides.cost(parsed)
        return Share(run.get("work_ns", run["wall_ns"]), cost, run.get("disk_bytes", 0), **more)

    def _note(self, pair: Pair) -> None:
        self._pairs.append(pair)
        self.recorded.pairs.append(pair)
        self._heed(pair_checks.obstacles(self._pairs, self._case.margin))

    def _whole(self, order: Order, role: Role, number: int = 0) -> None:
        is_watched = role == "check" or self._command.watched
        commands = self._with_shared_luck(order, pads=False) if is_watched else {}
        runs: _Runs = {}
        parsed = {}
        for side in order:
            runs[side] = self._sides.run(side, commands.get(side, self._command), role)
            parsed[side] = self._read(runs[side], number)
        self._case.benchmark.check_answers(parsed["native"], parsed["runtime"])
        if role == "check" or any(pair.turn_ns for pair in self._pairs):
            native, runtime = (self._share(runs[side], parsed[side]) for side in SIDES)
            memory = sum(map(_peak_bytes, runs.values()))
            self._note(Pair(role, machine.node_name(), native, runtime, memory))

    def _in_turns(self, order: Order, role: Role, number: int = 0) -> None:
        sides, turn = self._sides, pair_checks.turn_length(self._pairs, self._own_clock)
        cpus = sides.nodes[0]["usable_cpus"][: len(sides.lines.cpus) * sides.workload.ranks]
        # The trial finds out whether a seccomp filter refuses it on one side.
        is_fixed = all(pair.same_layout for pair in self._pairs if pair.turn_ns)
        turns, stolen = Turns(sides, turn, self._own_clock, sides.timeout), limits.stolen_ns(cpus)
        commands = self._with_shared_luck(order, pads=is_fixed)
        turns.run(commands, role, is_fixed, pair_checks.lag(self._pairs))
        stolen = limits.stolen_ns(cpus) - stolen
        parsed, shares = {}, {}
        for player in turns.players:
            # Of a failed block, the last run tells the side that failed.
            sides.runs.remove(player.run)
            sides.runs.append(player.run)
            parsed[player.side] = self._read(player.run, number)
            idle, edge = player.idle_ns(len(cpus), self._own_clock, stolen)
            helper = player.helper_ns // sides.workload.ranks
            shares[player.side] = self._share(
                player.run, parsed[player.side], idle_ns=idle, edge_idle_ns=edge, helper_ns=helper
            )
        self._case.benchmark.check_answers(parsed["native"], parsed["runtime"])
        pair = Pair(role, machine.node_name(), shares["native"], shares["runtime"], turn_ns=turn)
        is_fixed = all(player.has_fixed_layout for player in turns.players)
        self._note(replace(pair, own_clock=self._own_clock, same_layout=is_fixed, stolen_ns=stolen))

    def _try_turns(self, order: Order) -> None:
        """The program has just run whole, so whatever fails here is laid to the turns."""
        first = len(self._sides.runs)
        try:
            self._in_turns(order, "trial")
        except CannotTakeTurns as error:
            self._heed([Obstacle(error.cause)])
        except (TareError, OSError) as error:
            cause = error.cause if isinstance(error, TareError) else str(error)
            self._heed([Obstacle(f"a trial in turns failed: {cause}")])
        for run in self._sides.runs[first:]:
            output.cut_unread(run)

    def _is_check_due(self) -> bool:
        roles = [pair.role for pair in self._pairs]
        if not roles.count("check"):
            return True
        since = roles[::-1].index("check")
        gap = _FIRST_GAP if roles.count("check") < _FIRST_CHECKS else _LATER_GAP
        return roles[len(roles) - since :].count("timed") >= gap

    def prepare(self, order: Order) -> None:
        """What has to come before a pair in turns: a whole pair now and then, and one trial."""
        if not self.takes_turns:
            return
        if self._is_check_due():
            # So that checks, too, have each side first as often as the other.
            is_odd = sum(pair.role == "check" for pair in self._pairs) % 2
            self._whole(SIDES[::-1] if is_odd else SIDES, "check")
        self._heed(pair_checks.obstacles(self._pairs, self._case.margin))
        if max(pair.memory_bytes for pair in self._pairs) > _MEMORY_SHARE * limits.memory_room():
            self._heed([Obstacle("there is too little memory for both sides at once")])
        if self.takes_turns and not any(pair.role == "trial" for pair in self._pairs):
            self._try_turns(order)

    def warm_up(self, order: Order, even_if_warm: bool = False) -> None:
        sides = self._sides
        # In turns, what a first run has to fetch would show as waiting. It is fetched once a host.
        is_warm = any(pair.host == machine.node_name() for pair in self._pairs)
        for side in () if self.takes_turns and is_warm and not even_if_warm else order:
            run_showing_gpu_use(sides, side, self._warm_up, "warm-up")
        for run in sides.runs:
            output.cut_unread(run)
        if self._warm_up.argv == self._command.argv:
            self._warm_ups = [run["wall_ns"] for run in sides.runs if run["role"] == "warm-up"]
        if self._warm_ups and min(self._warm_ups) < pair_checks.SHORTEST_RUN_NS:
            self._heed([pair_checks.TOO_SHORT])

    @property
    def run_seconds(self) -> float:
        """As measured, or else as the benchmark expects."""
        took = [*self._warm_ups, *(pair.native.work_ns for pair in self._pairs)]
        expected = self._case.needs(self._sides.setting.node).seconds
        return statistics.fmean(took) / 1e9 if took else expected

    def round(self, order: Order, number: int) -> None:
        """Adds a timed run of each side. No pair is ever discarded, whatever it shows."""
        self.prepare(order)
        if self.takes_turns:
            try:
                return self._in_turns(order, "timed", number)
            except CannotTakeTurns as error:
                self._heed([Obstacle(error.cause)])
            except TareError:
                self._heed([Obstacle("a run failed while it took turns")])
                raise
        self._whole(order, "timed", number)


def _peak_bytes(run: dict[str, Any]) -> int:
    """A report has the largest process of each rank, and the node's samples may miss a peak."""
    usages = filter(None, run.get("usage", {}).values())
    sampled = (MIB * (usage["memory_peak"] - usage["memory_before"]) for usage in usages)
    return int(max([run.get("peak_bytes", 0), *sampled]))
