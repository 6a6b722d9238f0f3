"""What a block may leave on a node. It is noted first, in case the driver is killed."""

import os
import platform
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
import psutil

from tare.base.files import replace_text
from tare.base.subprocesses import remove_tree
from tare.measure import processes
from tare.measure.node_folders import RUNNING, empty_folder, folders_of, is_ours, node_folder
from tare.runtimes.catalog import runtime_types
from tare.study.site import Site


def scratch_in(base: Path, token: str) -> Path:
    return base / f"tare-scratch-{token}"


@dataclass(frozen=True)
class Owner:
    host: str
    pid: int
    # Tells it from a later process with the same number.
    started: float

    @classmethod
    def this_process(cls) -> "Owner":
        return cls(platform.node(), os.getpid(), psutil.Process().create_time())

    @property
    def is_dead(self) -> bool:
        """Only its own node can tell."""
        if self.host != platform.node():
            return False
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.pid)
            is_same = abs(process.create_time() - self.started) < 1
            return not is_same or process.status() == psutil.STATUS_ZOMBIE
        return True


@dataclass(frozen=True)
class Leftovers:
    owner: Owner
    token: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]+$")]
    # Empty where another node looks after the scratch folder.
    scratch_base: str
    stage: str
    runtime: str
    binary: str
    # Each holds a copy of this note: the node's, which all projects read, and those in use.
    folders: Sequence[str]

    @property
    def _notes(self) -> list[Path]:
        name = f"{RUNNING}{self.token}-{self.owner.host}.json"
        return [Path(folder, name) for folder in self.folders]

    def note(self) -> None:
        for file in self._notes:
            replace_text(file, msgspec.json.encode(self).decode())

    def end_processes(self) -> None:
        processes.end_marked(self.token)
        if (kind := runtime_types().get(self.runtime)) and is_ours(Path(self.stage)):
            kind(Path(self.stage), binary=self.binary).stop()

    def remove_files(self) -> None:
        if self.scratch_base:
            remove_tree(scratch_in(Path(self.scratch_base), self.token))
        if is_ours(Path(self.stage)):
            empty_folder(Path(self.stage, "tmp"))

    def forget(self) -> None:
        for file in self._notes:
            file.unlink(missing_ok=True)


def _noted_in(folder: Path) -> Iterable[Leftovers]:
    for file in sorted(folder.glob(f"{RUNNING}*.json")) if is_ours(folder) else ():
        # One that we cannot read stays, for the release that wrote it.
        with suppress(OSError, msgspec.DecodeError):
            yield msgspec.json.decode(file.read_bytes(), type=Leftovers)


def erase_leftovers(site: Site) -> None:
    """Of any project. Call with the node's lock held."""
    for folder in dict.fromkeys((node_folder(), *folders_of(site))):
        for each in [each for each in _noted_in(folder) if each.owner.is_dead]:
            each.end_processes()
            each.remove_files()
            each.forget()
