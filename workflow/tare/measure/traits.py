"""What the witness saw differ from native, in words that stay the same from block to block."""

from collections.abc import Iterable

from tare.measure.witness import Testimony
from tare.records.shapes import Paired
from tare.study.trait_names import (
    NETWORK_NAMESPACE,
    SECCOMP,
    STORE_BYPASS,
    USER_NAMESPACE,
    WORKING_FOLDER,
)

# These hold numbers that are new at every start, so all that counts is that they differ.
_IDENTITIES = {
    "namespace.user": USER_NAMESPACE,
    "namespace.net": NETWORK_NAMESPACE,
    "namespace.mnt": "mount namespace",
    "namespace.pid": "PID namespace",
    "namespace.ipc": "IPC namespace",
    "namespace.uts": "UTS namespace",
    "namespace.cgroup": "cgroup namespace",
    "cgroup": "cgroup",
    "inode.scratch": WORKING_FOLDER,
    "boot": "kernel",
}
_APART = ("the host's", "its own")
_SETTINGS = {
    "status.Speculation_Store_Bypass": STORE_BYPASS,
    "status.SpeculationIndirectBranch": "indirect branches",
    "status.NoNewPrivs": "no new privileges",
    "status.CapEff": "capabilities",
    "status.Mems_allowed_list": "memory nodes",
    "uid": "user id",
    "mount.root": "root filesystem",
    "filesystem.payload": "payload filesystem",
    "filesystem.scratch": "scratch filesystem",
    "limits": "limits",
}


def _filters(testimony: Testimony) -> str:
    # Kernels before 5.9 tell only whether there is one.
    is_filtered = testimony.get("status.Seccomp", "0") != "0"
    return testimony.get("status.Seccomp_filters", "1" if is_filtered else "0")


def differing_traits(native: Testimony, other: Testimony) -> dict[str, tuple[str, str]]:
    """Each with native's value and the other side's."""
    found = {}
    if _filters(native) != _filters(other):
        found[SECCOMP] = _filters(native), f"{_filters(other)} filter(s)"
    for key, name in (_SETTINGS | _IDENTITIES).items():
        if native.get(key) != other.get(key):
            values = native.get(key, "unknown"), other.get(key, "unknown")
            found[name] = _APART if key in _IDENTITIES else values
    return found


def traits_between(native: Testimony, other: Testimony) -> dict[str, str]:
    return {
        name: values[1] if values == _APART else f"{values[1]}, natively {values[0]}"
        for name, values in differing_traits(native, other).items()
    }


def traits_of(stored: Paired) -> dict[str, str]:
    """Of the first rank, since all are started alike."""
    return traits_between(stored.witness.native[0], stored.witness.runtime[0])


def seen_in(records: Iterable[Paired]) -> dict[str, str]:
    """The traits of any of the records, each with all the values that it had."""
    values: dict[str, set[str]] = {}
    for stored in records:
        for name, value in traits_of(stored).items():
            values.setdefault(name, set()).add(value)
    return {name: " or ".join(sorted(found)) for name, found in values.items()}
