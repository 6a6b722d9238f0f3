"""Two calls never make one study's tables and figures at once.

Snakemake deletes a job's outputs before it runs, which would pull them from under the other call.
A call that measures needs its turn only now and then, and lets another draw in between.
"""

import fcntl
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tare import layout
from tare.run.folder import Call

# Longer than Snakemake takes from asking for a job's params to its start.
_IDLE_SECONDS = 3


def _open(file: Path) -> int:
    return os.open(file, os.O_CREAT | os.O_RDWR, 0o666)


def _try_lock(descriptor: int, kind: int) -> bool:
    """Lustre is often mounted without locks. Then everybody has the lock."""
    try:
        fcntl.flock(descriptor, kind)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


@contextmanager
def drawing(call: Call) -> Iterator[None]:
    """For a job, whose call then keeps its turn."""
    with call.drawing.open("a+") as mark:
        _try_lock(mark.fileno(), fcntl.LOCK_SH)
        yield


class DrawingTurn:
    def __init__(self, call: Call) -> None:
        self._lock = _open(layout.CALLS.with_name(f"drawing-{call.plan.study}"))
        self._jobs = _open(call.drawing)
        self._guard, self._last_use = threading.Lock(), 0.0

    def take(self) -> None:
        with self._guard:
            if not self._last_use and not _try_lock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB):
                print("tare: waiting for another call, which draws this study", file=sys.stderr)
                _try_lock(self._lock, fcntl.LOCK_EX)
            self._last_use = time.monotonic()

    def give_up_if_idle(self) -> None:
        with self._guard, suppress(OSError):
            if not self._last_use:
                return
            if not _try_lock(self._jobs, fcntl.LOCK_EX | fcntl.LOCK_NB):
                self._last_use = time.monotonic()
                return
            fcntl.flock(self._jobs, fcntl.LOCK_UN)
            if time.monotonic() - self._last_use > _IDLE_SECONDS:
                fcntl.flock(self._lock, fcntl.LOCK_UN)
                self._last_use = 0
