"""Finds the processes of a side, stops and continues them, and tells what they have used."""

import ctypes
import os
import signal
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

# A thread must run in order to stop, perhaps on the CPU that we are using.
_NAP_SECONDS = 20e-6
# A parent that is inside vfork() cannot stop before its child has got on.
_STUCK_NS = 20_000_000
_clock_of = ctypes.CDLL(None).clock_getcpuclockid


def _read(path: str) -> bytes:
    """Empty once the process is gone. This runs at every turn, so it does without buffers."""
    try:
        file = os.open(path, os.O_RDONLY)
        try:
            return os.read(file, 1024)
        finally:
            os.close(file)
    except OSError:
        return b""


def _status(folder: str) -> list[bytes]:
    """The state and the parent, then the rest."""
    return _read(f"{folder}/stat").rpartition(b")")[2].split(None, 2)


def _numbers_in(folder: str) -> set[int]:
    with suppress(OSError):
        return {int(name) for name in os.listdir(folder) if name.isdecimal()}
    return set()


class NewProcesses:
    """Those that began after this was made. Not every kernel lists a process's children."""

    def __init__(self) -> None:
        self._old = _numbers_in("/proc")
        self._parents: dict[int, int] = {}

    def refresh(self) -> None:
        alive = _numbers_in("/proc")
        self._old &= alive
        known = {pid: up for pid, up in self._parents.items() if pid in alive and up in alive}
        for pid in alive - self._old - known.keys():
            if status := _status(f"/proc/{pid}"):
                known[pid] = int(status[1])
        self._parents = known

    @property
    def all(self) -> set[int]:
        return set(self._parents)

    def below(self, roots: Collection[int]) -> list[int]:
        """Parents come before their children."""
        found: list[int] = []
        while roots := {pid for pid, parent in self._parents.items() if parent in roots}:
            found += roots
        return found

    def eldest_above(self, pid: int) -> int:
        """Under srun or an engine's daemon, a side's first process is no child of ours."""
        while self._parents.get(pid) in self._parents:
            pid = self._parents[pid]
        return pid

    def children_of(self, parent: int) -> set[int]:
        return {pid for pid, above in self._parents.items() if above == parent}


def cpu_ns(pids: Iterable[int]) -> dict[int, int]:
    """/proc counts a process's CPU time only in ticks of 10 ms."""
    used, clock = {}, ctypes.c_int()
    for pid in pids:
        with suppress(OSError):
            if _clock_of(pid, ctypes.byref(clock)) == 0:
                used[pid] = time.clock_gettime_ns(clock.value)
    return used


class Family:
    """All processes below a side's `tare-watch`es, which adopt those that lose their parents."""

    def __init__(self, table: NewProcesses, watches: Collection[int]) -> None:
        self._table, self._watches = table, watches
        self.members = table.below(watches)
        # By thread, the time that it has run, and that it has waited for a CPU.
        self._times: dict[str, tuple[int, int]] = {}

    def _look(self) -> list[int]:
        """Gives those that are new."""
        self._table.refresh()
        known, self.members = set(self.members), self._table.below(self._watches)
        return [pid for pid in self.members if pid not in known]

    def _threads(self) -> Iterator[str]:
        for pid in self.members:
            yield from (f"/proc/{pid}/task/{each}" for each in _numbers_in(f"/proc/{pid}/task"))

    def _has_runner(self) -> bool:
        return any(_status(thread)[:1] == [b"R"] for thread in self._threads())

    def is_running(self) -> bool:
        return self._has_runner() or (bool(self._look()) and self._has_runner())

    @staticmethod
    def _send(pids: Iterable[int], number: int) -> None:
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def resume(self) -> None:
        """Children first, so that no parent finds a stopped child."""
        self._send(reversed(self.members), signal.SIGCONT)

    def stop(self) -> int | None:
        """Returns when no thread runs any more, with the last time at which one did.

        None if they cannot be stopped now, and go on running.
        """
        began = last = time.monotonic_ns()
        self._send(self.members, signal.SIGSTOP)
        while last < began + _STUCK_NS:
            time.sleep(_NAP_SECONDS)
            now, is_running = time.monotonic_ns(), self._has_runner()
            self._send(new := self._look(), signal.SIGSTOP)
            if not (is_running or new):
                return last
            last = now
        self.resume()
        return None

    def used(self) -> tuple[int, int]:
        """Since it was last asked: the time that its threads ran, and waited for a CPU."""
        times, ran, queued = {}, 0, 0
        for thread in self._threads():
            if fields := _read(f"{thread}/schedstat").split():
                times[thread] = now = int(fields[0]), int(fields[1])
                before = self._times.get(thread, (0, 0))
                ran, queued = ran + now[0] - before[0], queued + now[1] - before[1]
        self._times = times
        return ran, queued
