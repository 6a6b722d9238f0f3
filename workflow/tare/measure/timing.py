"""Runs one command and times it, from just before its start to just after its end."""

import contextlib
import fcntl
import os
import select
import signal
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

from tare.base.clock import utc
from tare.base.errors import TareError
from tare.measure.sampler import INTERVAL_SECONDS
from tare.units import MIB

# A run that prints more is ended, and fails its block.
MOST_OUTPUT = 64 * MIB

# Waits at most so many seconds for a run, and gives its exit code once it has one.
Started = Callable[[float], int | None]


class RunTimedOut(TareError):
    """A run was still going at its timeout."""


def memory_file() -> IO[bytes]:
    """Output goes to memory: a pipe would need a busy reader, and a disk may be under test."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("tare-output"), "r+b")
    return tempfile.TemporaryFile(dir="/dev/shm")


def _text_of(file: IO[bytes]) -> str:
    return os.pread(file.fileno(), min(_size(file), MOST_OUTPUT), 0).decode(errors="replace")


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def printed_bytes(stdout: IO[bytes], stderr: IO[bytes]) -> int:
    return _size(stdout) + _size(stderr)


def output_of(stdout: IO[bytes], stderr: IO[bytes]) -> dict[str, Any]:
    size = printed_bytes(stdout, stderr)
    return {"printed_bytes": size, "stdout": _text_of(stdout), "stderr": _text_of(stderr)}


def timed(
    start: Callable[[int, int], Started], timeout: float, tick: Callable[[], None], interval: float
) -> dict[str, Any]:
    """The run as a record holds it. With `exit_code` None it still runs, and must be ended.

    `start` is given the descriptors for the run's output and errors.
    """
    with memory_file() as stdout, memory_file() as stderr:
        deadline = time.monotonic() + timeout
        # In this order, a delay between the two cannot put a program's own time past its run.
        begin, started_ns = time.monotonic_ns(), time.time_ns()
        await_end = start(stdout.fileno(), stderr.fileno())
        while True:
            left = max(0.0, deadline - time.monotonic())
            exit_code = await_end(min(interval, left))
            end, printed = time.monotonic_ns(), printed_bytes(stdout, stderr)
            if exit_code is not None or not left or printed > MOST_OUTPUT:
                break
            tick()
        return {
            "started": utc(started_ns),
            "started_ns": started_ns,
            "wall_ns": end - begin,
            "exit_code": exit_code,
            **output_of(stdout, stderr),
        }


@contextlib.contextmanager
def children_signalled() -> Iterator[None]:
    """Within this, `await_child` wakes as soon as a child ends."""
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def has_ended(pid: int) -> bool:
    return bool(os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))


def _sleep_until_end(pid: int, seconds: float) -> None:
    """Other threads, such as NumPy's, can take the signal. Linux before 5.3 has nothing else."""
    try:
        process = os.pidfd_open(pid)
    except (OSError, AttributeError):
        signal.sigtimedwait({signal.SIGCHLD}, seconds)
        return
    try:
        (waiting := select.poll()).register(process, select.POLLIN)
        waiting.poll(1000 * seconds)
    finally:
        os.close(process)


def await_child(pid: int, seconds: float) -> int | None:
    deadline = time.monotonic() + seconds
    while True:
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        if (left := deadline - time.monotonic()) <= 0:
            return None
        _sleep_until_end(pid, left)


def spawn(argv: Sequence[str], environment: Mapping[str, str], stdout: int, stderr: int) -> int:
    redirections = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_DUP2, stdout, 1),
        (os.POSIX_SPAWN_DUP2, stderr, 2),
    ]
    try:
        # Its own process group keeps Ctrl-C from it: we end it, and in order.
        return os.posix_spawnp(
            argv[0],
            list(argv),
            environment,
            file_actions=redirections,
            setpgroup=0,
            setsigmask=(),
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
        )
    except OSError as error:
        raise TareError(
            f"{argv[0]} cannot be started: {error.strerror}.",
            "if the stage is mounted noexec, set `stage` in the site file.",
        ) from None


def timed_run(
    argv: Sequence[str],
    environment: Mapping[str, str],
    folder: Path,
    timeout: float,
    tick: Callable[[], None] = lambda: None,
    interval: float = INTERVAL_SECONDS,
) -> dict[str, Any]:
    def start(stdout: int, stderr: int) -> Started:
        return partial(await_child, spawn(argv, environment, stdout, stderr))

    with children_signalled(), contextlib.chdir(folder):
        return {"command": list(argv), **timed(start, timeout, tick, interval)}


def timed_together(
    commands: Sequence[Sequence[str]],
    environment: Mapping[str, str],
    folder: Path,
    timeout: float,
    tick: Callable[[], None],
    interval: float,
) -> dict[str, Any]:
    """As one run, which ends with the last of them or the first that fails."""
    began: dict[int, int] = {}
    took: list[int] = []

    def await_all(seconds: float) -> int | None:
        deadline = time.monotonic() + seconds
        while True:
            for pid in list(filter(has_ended, began)):
                took.append(time.monotonic_ns() - began.pop(pid))
                if exit_code := await_child(pid, 0):
                    return exit_code
            if not began:
                return 0
            if not signal.sigtimedwait({signal.SIGCHLD}, max(0.0, deadline - time.monotonic())):
                return None

    def start(stdout: int, stderr: int) -> Started:
        # Linux need not lock a memory file's position, and two writers would then overwrite.
        for descriptor in (stdout, stderr):
            fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_APPEND)
        for argv in commands:
            now = time.monotonic_ns()
            began[spawn(argv, environment, stdout, stderr)] = now
            # Else one that ends early would be timed until the last has been started.
            if exit_code := await_all(0):
                return lambda seconds: exit_code
        return await_all

    with children_signalled(), contextlib.chdir(folder):
        run = timed(start, timeout, tick, interval)
    return {"command": list(commands[0]), **run, "launches_ns": took}
