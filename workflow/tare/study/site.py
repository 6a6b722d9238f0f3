"""A site's settings, and a runtime as the site or study has chosen it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tare.images.supply import Supply
from tare.runtimes.catalog import runtime_types
from tare.runtimes.contract import Runtime
from tare.runtimes.custom import Description, custom_type

LOCAL_STORAGE = "local"
LAYER_STORAGE = "layer"


def expanded(folder: str) -> Path:
    """With `~` and variables as this machine sees them."""
    return Path(os.path.expandvars(os.path.expanduser(folder)))


@dataclass(frozen=True)
class Storage:
    path: str
    shared: bool = True
    capacity: int | None = None


@dataclass(frozen=True)
class MpiSettings:
    launcher: Sequence[str] = ()
    pmi: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    keep: Sequence[str] = ()
    host_library: str | None = None


@dataclass(frozen=True)
class Site:
    """See schemas/site.schema.yaml."""

    label: str = "local"
    uses_slurm: bool = False
    accept_drift: bool = False
    account: str | None = None
    partition: str | None = None
    qos: str | None = None
    constraint: str | None = None
    reservation: str | None = None
    exclude: Sequence[str] = ()
    smt: bool | None = None
    modules: Sequence[str] = ()
    walltime: float | None = None
    job_length: float | None = None
    max_queued: int | None = None
    sbatch_flags: Sequence[str] = ()
    request_memory: bool = True
    gres: str | None = None
    max_jobs: int = 10000
    stage: str = "/var/tmp"
    anchor: str = "/var/tmp"
    image_store: str | None = None
    storages: Mapping[str, Storage] = field(default_factory=dict)
    binds: Sequence[str] = ()
    devices: Sequence[str] = ()
    mpi: MpiSettings = field(default_factory=MpiSettings)
    programs: Mapping[str, Supply] = field(default_factory=dict)
    inputs: Mapping[str, str] = field(default_factory=dict)
    # The site file as it was read.
    text: str = ""

    @property
    def stage_folder(self) -> Path:
        return expanded(self.stage) / f"tare-{os.getuid()}"

    @property
    def anchor_folder(self) -> Path:
        return Path(self.anchor) / f"tare-{os.getuid()}"

    def scratch_base(self, storage: str) -> Path:
        named = self.storages.get(storage)
        return expanded(named.path) if named else self.stage_folder

    def is_shared(self, storage: str) -> bool:
        return storage in self.storages and self.storages[storage].shared


@dataclass(frozen=True)
class RuntimeChoice:
    """A runtime under its own name, or a variant of one under another."""

    name: str
    base: str
    flags: tuple[str, ...] = ()
    binary: str = ""
    # Of a base that the site file describes.
    description: Description | None = None

    @property
    def kind(self) -> type[Runtime]:
        if self.description:
            return custom_type(self.base, self.description)
        return runtime_types()[self.base]

    @property
    def spec(self) -> dict[str, Any]:
        """The binary is a path, so it stays out; the site holds its version."""
        spec: dict[str, Any] = {"name": self.name}
        if self.base != self.name:
            spec["base"] = self.base
        if self.flags:
            spec["flags"] = list(self.flags)
        if self.description:
            spec["description"] = self.description.spec
        return spec

    def on(self, site: Site) -> Runtime:
        return self.kind(site.stage_folder, self.flags, self.binary)
