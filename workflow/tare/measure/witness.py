"""Reads what the witness saw on each side, and judges whether only the container differed."""

from collections.abc import Collection, Mapping, Sequence

from tare.errors import TareError

# One rank's report: `namespace.mnt`, `status.Seccomp`, `sha256.bin/fio`, ...
Testimony = Mapping[str, str]

_CHECK_FLAGS = "remove the runtime flag or the site-wide bind that causes this."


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


def _check_contained(native: Testimony, other: Testimony) -> None:
    if other["namespace.mnt"] == native["namespace.mnt"]:
        raise TareError("the benchmark did not run in a container.", _CHECK_FLAGS)
    # Equal hashes cannot tell the host's copy from the image's; inodes can.
    shared = [
        f for f in _section(other, "sha256") if other[f"inode.{f}"] == native.get(f"inode.{f}")
    ]
    if shared:
        raise TareError(
            f"the container reads the host's copy of {shared[0]}, not the image's.", _CHECK_FLAGS
        )


def _check_own_kernel(native: Testimony, other: Testimony) -> None:
    if other["boot"] == native["boot"]:
        raise TareError("the benchmark did not run in a virtual machine.", _CHECK_FLAGS)
    if len(cpus_of(native)) != len(cpus_of(other)):
        raise TareError("the virtual machine has another number of CPUs.", _CHECK_FLAGS)


def _check_same_software(native: Testimony, other: Testimony) -> None:
    if foreign := [file for file in _section(native, "sha256") if file.startswith("/")]:
        raise TareError(
            f"the native run loads {foreign[0]} from outside its payload.",
            "check /etc/ld.so.preload on the node, and that envs/ lists every library needed.",
        )
    for section, what in (("sha256", "the file"), ("variable", "the variable")):
        if names := _differing(_section(native, section), _section(other, section)):
            raise TareError(f"{what} {names[0]} differs between the two sides.", _CHECK_FLAGS)


def _check_same_resources(native: Testimony, other: Testimony, uses_layer: bool) -> None:
    if cpus_of(native) != cpus_of(other):
        masks = (side["status.Cpus_allowed_list"] for side in (native, other))
        raise TareError("native got CPUs {}, but the container {}.".format(*masks), _CHECK_FLAGS)
    if not uses_layer and native["inode.scratch"] != other["inode.scratch"]:
        raise TareError("the container's working folder is not native's.", _CHECK_FLAGS)


def judge(
    native: Sequence[Testimony],
    runtime: Sequence[Testimony],
    *,
    is_container: bool,
    shares_kernel: bool,
    uses_layer: bool,
    under_slurm: bool,
) -> Collection[str]:
    """Flags for lesser doubts. A side that is not what was asked for raises a `TareError`."""
    flags = set()
    for native_rank, runtime_rank in zip(native, runtime, strict=True):
        _check_same_software(native_rank, runtime_rank)
        if not shares_kernel:
            _check_own_kernel(native_rank, runtime_rank)
            continue
        if is_container:
            _check_contained(native_rank, runtime_rank)
        _check_same_resources(native_rank, runtime_rank, uses_layer)
        if native_rank["limits"] != runtime_rank["limits"]:
            flags.add("different-limits")
        sees_host_cgroups = native_rank["namespace.cgroup"] == runtime_rank["namespace.cgroup"]
        if under_slurm and sees_host_cgroups and native_rank["cgroup"] != runtime_rank["cgroup"]:
            flags.add("outside-job-cgroup")
    return flags
