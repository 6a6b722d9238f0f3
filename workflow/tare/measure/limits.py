"""What the kernel allows a process: its cgroups' CPU quota and memory, and the CPUs' steal."""

import math
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_CGROUPS = Path("/sys/fs/cgroup")


def _folders(pid: int, controller: str) -> Iterator[Path]:
    """Its cgroup and all above it, whose limits hold too. For cgroup v1 and v2."""
    for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
        _, names, path = line.split(":", 2)
        if not names or controller in names.split(","):
            own = Path(path.lstrip("/"))
            yield from (_CGROUPS / names / each for each in (own, *own.parents))


def _numbers(folder: Path, *files: str) -> list[int]:
    """Empty where the files are missing, or say `max`."""
    with suppress(OSError, ValueError):
        return [int(word) for file in files for word in (folder / file).read_text().split()]
    return []


def cpu_quota(pid: int) -> float:
    """In CPUs."""
    found = (
        _numbers(folder, "cpu.max") or _numbers(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        for folder in _folders(pid, "cpu")
    )
    return min((each[0] / each[1] for each in found if each and each[0] > 0), default=math.inf)


def memory_room() -> int:
    """What the runs that we start may use, in bytes."""
    limits = (
        limit
        for folder in _folders(os.getpid(), "memory")
        for file in ("memory.max", "memory.high", "memory.limit_in_bytes")
        for limit in _numbers(folder, file)
    )
    return min([int(psutil.virtual_memory().available), *limits])


def stolen_ns(cpus: Collection[int]) -> int:
    """Since boot, a hypervisor's share of each of these CPUs on average."""
    names = {f"cpu{cpu}" for cpu in cpus}
    lines = (line.split() for line in Path("/proc/stat").read_text().splitlines())
    ticks = sum(int(fields[8]) for fields in lines if fields[0] in names)
    return ticks * 10**9 // (os.sysconf("SC_CLK_TCK") * len(cpus))
