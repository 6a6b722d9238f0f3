"""One pair in turns: both sides are up at once, and only one of them runs at a time."""

import contextlib
import os
import random
import select
import signal
import socket
import struct
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import IO, Any

from tare.base.clock import utc
from tare.base.errors import TareError
from tare.benchmarks.contract import Command
from tare.measure import limits, processes, timing
from tare.measure.command_line import Side
from tare.measure.family import Family, NewProcesses, cpu_ns
from tare.measure.sides import Sides
from tare.measure.watch import take_reports, watched

# Below the scratch folder, for the side that goes first and the other. Of one length, since a
# program's memory layout follows the length of its paths.
FOLDERS = ("first", "other")
_GATE = "gate"
# Turns of one length could beat with a period of the program.
_JITTER = 0.25
_POLL_SECONDS, _LAUNCH_POLL_SECONDS = 0.001, 0.05
_FAREWELL_SECONDS = 30
# In a busy turn, a side is idle for less than this share.
_BUSY = 0.05
# A program that times itself has loaded when it is first busy for this share of its turns on end.
# MPI's start waits, after reading a compressed image has kept it busy for a third of a short run.
_MAIN_STRETCH = 0.4


class CannotTakeTurns(TareError):
    """Found at the gate, before either program has run."""


@dataclass
class Player:
    """One side of the pair."""

    side: Side
    run: dict[str, Any]
    streams: tuple[IO[bytes], IO[bytes]]
    launch: int = 0
    # To each rank's `tare-watch`, with its process id. And those whose programs have not ended.
    watches: dict[socket.socket, int] = field(default_factory=dict)
    awaited: set[socket.socket] = field(default_factory=set)
    # Its launcher's and runtime's first processes.
    elders: set[int] = field(default_factory=set)
    has_fixed_layout: bool = True
    has_failed: bool = False
    start_ns: int = 0
    # Each turn's length, with the time that its threads ran and waited for a CPU in it.
    turns: list[tuple[int, int, int]] = field(default_factory=list)
    work_ns: int = 0
    # The time of its first turns that it lets pass.
    delay_ns: int = 0
    # With its delay, and the turns that it kept after its end.
    taken_ns: int = 0
    helper_ns: int = 0

    def await_end(self, seconds: float) -> None:
        for connection in select.select(self.awaited, [], [], max(0, seconds))[0]:
            self.awaited.remove(connection)
            self.has_failed |= _byte_from(connection) != b"\0"
        if self.has_failed:
            self.awaited.clear()

    def idle_ns(self, cpus: int, own_clock: bool, stolen_ns: int) -> tuple[int, int]:
        """As `Share` has them: between its busy turns, and at its edges."""
        idle = [max(0, length - ran - queued) for length, ran, queued in self.turns]
        # No turn saw the processes that ended in it, which in the last turn are all.
        unseen = self.run.get("cpu_ns", 0) - sum(ran for _, ran, _ in self.turns)
        idle[-1] = max(0, idle[-1] - unseen)
        unseen = max(0, unseen - cpus * self.turns[-1][0])
        whole = range(1, len(idle) - 1)
        busy = [at for at in whole if idle[at] < _BUSY * self.turns[at][0]] or [0, len(idle)]
        length = max(1, round(_MAIN_STRETCH * len(idle))) if own_clock else 1
        stretches = zip(busy, busy[length - 1 :], strict=False)
        span, begin = min(((end - at, at) for at, end in stretches), default=(len(idle), busy[0]))
        # While a virtual machine's host has the CPUs, the program seems to wait.
        first = begin if span < length + stolen_ns * len(idle) / self.work_ns else busy[0]
        inner = sum(idle[first : busy[-1]])
        return max(0, inner - unseen), max(0, sum(idle) - inner - max(0, unseen - inner))


def _byte_from(connection: socket.socket) -> bytes:
    with contextlib.suppress(ConnectionError):
        return connection.recv(1)
    return b""


def _keep_busy(length_ns: int) -> None:
    until = time.monotonic_ns() + length_ns
    while time.monotonic_ns() < until:
        pass


