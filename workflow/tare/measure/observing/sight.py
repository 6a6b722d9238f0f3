"""Sums up what an observer saw of one run."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tare import machine
from tare.base.errors import TareError
from tare.images.inside import inside
from tare.measure.host_mpi import C_LIBRARY
from tare.measure.observing.instructions import built_for, cpu_instructions
from tare.measure.observing.libraries import libraries_by_role
from tare.measure.observing.observer import Observer
from tare.measure.variables import recorded_variables
from tare.records.observed import HotCode, Observed

# A shorter run is over before its libraries have been seen.
_SHORTEST_SECONDS = 0.025
_HOT_SHARE, _FEWEST_SAMPLES, _LEAST_SECONDS = 0.05, 10, 0.0005


@dataclass(frozen=True)
class Sight:
    observed: Observed
    # By the path at which the program saw each of its files, where the host can read that.
    files: Mapping[str, Path]


@dataclass(frozen=True)
class Container:
    """Where a container's files come from."""

    tree: Path
    staged: Path
    mounts: Sequence[tuple[str, str]]

    def file(self, path: str, inode: int) -> Path:
        """The image's copy, unless the inode shows that a bind covers it."""
        seen = Path(path)
        lent = (
            Path(at) / seen.relative_to(to) for at, to in self.mounts if seen.is_relative_to(to)
        )
        for candidate in (*lent, seen):
            with suppress(OSError):
                if candidate.stat().st_ino == inode:
                    return candidate
        return inside(self.tree, path)


def _files(observer: Observer, container: Container | None) -> dict[str, Path]:
    files = {}
    for path, inode in observer.inodes.items():
        with suppress(TareError, OSError):
            if (file := container.file(path, inode) if container else Path(path)).is_file():
                files[path] = file
    return files


def _code_of(file: Path, offsets: Mapping[int, int]) -> HotCode:
    """The C library chooses its instructions as it runs, so they tell nothing of its build."""
    return HotCode() if re.fullmatch(C_LIBRARY, file.name) else HotCode(*built_for(file, offsets))


def _hot_code(
    observer: Observer, files: Mapping[str, Path], time: Mapping[str, float]
) -> dict[str, HotCode]:
    least = _HOT_SHARE * sum(seconds for path, seconds in time.items() if path in files)
    return {
        path: _code_of(files[path], observer.offsets[path])
        for path, seconds in time.items()
        if path in files and seconds >= least and observer.offsets[path].total() >= _FEWEST_SAMPLES
    }


def sight_of(observer: Observer, container: Container | None, is_warm: bool) -> Sight | None:
    """None if its processes were too brief, or out of our reach."""
    spent = sorted(observer.nanoseconds.items(), key=lambda each: -each[1])
    time = {place: round(ns / 1e9, 4) for place, ns in spent if ns / 1e9 >= _LEAST_SECONDS}
    seen = [process for process in observer.processes.values() if process.most_threads]
    if not any(process.is_known for process in seen) or sum(time.values()) < _SHORTEST_SECONDS:
        return None
    busiest, files = max(seen, key=lambda process: process.ran_ns), _files(observer, container)
    under_image = [busiest.filesystem_of(busiest.program)]
    if container:
        under_image += [*sorted(observer.helpers), machine.filesystem_type(container.staged)]
    observed = Observed(
        libraries_by_role(files, time),
        recorded_variables(busiest.environment),
        max(process.most_threads for process in seen),
        observer.busy_threads,
        observer.cpus,
        busiest.huge_pages or "not in use",
        " on ".join(dict.fromkeys(filter(None, under_image))),
        busiest.filesystem_of(busiest.working_folder),
        time,
        _hot_code(observer, files, time),
        cpu_instructions(),
        observer.obstacle,
        is_warm,
    )
    return Sight(observed, files)
