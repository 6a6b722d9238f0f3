"""Runs one command and times it, from just before its start to just after its end."""

import contextlib
import os
import signal
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from tare.clock import utc
from tare.errors import TareError
from tare.measure.sampler import INTERVAL_SECONDS
from tare.units import MIB

# A run that prints more is ended, and fails its block.
MOST_OUTPUT = 64 * MIB


class RunTimedOut(TareError):
    """A run was still going at its timeout."""


def _memory_file() -> IO[bytes]:
    """Output goes to memory: a pipe would need a busy reader, and a disk may be under test."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("tare-output"), "r+b")
    return tempfile.TemporaryFile(dir="/dev/shm")


def _text(file: IO[bytes]) -> str:
    return os.pread(file.fileno(), min(_size(file), MOST_OUTPUT), 0).decode(errors="replace")


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def timed_run(
    argv: Sequence[str],
    environment: Mapping[str, str],
    folder: Path,
    timeout: float,
    tick: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """The run as a record holds it. With `exit_code` None it still runs, and must be ended."""
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
    try:
        with _memory_file() as stdout, _memory_file() as stderr, contextlib.chdir(folder):
            redirections = [
                (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                (os.POSIX_SPAWN_DUP2, stdout.fileno(), 1),
                (os.POSIX_SPAWN_DUP2, stderr.fileno(), 2),
            ]
            deadline, exit_code = time.monotonic() + timeout, None
            started_ns, start = time.time_ns(), time.monotonic_ns()
            try:
                # Its own process group keeps Ctrl-C from it: we end it, and in order.
                pid = os.posix_spawnp(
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
            while True:
                left = max(0.0, deadline - time.monotonic())
                woken = signal.sigtimedwait({signal.SIGCHLD}, min(INTERVAL_SECONDS, left))
                ended, status = os.waitpid(pid, os.WNOHANG)
                end = time.monotonic_ns()
                if ended:
                    exit_code = os.waitstatus_to_exitcode(status)
                    break
                if not left or _size(stdout) + _size(stderr) > MOST_OUTPUT:
                    break
                if not woken:
                    tick()
            return {
                "command": list(argv),
                "started": utc(started_ns),
                "started_ns": started_ns,
                "wall_ns": end - start,
                "exit_code": exit_code,
                "printed_bytes": _size(stdout) + _size(stderr),
                "stdout": _text(stdout),
                "stderr": _text(stderr),
            }
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
