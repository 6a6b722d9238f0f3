"""A lock between nodes. It is a folder, since not every shared filesystem has file locks."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PULSE_SECONDS = 1.0
# Longer than NFS keeps a folder's attributes.
_DEAD_SECONDS = 90.0


def _acquire(lock: Path) -> None:
    """Nodes' clocks differ, so a holder is dead once we have watched its pulse stand still."""
    pulse, since = None, time.monotonic()
    while True:
        with suppress(FileExistsError):
            return lock.mkdir()
        with suppress(FileNotFoundError):
            if (latest := lock.stat().st_mtime_ns) != pulse:
                pulse, since = latest, time.monotonic()
            elif time.monotonic() - since > _DEAD_SECONDS:
                lock.rmdir()
        time.sleep(_PULSE_SECONDS / 4)


@contextmanager
def one_node_at_a_time(lock: Path) -> Iterator[None]:
    released = threading.Event()

    def beat() -> None:
        while not released.wait(_PULSE_SECONDS):
            with suppress(OSError):
                os.utime(lock)

    _acquire(lock)
    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield
    finally:
        released.set()
        heart.join()
        with suppress(FileNotFoundError):
            lock.rmdir()
