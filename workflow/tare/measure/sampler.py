"""CPU and memory of a node during a run, kept in memory until the run is over."""

import statistics
import time
from typing import Any

INTERVAL_SECONDS = 0.5
# /proc/stat counts in ticks of 10 ms, and each sample costs a little CPU time.
SHORTEST_INTERVAL = 0.1
_POINTS_WANTED, _MOST_POINTS = 20, 600


def interval_for(run_seconds: float) -> float:
    return min(INTERVAL_SECONDS, max(SHORTEST_INTERVAL, run_seconds / _POINTS_WANTED))


def _cpu_ticks() -> tuple[int, int, int]:
    """All, busy and waiting for I/O, summed over the node's CPUs."""
    with open("/proc/stat", "rb") as file:
        ticks = [int(field) for field in file.readline().split()[1:9]]
    idle, iowait = ticks[3], ticks[4]
    return sum(ticks), sum(ticks) - idle - iowait, iowait


def used_memory_mib() -> float:
    """Without the page cache, which the kernel gives back when asked."""
    with open("/proc/meminfo", "rb") as file:
        total, _, available = (int(file.readline().split()[1]) for _ in range(3))
    return (total - available) / 1024


def _shares(before: tuple[int, int, int], after: tuple[int, int, int]) -> tuple[float, float]:
    total, busy, iowait = (max(0, now - then) for then, now in zip(before, after, strict=True))
    return min(100, 100 * busy / max(total, 1)), min(100, 100 * iowait / max(total, 1))


class Sampler:
    """Made just before a run. The owner calls `sample` at every interval, and then `finish`."""

    def __init__(self) -> None:
        self._idle_memory = used_memory_mib()
        self._start, self._first = time.monotonic(), _cpu_ticks()
        self._last = self._first
        self._samples: list[tuple[float, float, float, float]] = []

    def sample(self) -> None:
        ticks, seconds = _cpu_ticks(), time.monotonic() - self._start
        self._samples.append((seconds, *_shares(self._last, ticks), used_memory_mib()))
        self._last = ticks

    def finish(self) -> dict[str, Any]:
        """Empty for a run that ended before the first sample."""
        if not self._samples:
            return {}
        cpu_mean, iowait_mean = _shares(self._first, _cpu_ticks())
        _, cpu, iowait, memory = zip(*self._samples, strict=True)
        summary = {
            "cpu_mean": cpu_mean,
            "cpu_peak": max(*cpu, cpu_mean),
            "iowait_mean": iowait_mean,
            "iowait_peak": max(*iowait, iowait_mean),
            "memory_mean": statistics.fmean(memory),
            "memory_peak": max(memory),
            "memory_before": self._idle_memory,
        }
        step = -(-len(self._samples) // _MOST_POINTS)
        groups = (self._samples[at : at + step] for at in range(0, len(self._samples), step))
        points = [[statistics.fmean(part) for part in zip(*group, strict=True)] for group in groups]
        names = ("seconds", "cpu_pct", "iowait_pct", "memory_mib")
        return {
            **{name: round(value, 2) for name, value in summary.items()},
            "series": {name: [round(p[at], 2) for p in points] for at, name in enumerate(names)},
        }
