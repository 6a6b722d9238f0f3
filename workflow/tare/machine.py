"""Facts about the machine that this process runs on. Never called while a plan is made."""

import os
import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from resource import RLIMIT_NOFILE, RLIMIT_NPROC, getrlimit

from tare.units import GIB, MIB, parse_size

_CPUS = Path("/sys/devices/system/cpu")
_NETWORK_FILESYSTEMS = (
    r"nfs4?|lustre|gpfs|beegfs|ceph|cifs|smb3|panfs|wekafs|dvs|fuse\.(sshfs|glusterfs|ceph.*|daos)"
)


@dataclass(frozen=True)
class NodeSize:
    """The defaults stand in until a preflight has seen a node of the site."""

    cpus: int = 16
    memory: int = 64 * GIB
    last_level_cache: int = 64 * MIB


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text().strip()
    return ""


def _cpuinfo(*keys: str) -> str:
    with open("/proc/cpuinfo") as lines:
        for line in lines:
            key, _, value = line.partition(":")
            if key.strip() in keys:
                return " ".join(value.split())
    return ""


def cpu_features() -> frozenset[str]:
    return frozenset(_cpuinfo("flags", "Features").split())


def privilege() -> str:
    return "root" if os.geteuid() == 0 else "rootless"


def host_name() -> str:
    return platform.node().partition(".")[0]


def node_name() -> str:
    """Slurm's name for this node, which need not be its host name; outside a job, the host name."""
    return os.environ.get("SLURMD_NODENAME") or host_name()


def identity() -> dict[str, str]:
    """What must stay the same for records to belong to one site."""
    return {
        "cpu": _cpuinfo("model name", "cpu", "CPU part") or platform.machine(),
        "architecture": platform.machine(),
        "kernel": platform.release(),
        "privilege": privilege(),
    }


def governor() -> str:
    return _read(_CPUS / "cpu0/cpufreq/scaling_governor") or "none"


def _last_level_cache() -> int:
    """The sum over all instances of the highest cache level."""
    caches = {
        (int(_read(index / "level") or 0), _read(index / "shared_cpu_list")): size
        for index in _CPUS.glob("cpu[0-9]*/cache/index[0-9]*")
        if (size := _read(index / "size")).strip("0K")
    }
    if not caches:
        return NodeSize.last_level_cache
    top = max(level for level, _ in caches)
    return sum(parse_size(size) for (level, _), size in caches.items() if level == top)


def node_size() -> NodeSize:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return NodeSize(len(os.sched_getaffinity(0)), memory, _last_level_cache())


def usable_cpus(smt: bool | None) -> list[int]:
    """Our CPUs, in the order to fill them.

    `smt` true fills each core's hardware threads in turn, false leaves the extra ones out, and
    None takes them last.
    """
    cores: dict[str, list[int]] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = _read(_CPUS / f"cpu{cpu}/topology/thread_siblings_list") or str(cpu)
        cores.setdefault(siblings, []).append(cpu)
    if smt:
        return [cpu for core in cores.values() for cpu in core]
    first = [core[0] for core in cores.values()]
    return first if smt is False else first + [cpu for core in cores.values() for cpu in core[1:]]


def filesystem_type(path: Path) -> str:
    """The type of the mount that holds a path."""
    real, found, depth = path.resolve(), "unknown", -1
    for line in _read(Path("/proc/self/mounts")).splitlines():
        _, mount_point, kind, *_ = line.split(" ")
        mount = Path(mount_point.replace("\\040", " "))
        if real.is_relative_to(mount) and len(mount.parts) >= depth:
            found, depth = kind, len(mount.parts)
    return found


def is_on_network(path: Path) -> bool:
    return bool(re.fullmatch(_NETWORK_FILESYSTEMS, filesystem_type(path)))


def is_in_memory(path: Path) -> bool:
    return filesystem_type(path) in ("tmpfs", "ramfs", "rootfs")


def has_fast_network() -> bool:
    """Whether a port of InfiniBand, Omni-Path, RoCE or EFA is up, or Slingshot is there."""
    states = Path("/sys/class/infiniband").glob("*/ports/*/state")
    return any("ACTIVE" in _read(state) for state in states) or any(
        Path("/sys/class/cxi").glob("cxi*")
    )


def host_limits() -> list[str]:
    """Engines raise these two limits; native's values keep the sides equal."""
    # Podman first lowers its own limit to pid_max, and may not be allowed to raise it again.
    pid_max = int(Path("/proc/sys/kernel/pid_max").read_text())
    processes = (min(n, pid_max) if n >= 0 else pid_max for n in getrlimit(RLIMIT_NPROC))
    return [
        "--ulimit=nofile={}:{}".format(*getrlimit(RLIMIT_NOFILE)),
        "--ulimit=nproc={}:{}".format(*processes),
    ]
