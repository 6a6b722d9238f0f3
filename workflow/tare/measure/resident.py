"""A side that stays up between rounds: one launch, in which `tare-resident` starts each run."""

import contextlib
import ctypes
import os
import select
import socket
import struct
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

import psutil

from tare.benchmarks.contract import Command
from tare.errors import TareError
from tare.measure import processes
from tare.measure.command_line import CommandLines, Side
from tare.measure.timing import Started, memory_file, text_of
from tare.subprocesses import last_lines

_SOCKET = "resident.socket"
_REMEDY = "give the case a number as its `rounds`, so that every run starts anew."
_POLL_SECONDS = 0.05
_LAUNCH_SECONDS, _FAREWELL_SECONDS = 180, 30


def _cpu_clocks(roots: set[int]) -> list[int]:
    """For these processes and all below them. /proc counts CPU time only in ticks of 10 ms."""
    family = set(roots)
    for pid in roots:
        with contextlib.suppress(psutil.Error):
            family |= {child.pid for child in psutil.Process(pid).children(recursive=True)}
    clock, clock_of = ctypes.c_int(), ctypes.CDLL(None).clock_getcpuclockid
    return [clock.value for pid in family if clock_of(pid, ctypes.byref(clock)) == 0]


def _split(lines: CommandLines, side: Side, command: Command) -> tuple[list[str], list[str]]:
    """The launch and the run, which takes the same last steps as one that is launched alone."""
    argv = lines.argv(side, command)
    inside = argv.index(str(lines.image.prefix / "bin/tare-enter"))
    return argv[:inside], argv[inside:]


@dataclass
class Resident:
    _lines: CommandLines
    _side: Side
    _launch: list[str]
    _connection: socket.socket
    _messages: IO[bytes]
    _roots: set[int]
    _clocks: list[int] = field(default_factory=list)
    _command: Command | None = None
    _words: list[str] = field(default_factory=list)

    def choose(self, command: Command) -> list[str]:
        """Make this the command that `start` runs. Gives the launch's words and the run's."""
        if command != self._command:
            self._command, self._words = command, _split(self._lines, self._side, command)[1]
        return [*self._launch, *self._words]

    def find_processes(self) -> None:
        """After the warm-up, when a pausing program is among them."""
        self._clocks = _cpu_clocks(self._roots)

    def cpu_ns(self) -> dict[int, int]:
        """What each of its processes has used so far, the runtime's helpers included."""
        used = {}
        for clock in self._clocks:
            with contextlib.suppress(OSError):
                used[clock] = time.clock_gettime_ns(clock)
        return used

    def _gone(self) -> TareError:
        said = last_lines(text_of(self._messages))
        return TareError(f"a side ended between its rounds: {said}", _REMEDY)

    def _await_end(self, seconds: float) -> int | None:
        if not select.select([self._connection], [], [], seconds)[0]:
            return None
        with contextlib.suppress(ConnectionError):
            if answer := self._connection.recv(4):
                return os.waitstatus_to_exitcode(struct.unpack("i", answer)[0])
        raise self._gone()

    def start(self, stdout: int, stderr: int) -> Started:
        request = os.fsencode("".join(f"{word}\0" for word in self._words))
        try:
            socket.send_fds(self._connection, [request], [stdout, stderr])
        except ConnectionError:
            raise self._gone() from None
        return self._await_end


def _accept(
    listener: socket.socket, launch: subprocess.Popen[Any], messages: IO[bytes], timeout: float
) -> socket.socket:
    deadline = time.monotonic() + timeout
    while not select.select([listener], [], [], _POLL_SECONDS)[0]:
        if launch.poll() is not None or time.monotonic() > deadline:
            raise TareError(f"a side cannot stay up: {last_lines(text_of(messages))}", _REMEDY)
    return listener.accept()[0]


@contextlib.contextmanager
def resident(
    lines: CommandLines, side: Side, command: Command, timeout: float
) -> Iterator[Resident]:
    """After a failure, its processes are left to the node's clean-up."""
    argv, others = _split(lines, side, command)[0], processes.children()
    options = ["--pausing"] if lines.case.pauses else []
    argv += [str(lines.image.prefix / "bin/tare-resident"), *options, _SOCKET]
    with (
        memory_file() as messages,
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener,
    ):
        # A socket's full path may have only 107 bytes.
        with contextlib.chdir(lines.folder):
            listener.bind(_SOCKET)
        listener.listen()
        launch = subprocess.Popen(
            argv,
            env=lines.environment(side),
            cwd=lines.folder,
            stdin=subprocess.DEVNULL,
            stdout=messages,
            stderr=messages,
            process_group=0,
        )
        with _accept(listener, launch, messages, max(timeout, _LAUNCH_SECONDS)) as connection:
            (lines.folder / _SOCKET).unlink()
            lines.runtimes[side].check(text_of(messages))
            # Under a daemon, the contained process is no child of ours.
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            roots = (processes.children() - others) | {struct.unpack("3i", peer)[0]}
            yield Resident(lines, side, argv, connection, messages, roots - {0})
        with contextlib.suppress(subprocess.TimeoutExpired):
            launch.wait(_FAREWELL_SECONDS)
