"""Keeps idle containers alive around a run, and weighs them."""

import fcntl
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from tare.base.errors import TareError
from tare.base.subprocesses import last_lines, run
from tare.benchmarks.contract import Command
from tare.measure import processes
from tare.measure.command_line import CommandLines, Side
from tare.measure.sampler import used_memory_mib
from tare.units import MIB

# An idle program adds a byte to the first file, and then waits for our lock on the second.
_ARRIVALS, _GATE = "arrivals", "gate"
# In a virtual machine it prints this instead, and waits to be ended. See runtimes/qemu/boot.py.
_GUEST_ARRIVAL, _CONSOLES = b"tare-idle is up", ".tare-vm*/console"


def _arrived(folder: Path) -> int:
    count = (folder / _ARRIVALS).stat().st_size
    for console in folder.glob(_CONSOLES):
        with suppress(FileNotFoundError):
            count += _GUEST_ARRIVAL in console.read_bytes()
    return count


def _start(
    lines: CommandLines, side: Side, idle: Command, timeout: float
) -> subprocess.Popen[bytes]:
    log = lines.folder / "companions.log"
    before, deadline = _arrived(lines.folder), time.monotonic() + timeout
    with log.open("ab") as output:
        process = subprocess.Popen(
            lines.argv(side, idle),
            env=lines.environment(side),
            cwd=lines.folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
    while _arrived(lines.folder) == before:
        if process.poll() is not None or time.monotonic() > deadline:
            raise TareError(
                f"idle container {before + 1} did not start: {last_lines(log.read_text())}",
                "keep fewer alive, or raise the limits on processes and open files.",
            )
        time.sleep(0.002)
    return process


def _proportional_memory(token: str, others: set[int]) -> float:
    """Of the runtime's processes and the contained ones, in MiB. Shared pages count once."""
    family = {process.pid: process for process in processes.marked(token)}
    for pid in processes.children() - others:
        with suppress(psutil.Error):
            child = psutil.Process(pid)
            family |= {each.pid: each for each in (child, *child.children(recursive=True))}
    total = 0
    for process in family.values():
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / MIB


def _image_bytes(lines: CommandLines, side: Side) -> int:
    """On this node. An engine keeps the layer unpacked, in a storage of its own."""
    staged = (
        lines.node.staged if lines.runtimes[side].is_container else lines.image.prefix.resolve()
    )
    if staged.is_dir():
        return int(run(["du", "--summarize", "--bytes", staged]).split()[0])
    return staged.stat().st_size or lines.image.oci_archive.stat().st_size


@contextmanager
def companions(
    lines: CommandLines, side: Side, command: Command, timeout: float, record: dict[str, Any]
) -> Iterator[None]:
    if not command.companions:
        yield
        return
    Path(lines.folder / _ARRIVALS).touch()
    idle = Command([*command.companion_argv, _ARRIVALS, _GATE])
    with (lines.folder / _GATE).open("w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        others, memory_before = processes.children(), used_memory_mib()
        alive = [_start(lines, side, idle, timeout) for _ in range(command.companions)]
        record["companions"] = {
            "count": len(alive),
            "process_memory_mib": _proportional_memory(lines.token, others),
            "node_memory_mib": used_memory_mib() - memory_before,
            "image_bytes": _image_bytes(lines, side),
            "load": os.getloadavg()[0],
        }
        yield
        if any(process.poll() is not None for process in alive):
            raise TareError("an idle container ended early.", "check the node's free memory.")
    try:
        for process in alive:
            if not lines.runtimes[side].shares_kernel:
                os.killpg(process.pid, signal.SIGTERM)
            process.wait(timeout)
    except subprocess.TimeoutExpired:
        raise TareError("an idle container did not stop.", "try the runtime by hand.") from None
