"""Reads what the witness saw on each side, and judges whether only the container differed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tare.base.errors import TareError

# One rank's report: `namespace.mnt`, `status.Seccomp`, `sha256.bin/fio`, ...
Testimony = Mapping[str, str]

_CHECK_FLAGS = "remove the runtime flag or the site-wide bind that causes this."
_STAGE_ANEW = f"run again, which stages the images anew. If it recurs, {_CHECK_FLAGS}"


def read_testimonies(output: str) -> list[dict[str, str]]:
    """One for each rank that finished its report, in rank order."""
    ranks: dict[int, dict[str, str]] = {}
    for line in output.splitlines():
        fields = line.split("\t", 3)
        if len(fields) == 4 and fields[0].endswith("tare-witness") and fields[1].isdecimal():
            _, rank, key, value = fields
            report = ranks.setdefault(int(rank), {})
            report[key] = f"{report[key]}; {value}" if key in report else value
    return [report for _, report in sorted(ranks.items()) if report.pop("complete", "") == "yes"]


def cpus_of(testimony: Testimony) -> set[int]:
    spans = (span.split("-") for span in testimony["status.Cpus_allowed_list"].split(","))
    return {cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)}


def _section(testimony: Testimony, name: str) -> dict[str, str]:
    prefix = f"{name}."
    return {k.removeprefix(prefix): v for k, v in testimony.items() if k.startswith(prefix)}


def _differing(first: Mapping[str, str], second: Mapping[str, str]) -> list[str]:
    return sorted(key for key in {*first, *second} if first.get(key) != second.get(key))


@dataclass(frozen=True)
class Expectation:
    is_container: bool = True
    shares_kernel: bool = True
    uses_layer: bool = False
    under_slurm: bool = False
    # A supplied program may load the host's libraries, and the sides may differ under a flag.
    is_supplied: bool = False
    has_unlike_sides: bool = False
    # An unchanged image of the user gets the payload from the host.
    borrows_payload: bool = False
    # Host paths that both sides are meant to share.
    bound: Sequence[str] = ()
    # Whether the runtime cannot but show the host's copy of the payload.
    shows_host_payload: bool = False
    gpus: int = 0
    # With `launch: site`, or in an arm that changes the container, the sides are meant to differ.
    as_site: bool = False
    is_changed: bool = False


def _unbound_files(testimony: Testimony, expected: Expectation) -> list[str]:
    """The payload's are named relative to it."""
    files = [
        f for f in _section(testimony, "sha256") if f[0] == "/" or not expected.borrows_payload
    ]
    bound = [Path(bind).resolve() for bind in expected.bound]
    return [file for file in files if not any(map(Path(file).is_relative_to, bound))]


def _check_contained(native: Testimony, other: Testimony, expected: Expectation) -> None:
    if other["namespace.mnt"] == native["namespace.mnt"]:
        raise TareError("the benchmark did not run in a container.", _CHECK_FLAGS)
    # Equal hashes cannot tell the host's copy from the image's; inodes can.
    for file in [] if expected.shows_host_payload else _unbound_files(other, expected):
        if (inode := other.get(f"inode.{file}")) and inode == native.get(f"inode.{file}"):
            raise TareError(
                f"the container reads the host's copy of {file}, not the image's.", _CHECK_FLAGS
            )


def _check_own_kernel(native: Testimony, other: Testimony) -> None:
    if other["boot"] == native["boot"]:
        raise TareError("the benchmark did not run in a virtual machine.", _CHECK_FLAGS)
    if len(cpus_of(native)) != len(cpus_of(other)):
        raise TareError("the virtual machine has another number of CPUs.", _CHECK_FLAGS)


def files_differ(native: Testimony, other: Testimony) -> bool:
    return _section(native, "sha256") != _section(other, "sha256")


def software_differences(native: Testimony, other: Testimony) -> list[str]:
    return [
        f"{what} {name} differs between the two sides."
        for section, what in (("sha256", "the file"), ("variable", "the variable"))
        for name in _differing(_section(native, section), _section(other, section))
    ]


def _check_same_software(native: Testimony, other: Testimony, expected: Expectation) -> None:
    if foreign := [file for file in _unbound_files(native, expected) if file.startswith("/")]:
        raise TareError(
            f"the native run loads {foreign[0]} from outside its payload.",
            "check /etc/ld.so.preload on the node, and that envs/ lists every library needed. "
            "What the host's MPI needs belongs under `binds` in the site file.",
        )
    if differences := software_differences(native, other):
        raise TareError(
            differences[0], _STAGE_ANEW if files_differ(native, other) else _CHECK_FLAGS
        )


