"""Keeps hold of every process that a block starts, and ends them."""

import ctypes
import os
import signal
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

import psutil

from tare.measure.timing import await_child, children_signalled

# Set for everything that a block starts, so that it can be found after a `kill -9` of the driver.
TOKEN_VARIABLE = "TARE_BLOCK"

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_GRACE_SECONDS = 2


class Interrupted(KeyboardInterrupt):
    """We were told to stop, by Ctrl-C or another signal."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def stop_on_signals() -> None:
    """Turn the first stop signal, or our parent's death, into `Interrupted`."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        for each in _STOP_SIGNALS:
            signal.signal(each, lambda number, frame: None)
        raise Interrupted(number)

    for number in _STOP_SIGNALS:
        signal.signal(number, interrupt)
    _prctl(_PR_SET_PDEATHSIG, signal.SIGHUP)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds stop signals back until a clean-up is over."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def adopt_orphans() -> None:
    """Daemons that a runtime forks off then stay our children instead of becoming init's."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def children() -> set[int]:
    try:
        # Usually there are none, which this tells without reading all of /proc.
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return set()
    return {child.pid for child in psutil.Process().children()}


def await_stragglers(known: Collection[int]) -> None:
    """Let a runtime's helpers finish, so that they do not slow the other side's next run."""
    deadline = time.monotonic() + _GRACE_SECONDS
    while (left := children().difference(known)) and time.monotonic() < deadline:
        for pid in left:
            with suppress(ChildProcessError), children_signalled():
                await_child(pid, deadline - time.monotonic())


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _end(processes: Sequence[psutil.Process]) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in processes:
            with suppress(psutil.Error):
                process.send_signal(number)
        deadline = time.monotonic() + _GRACE_SECONDS
        while any(map(_is_running, processes)) and time.monotonic() < deadline:
            time.sleep(0.005)


def end_descendants(spared: Collection[int]) -> None:
    """End our children, except `spared`, and all below them."""
    # What is forked while we are at it turns up as our child in the next pass.
    for _ in range(3):
        doomed = children().difference(spared)
        family: list[psutil.Process] = []
        for pid in doomed:
            with suppress(psutil.Error):
                child = psutil.Process(pid)
                family += [child, *child.children(recursive=True)]
        _end(family)
        for pid in doomed:
            with suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)


def marked(token: str) -> list[psutil.Process]:
    """A block's processes, also those that are not below us: a dead driver's, or a launcher's."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(TOKEN_VARIABLE) == token:
                found.append(process)
    return found


def meeting_point(token: str) -> Path:
    """The file at which a run's ranks wait for each other. They remove it once all are there."""
    return Path("/dev/shm", f"tare-ranks-{token}")


def end_marked(token: str) -> None:
    _end(marked(token))
    unmet = meeting_point(f"{token}-*")
    for file in unmet.parent.glob(unmet.name):
        file.unlink(missing_ok=True)
