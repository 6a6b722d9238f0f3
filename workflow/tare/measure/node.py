"""One node's part in a block: staged images, a scratch folder, and leaving nothing behind."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tare import machine
from tare.base.errors import TareError
from tare.base.hashing import remembered_hashes
from tare.base.subprocesses import run
from tare.base.text import decode, read_bytes
from tare.images.host_program import is_elf
from tare.images.inside import inside
from tare.measure import gpus, processes, stage
from tare.measure.leftovers import Leftovers, Owner, erase_leftovers, scratch_in
from tare.measure.node_folders import claim, empty_folder, node_folder
from tare.measure.node_lock import node_lock
from tare.measure.page_cache import CachedFiles
from tare.measure.sampler import Sampler
from tare.measure.timing import MOST_OUTPUT
from tare.runtimes.contract import LAYER, Launch
from tare.runtimes.native import Control, Native
from tare.study.diagnosis import Change
from tare.study.plan import Comparison
from tare.study.site import LAYER_STORAGE, Site, expanded
from tare.units import MIB, format_size


def node_facts(site: Site) -> dict[str, Any]:
    return {
        "host": machine.host_name(),
        **machine.identity(),
        "governor": machine.governor(),
        "size": asdict(machine.node_size()),
        "usable_cpus": machine.usable_cpus(site.smt),
        "load": os.getloadavg(),
    }


def check_free_space(folder: Path, needed: int, what: object) -> None:
    try:
        free = shutil.disk_usage(folder).free
    except OSError as error:
        raise TareError(
            f"{what} needs the folder {folder}: {error.strerror}.",
            "make it, or correct its `path` in the site file.",
        ) from None
    if free < needed:
        raise TareError(
            f"{what} needs {format_size(needed)} in {folder}, where {format_size(free)} is free.",
            "free some space, shrink the case, or give it another `storage`.",
        )


class Node:
    def __init__(self, comparison: Comparison, token: str, is_first: bool = True) -> None:
        self.comparison = comparison
        self.site, self.case, self.image = comparison.site, comparison.case, comparison.image
        self.runtime = replace(comparison.runtime.on(self.site), as_site=self.case.as_site)
        self.scratch = scratch_in(self.site.scratch_base(self.case.storage), token)
        self.temporary = self.site.stage_folder / "tmp"
        self._native = Native(self.site.stage_folder)
        self._images = stage.image_folder(self.site, self.case.image_on)
        self.staged = stage.staged_path(self.runtime, self.image, self._images)
        self.cpu_file = self.site.stage_folder / "cpus"
        # On a shared storage, all nodes work in the folder that the first one looks after.
        self._owns_scratch = is_first or not self.site.is_shared(self.case.storage)
        self._token = token
        self._sampler: Sampler | None = None
        self._cached: dict[str, CachedFiles] = {}

    def _leftovers(self) -> Leftovers:
        folders = [node_folder(), self.site.stage_folder, self.site.anchor_folder]
        if self.case.image_on:
            claim(self._images.parent, "storages")
            folders.append(self._images.parent)
        return Leftovers(
            Owner.this_process(),
            self._token,
            scratch_base=str(self.scratch.parent.absolute()) if self._owns_scratch else "",
            stage=str(self.site.stage_folder.absolute()),
            runtime=self.comparison.runtime.base,
            binary=self.runtime.binary,
            folders=list(dict.fromkeys(str(folder.absolute()) for folder in folders)),
        )

    @contextmanager
    def held(self) -> Iterator[None]:
        """The node to ourselves; afterwards, no process and no scratch file of ours."""
        with node_lock(self.site):
            processes.adopt_orphans()
            spared, aborted, leftovers = processes.children(), True, self._leftovers()
            try:
                erase_leftovers(self.site)
                leftovers.note()
                yield
                aborted = False
            finally:
                with processes.uninterrupted():
                    processes.end_descendants(spared)
                    if aborted:
                        leftovers.end_processes()
                    leftovers.remove_files()
                    self._empty_layer()
                    processes.end_descendants(spared)
                    leftovers.forget()

    def facts(self) -> dict[str, Any]:
        runtime = {"runtime_version": self.runtime.version()}
        return {**node_facts(self.site), **runtime, "runtime_digest": self._runtime_digest()}

    def _runtime_digest(self) -> str:
        """Tells two builds of one version apart. A setuid program may be unreadable."""
        with suppress(OSError):
            if self.runtime.binary or self.runtime.program_name:
                return remembered_hashes({"program": Path(self.runtime.program())})["program"]
        return ""

    def set_up(self) -> None:
        self.runtime.prepare()
        stage.stage_native(self.site, self.image, self._images)
        self.staged = stage.stage(self.runtime, self.image, self._images)
        self.make_mount_points(self.comparison.change)
        if self.case.gpus:
            self.runtime.prepare_gpus(self.staged, gpus.vendor())
        needs = self.case.needs(machine.node_size())
        check_free_space(self.scratch.parent, needs.scratch, self.case.name)
        self.scratch.mkdir(mode=0o700, exist_ok=True)
        self.cpu_file.write_text(" ".join(map(str, machine.usable_cpus(self.site.smt))))
        binds = (*self.site.binds, *self.image.binds, str(self.cpu_file))
        launch = Launch(self.scratch, self.temporary, binds=binds)
        self.runtime.write_launch_files(self.image, self.staged, launch)

    def make_mount_points(self, change: Change) -> None:
        binds = [*self.site.binds, *(target for _, target in change.mounts)]
        self.runtime.make_mount_points(self.image, self.staged, binds)

    @property
    def image_tree(self) -> Path:
        """The image's files, unpacked."""
        return stage.staged_path(self._native, self.image, self._images).resolve()

    def own_copy(self, program: str, search_path: str) -> Path | None:
        """Where the control has the file that native runs. A container's is in its image."""
        found = isinstance(self.runtime, Control) and shutil.which(program, path=search_path)
        if not found or program.startswith("./") or not is_elf(file := Path(found).resolve()):
            return None
        if file.is_relative_to(self.image_tree):
            return inside(self.staged, file.relative_to(self.image_tree))
        # A user's own image may hold other bytes under that name.
        is_copied = self.case.supply and not self.case.supply.image
        return copy if is_copied and (copy := inside(self.staged, file)).is_file() else None

    def distrust_images(self) -> None:
        for runtime in (self.runtime, self._native):
            stage.distrust(runtime, self.image, self._images)

    def _files_of(self, side: str) -> list[Path]:
        """From where a side reads its program. Nothing where we cannot tell."""
        runtime, supply = self.runtime if side == "runtime" else self._native, self.case.supply
        if runtime.keeps_own_store:
            return []
        # The control reads its loader, and whatever is found by its full path, from native's copy.
        readers = [runtime] if runtime.is_container else [runtime, self._native]
        copies = (r.stored_files(stage.staged_path(r, self.image, self._images)) for r in readers)
        staged = list(dict.fromkeys(copies))
        if runtime.is_container or not (supply and supply.is_on_host):
            return staged
        return [expanded(supply.prefix), *staged] if supply.prefix else []

    def evict(self, side: str) -> None:
        if side not in self._cached:
            self._cached[side] = CachedFiles(self._files_of(side))
        self._cached[side].evict()

    def cache_proof(self, side: str) -> dict[str, Any]:
        return self._cached[side].proof()

    def _empty_layer(self) -> None:
        # An unpacked image is its own layer, and keeps what a run wrote.
        if self.case.storage == LAYER_STORAGE and self.staged.is_dir():
            empty_folder(inside(self.staged, LAYER, follow=False))

    def reset(self, files: Mapping[str, str], folders: Sequence[str] = ("",)) -> None:
        """Give the next run the same start as every other: its input, and nothing else.

        Sides that are up at once each work in one of `folders`, below the scratch folder.
        """
        empty_folder(self.temporary)
        self._empty_layer()
        if not self._owns_scratch:
            return
        empty_folder(self.scratch)
        for folder in (self.scratch / name for name in folders):
            folder.mkdir(exist_ok=True)
            if self.case.input_folder:
                shutil.copytree(self.case.input_folder, folder, dirs_exist_ok=True)
            for name, text in files.items():
                (folder / name).write_text(text)
        if self.case.benchmark.uses_storage:
            # Else this run would pay for writing out what the last one left.
            run(["sync", "--file-system", self.scratch])

    def collect(self, patterns: Sequence[str], folder: str = "") -> dict[str, str]:
        base = self.scratch / folder
        found = (file for pattern in patterns for file in sorted(base.glob(pattern)))
        # A link that a container made would lead to a file of the host.
        scratch = self.scratch.resolve()
        files = (f for f in found if f.is_file() and f.resolve().is_relative_to(scratch))
        return {
            str(file.relative_to(base)): decode(read_bytes(file, MOST_OUTPUT // MIB))
            for file in (files if self._owns_scratch else ())
        }

    def start_sampling(self) -> None:
        self._sampler = Sampler()

    def sample(self) -> None:
        if self._sampler:
            self._sampler.sample()

    def usage(self) -> dict[str, Any]:
        sampler, self._sampler = self._sampler, None
        return sampler.finish() if sampler else {}