def _peer(connection: socket.socket) -> int:
    """Its process id as we see it, whatever PID namespace it is in."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    pid: int = struct.unpack("3i", credentials)[0]
    with contextlib.suppress(OSError), open(f"/proc/{pid}/comm") as name:
        os.kill(pid, 0)
        if name.read().strip() == "tare-watch":
            return pid
    raise CannotTakeTurns("the runtime's processes are out of our reach.")


class Turns:
    """With `own_clock`, the program's clock must lose the same share of time on both sides."""

    def __init__(self, sides: Sides, turn_ns: int, own_clock: bool, timeout: float) -> None:
        self._sides, self._turn_ns, self._own_clock = sides, turn_ns, own_clock
        self._timeout, self._table = timeout, NewProcesses()
        self.players: list[Player] = []

    def _await_ranks(self, player: Player, gate: socket.socket) -> None:
        deadline = time.monotonic() + self._timeout
        while len(player.watches) < self._sides.workload.ranks:
            if select.select([gate], [], [], _LAUNCH_POLL_SECONDS)[0]:
                player.watches[connection := gate.accept()[0]] = 0
                player.watches[connection] = _peer(connection)
                player.has_fixed_layout &= _byte_from(connection) == b"\1"
            elif timing.has_ended(player.launch) or time.monotonic() > deadline:
                player.has_failed = True
                return
        player.awaited = set(player.watches)

    def _launch(self, player: Player, command: Command, options: Sequence[str]) -> None:
        """Up to the gate. Nothing else runs meanwhile, so the start is measured whole."""
        lines, run = self._sides.lines, player.run
        run["command"] = watched(lines.argv(player.side, command), lines.image, *options)
        environment = lines.environment(player.side)
        # A socket's full path may have only 107 bytes.
        with socket.socket(socket.AF_UNIX) as gate, contextlib.chdir(lines.folder):
            gate.bind(_GATE)
            gate.listen(self._sides.workload.ranks)
            begin, run["started_ns"] = time.monotonic_ns(), time.time_ns()
            streams = (stream.fileno() for stream in player.streams)
            player.launch = timing.spawn(run["command"], environment, *streams)
            self._await_ranks(player, gate)
            player.start_ns = time.monotonic_ns() - begin
            os.unlink(_GATE)
        self._table.refresh()
        player.elders = self._table.children_of(os.getpid())
        player.elders |= {self._table.eldest_above(pid) for pid in player.watches.values()}
        for other in self.players[:-1]:
            player.elders -= other.elders

    def _check_quota(self, player: Player) -> None:
        cpus = len(self._sides.lines.cpus) * self._sides.workload.ranks
        if (quota := min(map(limits.cpu_quota, player.watches.values()))) < cpus:
            raise CannotTakeTurns(f"the {player.side} side has a quota of {quota:g} CPUs.")

    def _is_over_limit(self, player: Player, further_ns: int = 0) -> bool:
        is_late = player.work_ns + further_ns > self._timeout * 1e9
        return is_late or timing.printed_bytes(*player.streams) > timing.MOST_OUTPUT

    def _run_for(self, player: Player, family: Family, length: int) -> int:
        """Gives the time that it really had."""
        begin = time.monotonic_ns()
        family.resume()
        while player.awaited and (left := begin + length - time.monotonic_ns()) > 0:
            player.await_end(left / 1e9)
        while player.awaited:
            # A wait would go on in the other side's turn, so the turn lasts until it is over.
            may_stop = self._own_clock or family.is_running()
            if may_stop and (end := family.stop()):
                return end - begin
            if self._is_over_limit(player, time.monotonic_ns() - begin):
                break
            player.await_end(_POLL_SECONDS)
        end = time.monotonic_ns()
        # What it has left running in the background.
        while not family.stop() and not self._is_over_limit(player, time.monotonic_ns() - begin):
            player.await_end(_POLL_SECONDS)
        return end - begin

    def _take_turn(self, player: Player, family: Family, length: int) -> None:
        if (delay := min(length, player.delay_ns - player.taken_ns)) > 0:
            _keep_busy(delay)
            player.taken_ns += delay
            length -= delay
        if player.awaited and player.taken_ns >= player.delay_ns:
            had = self._run_for(player, family, length)
            player.turns.append((had, *family.used()))
            player.work_ns += had
            player.taken_ns += had
            length -= had
        # The other side's clock must go on losing half of its time, on a CPU that is as busy.
        if self._own_clock and not player.awaited and any(each.awaited for each in self.players):
            _keep_busy(length)
            player.taken_ns += max(0, length)

    def _helpers(self, player: Player, family: Family) -> set[int]:
        return {*player.elders, *self._table.below(player.elders)}.difference(family.members)

    def _play(self) -> None:
        families = [Family(self._table, set(each.watches.values())) for each in self.players]
        # From a random phase, so that a stop is as likely at one point of the program as another.
        share, due = random.random(), 0
        while any(player.awaited for player in self.players):
            due += (length := round(share * self._turn_ns))
            for at, player in enumerate(self.players):
                other = self.players[1 - at]
                # The first side's clock may run already, and must lose a whole turn at this stop.
                if self._own_clock and at and due == length:
                    _keep_busy(self._turn_ns - length)
                before = cpu_ns(helpers := self._helpers(other, families[1 - at]))
                own = due - player.taken_ns if self._own_clock else length
                self._take_turn(player, families[at], own)
                other.helper_ns += sum(t - before.get(p, t) for p, t in cpu_ns(helpers).items())
                if player.has_failed or self._is_over_limit(player):
                    player.has_failed = True
                    return
            share = random.uniform(1 - _JITTER, 1 + _JITTER)

    def _end(self, player: Player) -> None:
        """At our hang-up, `tare-watch` kills what is left and lets its container end."""
        if not player.launch:
            return
        begin, is_cut_short = time.monotonic_ns(), player.awaited or not player.watches
        for connection in player.watches:
            connection.close()
        has_hung = not player.watches and not timing.has_ended(player.launch)
        exit_code = None if has_hung else timing.await_child(player.launch, _FAREWELL_SECONDS)
        end_ns = time.monotonic_ns() - begin
        if exit_code is None:
            os.killpg(player.launch, signal.SIGKILL)
            os.waitpid(player.launch, 0)
        player.run.update(
            timing.output_of(*player.streams),
            started=utc(player.run["started_ns"]),
            wall_ns=player.start_ns + player.work_ns + end_ns,
            work_ns=player.work_ns,
            turn_ns=self._turn_ns,
            exit_code=None if is_cut_short and player.watches else exit_code,
        )
        take_reports(player.run)

    @contextlib.contextmanager
    def _player(self, side: Side, role: str) -> Iterator[Player]:
        run = {"side": side, "role": role, "load": os.getloadavg()[0], "files": {}}
        with timing.memory_file() as stdout, timing.memory_file() as stderr:
            self.players.append(player := Player(side, run, (stdout, stderr)))
            try:
                yield player
            finally:
                with processes.uninterrupted():
                    self._end(player)

    def run(
        self, commands: Mapping[Side, Command], role: str, fixed_layout: bool, lag_ns: int
    ) -> None:
        """In the order of `commands`. Adds the runs to the sides' own, or only one that failed.

        The runtime's side begins `lag_ns` before native, or after it if that is negative.
        """
        sides, known = self._sides, processes.children()
        sides.node.reset(next(iter(commands.values())).files, FOLDERS)
        layout = ["--fixed-layout"] if fixed_layout else []
        with timing.children_signalled(), ExitStack() as players:
            for (side, command), folder in zip(commands.items(), FOLDERS, strict=True):
                player = players.enter_context(self._player(side, role))
                player.delay_ns = max(0, lag_ns if side == "native" else -lag_ns)
                self._launch(player, command, ["--gate", _GATE, folder, *layout])
                if player.has_failed:
                    break
                self._check_quota(player)
            else:
                self._play()
        processes.await_stragglers(known)
        failed = [player for player in self.players if player.has_failed]
        for player in failed or self.players:
            folder = FOLDERS[self.players.index(player)]
            player.run["files"] = sides.node.collect(commands[player.side].outputs, folder)
            sides.runs.append(player.run)
            sides.check_end(player.side, player.run, self._timeout)
        if failed:
            raise TareError(
                f"the {failed[0].side} side ended without its program's status.",
                "try by hand the command in the evidence under results/failed.",
            )
