"""One node's part in a block: staged images, a scratch folder, and leaving nothing behind."""

import os
import pickle
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tare import machine
from tare.errors import TareError
from tare.images.inside import inside
from tare.measure import gpus, processes, stage
from tare.measure.page_cache import CachedFiles
from tare.measure.sampler import Sampler
from tare.measure.timing import MOST_OUTPUT
from tare.runtimes.contract import LAYER, Runtime
from tare.runtimes.native import Native
from tare.study.plan import Comparison
from tare.study.site import LAYER_STORAGE, Site, expanded
from tare.subprocesses import remove_tree, run
from tare.text import decode, read_bytes
from tare.units import MIB, format_size


@dataclass(frozen=True)
class _Traces:
    """What a block may leave on a node. Stored there first, in case the driver is killed."""

    token: str
    scratch: Path | None
    runtime: Runtime

    def erase(self, processes_too: bool) -> None:
        if processes_too:
            processes.end_marked(self.token)
            self.runtime.stop()
        if self.scratch:
            remove_tree(self.scratch)
        stage.empty_folder(self.runtime.stage_folder / "tmp")


def _traces_file(site: Site) -> Path:
    return site.stage_folder / "running.pickle"


def erase_leftovers(site: Site) -> None:
    """Call with the node's lock held: whoever left these is dead."""
    file = _traces_file(site)
    if file.exists():
        with suppress(EOFError, pickle.UnpicklingError, AttributeError, ImportError):
            pickle.loads(file.read_bytes()).erase(processes_too=True)
        file.unlink()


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
        self.runtime = comparison.runtime.on(self.site)
        self.scratch = self.site.scratch_base(self.case.storage) / f"tare-scratch-{token}"
        self.temporary = self.site.stage_folder / "tmp"
        self._native = Native(self.site.stage_folder)
        self._images = stage.image_folder(self.site, self.case.image_on)
        self.staged = stage.staged_path(self.runtime, self.image, self._images)
        self.cpu_file = self.site.stage_folder / "cpus"
        # On a shared storage, all nodes work in the folder that the first one looks after.
        self._owns_scratch = is_first or not self.site.is_shared(self.case.storage)
        self._traces = _Traces(token, self.scratch if self._owns_scratch else None, self.runtime)
        self._sampler: Sampler | None = None
        self._cached: dict[str, CachedFiles] = {}

    @contextmanager
    def held(self) -> Iterator[None]:
        """The node to ourselves; afterwards, no process and no scratch file of ours."""
        with stage.node_lock(self.site):
            processes.adopt_orphans()
            spared, aborted = processes.children(), True
            try:
                erase_leftovers(self.site)
                _traces_file(self.site).write_bytes(pickle.dumps(self._traces))
                yield
                aborted = False
            finally:
                with processes.uninterrupted():
                    processes.end_descendants(spared)
                    self._traces.erase(processes_too=aborted)
                    self._empty_layer()
                    processes.end_descendants(spared)
                    _traces_file(self.site).unlink(missing_ok=True)

    def facts(self) -> dict[str, Any]:
        return {**node_facts(self.site), "runtime_version": self.runtime.version()}

    def set_up(self) -> None:
        self.runtime.prepare()
        stage.stage_native(self.site, self.image, self._images)
        self.staged = stage.stage(self.runtime, self.image, self._images)
        self.runtime.make_mount_points(self.image, self.staged, self.site.binds)
        if self.case.gpus:
            self.runtime.prepare_gpus(self.staged, gpus.vendor())
        needs = self.case.needs(machine.node_size())
        check_free_space(self.scratch.parent, needs.scratch, self.case.name)
        self.scratch.mkdir(mode=0o700, exist_ok=True)
        self.cpu_file.write_text(" ".join(map(str, machine.usable_cpus(self.site.smt))))

    def distrust_images(self) -> None:
        for runtime in (self.runtime, self._native):
            stage.distrust(runtime, self.image, self._images)

    def _files_of(self, side: str) -> list[Path]:
        """From where a side reads its program. Nothing where we cannot tell."""
        runtime, supply = self.runtime if side == "runtime" else self._native, self.case.supply
        if runtime.keeps_own_store:
            return []
        staged = runtime.stored_files(stage.staged_path(runtime, self.image, self._images))
        if runtime.is_container or not (supply and supply.is_on_host):
            return [staged]
        return [expanded(supply.prefix), staged] if supply.prefix else []

    def evict(self, side: str) -> None:
        if side not in self._cached:
            self._cached[side] = CachedFiles(self._files_of(side))
        self._cached[side].evict()

    def cache_proof(self, side: str) -> dict[str, Any]:
        return self._cached[side].proof()

    def _empty_layer(self) -> None:
        # An unpacked image is its own layer, and keeps what a run wrote.
        if self.case.storage == LAYER_STORAGE and self.staged.is_dir():
            stage.empty_folder(inside(self.staged, LAYER, follow=False))

    def reset(self, files: Mapping[str, str], containers_are_up: bool = False) -> None:
        """Give the next run the same start as every other: its input, and nothing else."""
        if not containers_are_up:
            stage.empty_folder(self.temporary)
        self._empty_layer()
        if not self._owns_scratch:
            return
        stage.empty_folder(self.scratch)
        if self.case.input_folder:
            shutil.copytree(self.case.input_folder, self.scratch, dirs_exist_ok=True)
        for name, text in files.items():
            (self.scratch / name).write_text(text)
        if self.case.benchmark.uses_storage:
            # Else this run would pay for writing out what the last one left.
            run(["sync", "--file-system", self.scratch])

    def collect(self, patterns: Sequence[str]) -> dict[str, str]:
        found = (file for pattern in patterns for file in sorted(self.scratch.glob(pattern)))
        # A link that a container made would lead to a file of the host.
        scratch = self.scratch.resolve()
        files = (f for f in found if f.is_file() and f.resolve().is_relative_to(scratch))
        return {
            str(file.relative_to(self.scratch)): decode(read_bytes(file, MOST_OUTPUT // MIB))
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