def _check_same_resources(native: Testimony, other: Testimony, uses_layer: bool) -> None:
    if cpus_of(native) != cpus_of(other):
        masks = (side["status.Cpus_allowed_list"] for side in (native, other))
        raise TareError("native got CPUs {}, but the container {}.".format(*masks), _CHECK_FLAGS)
    if not uses_layer and native["inode.scratch"] != other["inode.scratch"]:
        raise TareError("the container's working folder is not native's.", _CHECK_FLAGS)


def _check_gpus(native: Testimony, other: Testimony, wanted: int) -> None:
    for testimony, side, remedy in (
        (native, "the native run", "check the node's driver, and that the job has the GPUs."),
        (other, "the container", "check by hand that this runtime can use a GPU on the node."),
    ):
        if (found := len(_section(testimony, "gpu"))) < wanted:
            why = f": {testimony['gpu_error']}" if "gpu_error" in testimony else ""
            raise TareError(f"{side} sees {found} of {wanted} GPU(s){why}.", remedy)
    for what, seen in (
        ("GPUs", [", ".join(_section(side, "gpu").values()) for side in (native, other)]),
        ("GPU driver", [side.get("gpu_driver", "") for side in (native, other)]),
    ):
        if seen[0] != seen[1]:
            raise TareError(
                f"native got the {what} {seen[0]}, but the container {seen[1]}.", _CHECK_FLAGS
            )


def _left_the_job(native: Testimony, other: Testimony) -> bool:
    """Each run is a step with a cgroup of its own. Slurm's versions name the one above it
    differently, so that name is taken from native's."""
    jobs = re.findall(r":(/[^;]*?job_\d+|/[^;]*?(?=/step_))", native["cgroup"])
    return bool(jobs) and not any(f":{job}/" in f"{other['cgroup']}/" for job in jobs)


def _observe_rank(native: Testimony, other: Testimony, expected: Expectation) -> Iterator[str]:
    """The row must still be about a container that runs the image's program."""
    if expected.is_container and expected.shares_kernel:
        if other["namespace.mnt"] == native["namespace.mnt"]:
            raise TareError("the benchmark did not run in a container.", _CHECK_FLAGS)
        key = f"inode.{other['program']}"
        is_images = other["program"] in _unbound_files(other, expected)
        if is_images and other[key] == native.get(key) and not expected.is_changed:
            yield "payload-from-host"
    if files_differ(native, other) or (expected.has_unlike_sides and expected.is_container):
        yield "different-binaries"


def _judge_rank(native: Testimony, other: Testimony, expected: Expectation) -> Iterator[str]:
    if expected.shows_host_payload:
        yield "payload-from-host"
    if expected.gpus:
        _check_gpus(native, other, expected.gpus)
    if only_observes := expected.as_site or expected.is_changed:
        yield from _observe_rank(native, other, expected)
    elif not expected.is_supplied:
        _check_same_software(native, other, expected)
    elif software_differences(native, other) or (
        expected.has_unlike_sides and expected.is_container
    ):
        yield "different-binaries"
    if not expected.shares_kernel:
        _check_own_kernel(native, other)
        return
    if not only_observes:
        if expected.is_container:
            _check_contained(native, other, expected)
        _check_same_resources(native, other, expected.uses_layer)
    if native["limits"] != other["limits"]:
        yield "different-limits"
    sees_host_cgroups = native["namespace.cgroup"] == other["namespace.cgroup"]
    if expected.under_slurm and sees_host_cgroups and _left_the_job(native, other):
        yield "outside-job-cgroup"


def _can_share_memory(ranks: Sequence[Testimony]) -> bool:
    keys = ("inode.shm", "namespace.ipc", "namespace.pid", "namespace.user")
    views = {(rank["host"], *(rank.get(key) for key in keys)) for rank in ranks}
    return len(views) == len({rank["host"] for rank in ranks})


def judge(
    native: Sequence[Testimony], runtime: Sequence[Testimony], expected: Expectation
) -> set[str]:
    """Flags for lesser doubts. A side that is not what was asked for raises a `TareError`."""
    pairs = zip(native, runtime, strict=True)
    flags = {flag for pair in pairs for flag in _judge_rank(*pair, expected)}
    return flags if _can_share_memory(runtime) else flags | {"no-shared-memory"}
