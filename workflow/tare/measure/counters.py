"""Hardware counters of a whole run, launcher and runtime included, through `perf stat`."""

import shutil
from contextlib import suppress
from pathlib import Path

from tare.base.errors import TareError
from tare.base.subprocesses import run

_EVENTS = ("cycles", "instructions", "cache-misses", "dTLB-load-misses", "iTLB-load-misses")


def read_counts(report: str) -> dict[str, float]:
    """From perf's CSV. An event that the machine lacks has no number there."""
    counts: dict[str, float] = {}
    for line in report.splitlines():
        count, _, event, *_ = [*line.split(";"), "", ""]
        # Hybrid CPUs report `cpu_core/cycles/`, and unprivileged users get `cycles:u`.
        name = next((known for known in _EVENTS if known in event), None)
        if name and count.isdecimal():
            key = name.lower().replace("-", "_")
            counts[key] = counts.get(key, 0) + float(count)
    return counts


class Counters:
    """`events` is empty, and `words` too, where the machine counts nothing."""

    def __init__(self, folder: Path) -> None:
        self._report = folder / "counters.csv"
        self.events: list[str] = []
        self.words: list[str] = []
        if perf := shutil.which("perf"):
            # Steps that run at once each add their counts.
            words = [perf, "stat", "-x;", "--append", "-o", str(self._report)]
            words += ["-e", ",".join(_EVENTS), "--"]
            self._report.unlink(missing_ok=True)
            with suppress(TareError):
                run([*words, "true"], timeout=30)
                self.events = list(self.read())
                self.words = words if self.events else []

    def read(self) -> dict[str, float]:
        if not self._report.exists():
            return {}
        counts = read_counts(self._report.read_text())
        self._report.unlink()
        return counts
