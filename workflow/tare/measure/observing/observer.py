"""Follows the processes below a run's `tare-watch`, and splits the run's time among their files."""

import os
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass

from tare.measure.family import NewProcesses
from tare.measure.observing.process import Process, read
from tare.measure.observing.sampling import PERIOD_NS, SamplingForbidden, ThreadSamples
from tare.records.observed import GENERATED, KERNEL, NOT_SAMPLED, WAITING

TICK_SECONDS = 0.01
_OURS = ("tare-watch", "tare-enter")
# Each takes a file descriptor.
_MOST_SAMPLED = 512
# A thread has work if it ran for this share of what the busiest did.
_BUSY_SHARE = 0.1


@dataclass
class _Thread:
    process: Process
    first_tick: int
    last_tick: int
    samples: ThreadSamples | None
    ran_ns: int = 0
    cpus: frozenset[int] = frozenset()


class Observer:
    """Made just before a run. The owner calls `tick` while that lasts, and then `finish`."""

    def __init__(self, token: str) -> None:
        self._token, self._table = token, NewProcesses()
        self._last_ns, self._ticks = time.monotonic_ns(), 0
        self._alive: dict[int, _Thread] = {}
        self._threads: list[_Thread] = []
        self._watches: set[int] = set()
        self.processes: dict[int, Process] = {}
        # The names of the runtime's processes that serve its image.
        self.helpers: set[str] = set()
        # By the path of each file that was loaded.
        self.inodes: dict[str, int] = {}
        self.offsets: dict[str, Counter[int]] = defaultdict(Counter)
        self.nanoseconds: dict[str, float] = defaultdict(float)
        self.obstacle = ""

    def _members(self) -> list[int]:
        self._table.refresh()
        members = self._table.below(self._watches)
        elders = set(map(self._table.eldest_above, self._watches))
        for pid in self._table.all.difference(members, self._watches):
            name = read(f"/proc/{pid}/comm").strip()
            if name == "tare-watch" and self._token in read(f"/proc/{pid}/cmdline"):
                self._watches.add(pid)
            elif "fuse" in name and self._table.eldest_above(pid) in elders:
                # Apptainer asks each of them for its options, and leaves it unreaped.
                self.helpers.update([name] if read(f"/proc/{pid}/cmdline") else [])
        # A watch's child has its name until it becomes the program.
        self._watches -= set(self._table.below(self._watches))
        return self._table.below(self._watches)

    def _attach(self, process: Process, thread: int) -> _Thread:
        samples = None
        if not self.obstacle and len(self._alive) < _MOST_SAMPLED:
            try:
                samples = ThreadSamples(thread)
            except SamplingForbidden as error:
                # A process that is just ending is refused too.
                if read(f"{process.folder}/maps") and not self.offsets:
                    self.obstacle = error.cause
            except OSError:
                pass
        self._threads.append(new := _Thread(process, self._ticks, self._ticks, samples))
        return new

    def _place_of(self, process: Process, address: int) -> str:
        if not process.mapping_at(address):
            process.read_mappings()
        if not (mapping := process.mapping_at(address)):
            return NOT_SAMPLED
        if not mapping.path.startswith("/"):
            return KERNEL if mapping.path == "[vdso]" else GENERATED
        self.inodes[mapping.path] = mapping.inode
        self.offsets[mapping.path][address - mapping.start + mapping.offset] += 1
        return mapping.path

    def _account_for(self, number: int, thread: _Thread, spent: Counter[str]) -> None:
        """What it ran and no sample shows was in the kernel."""
        process, before = thread.process, thread.ran_ns
        addresses = thread.samples.take() if thread.samples else []
        for address in addresses:
            spent[self._place_of(process, address)] += PERIOD_NS
        sampled = PERIOD_NS * len(addresses)
        fields = read(f"{process.folder}/task/{number}/schedstat").split()
        thread.ran_ns = int(fields[0]) if fields else before + sampled
        process.ran_ns += thread.ran_ns - before
        was_sampled = thread.samples and thread.first_tick < self._ticks
        spent[KERNEL if was_sampled else NOT_SAMPLED] += thread.ran_ns - before - sampled
        with suppress(OSError):
            thread.cpus = frozenset(os.sched_getaffinity(number))

    def _follow(self, members: list[int]) -> None:
        for pid in members:
            process = self.processes.setdefault(pid, Process(pid))
            known = process.mappings
            process.look()
            if process.name in _OURS:
                continue
            if process.mappings is not known:
                self.inodes |= {m.path: m.inode for m in process.mappings if m.path[:1] == "/"}
            for number in process.threads():
                if number not in self._alive:
                    self._alive[number] = self._attach(process, number)
                self._alive[number].last_tick = self._ticks

    def tick(self, is_over: bool = False) -> None:
        """Threads that run at once share the time that has passed, and the rest is waiting."""
        self._ticks += 1
        self._follow([] if is_over else self._members())
        spent, is_running = Counter[str](), bool(self._alive)
        for number, thread in list(self._alive.items()):
            self._account_for(number, thread, spent)
            if thread.last_tick < self._ticks:
                del self._alive[number]
                if thread.samples:
                    thread.samples.close()
        now = time.monotonic_ns()
        passed, self._last_ns = now - self._last_ns, now
        if is_running:
            ran = spent.total()
            # The kernel brings a thread's time up to date only now and then, so a tick may have
            # too much of it. The next one then has too little.
            share = passed / ran if ran > 1.5 * passed else 1
            self.nanoseconds[WAITING] += passed - share * ran
            for place, length in spent.items():
                self.nanoseconds[place] += share * length

    def finish(self, cpu_ns: float) -> None:
        """`cpu_ns` is what all its processes on this node used, also those that no tick saw."""
        self.tick(is_over=True)
        unseen = cpu_ns - sum(thread.ran_ns for thread in self._threads)
        moved = max(0, min(unseen, self.nanoseconds[WAITING]))
        self.nanoseconds[WAITING] -= moved
        self.nanoseconds[NOT_SAMPLED] += moved

    def _busy(self) -> list[_Thread]:
        most = max((thread.ran_ns for thread in self._threads), default=0)
        return [thread for thread in self._threads if thread.ran_ns >= _BUSY_SHARE * most]

    @property
    def busy_threads(self) -> int:
        busy = self._busy()
        starts = {thread.first_tick for thread in busy}
        return max(sum(t.first_tick <= tick <= t.last_tick for t in busy) for tick in starts)

    @property
    def cpus(self) -> list[int]:
        return sorted({cpu for thread in self._busy() for cpu in thread.cpus})
