"""A runtime that the site file describes: a command prefix, or options of srun."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from tare import layout
from tare.base.errors import TareError
from tare.base.ids import spec_id
from tare.base.subprocesses import require, run
from tare.images.recipe import Image
from tare.runtimes import bundle
from tare.runtimes.contract import SCRATCH, Launch, Runtime, ask, unpack, version_in
from tare.runtimes.loading import docker_archive, loaded_images, own_name
from tare.runtimes.shared_lock import one_node_at_a_time
from tare.runtimes.srun_option import SrunOption

Words = tuple[str, ...]
# `${NAME}` is left to whoever reads it.
PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")


@dataclass(frozen=True)
class Description:
    """See `custom_runtimes` in schemas/site.schema.yaml."""

    command: Words = ()
    srun: Words = ()
    image: str = "folder"
    mount: Words = ()
    file: str = ""
    load: tuple[Words, ...] = ()
    unload: Words = ()
    version: Words = ()

    @property
    def spec(self) -> dict[str, Any]:
        """What shapes a run. Where a program lies does not, and the site holds its version."""
        shaping = asdict(self) | {
            "command": [*(Path(program).name for program in self.command[:1]), *self.command[1:]],
            "srun": list(self.srun),
            "mount": list(self.mount),
            "load": [list(words) for words in self.load],
            "unload": None,
            "version": None,
        }
        return {key: value for key, value in shaping.items() if value}


def _filled(text: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: values[found[1]], text)


class Custom(Runtime):
    description: ClassVar[Description]
    has_writable_layer = False
    install_remedy = "correct its entry under `custom_runtimes`, or load its module (`modules`)."
    remedies: ClassVar[Mapping[str, str]] = {
        "no user mapping found": "with PMIx, a bundle runs under crun but not under runc; ask the "
        "admin for crun in oci.conf."
    }

    @property
    def _file(self) -> Path:
        return self.stage_folder / "launch.toml"

    def _root(self, staged: Path) -> Path:
        return staged / bundle.ROOT if self.description.image == "bundle" else staged

    def version(self) -> str:
        usual = (self.program(), "--version")
        return version_in(ask(*(self.description.version or usual)))

    def working_folder(self, scratch: Path) -> str:
        """A runtime that mounts nothing shows the host's files."""
        has_mounts = self.description.mount or self.description.image == "bundle"
        return SCRATCH if has_mounts else str(scratch)

    def _pack(self, image: Image, target: Path) -> None:
        mksquashfs = require("mksquashfs", "install squashfs-tools on the nodes.")
        with tempfile.TemporaryDirectory(dir=self.stage_folder / "tmp") as temporary:
            unpack(image, root := Path(temporary, "root"))
            part = image.prefix.relative_to("/") if self.description.image == "payload" else ""
            run([mksquashfs, root / part, target, "-all-root", "-no-progress"])

    def _load(self, image: Image, target: Path) -> None:
        reference = f"localhost/{own_name(image)}:latest"
        # Nodes may share the engine's store.
        layout.IMAGES.mkdir(parents=True, exist_ok=True)
        lock = one_node_at_a_time(layout.IMAGES / f"{self.staged_as}.lock")
        with docker_archive(self, image, reference) as archive, lock:
            for words in self.description.load:
                run([_filled(w, {"archive": str(archive), "image": reference}) for w in words])
        target.write_text(reference)

    def stage(self, image: Image, target: Path) -> None:
        if self.description.load:
            self._load(image, target)
        elif self.description.image in ("squashfs", "payload"):
            self._pack(image, target)
        else:
            self._root(target).parent.mkdir(exist_ok=True)
            unpack(image, self._root(target))

    def make_mount_points(self, image: Image, staged: Path, binds: Sequence[str]) -> None:
        super().make_mount_points(image, self._root(staged), binds)

    def clear(self) -> None:
        for reference in loaded_images(self).values() if self.description.unload else ():
            with suppress(TareError):
                run([_filled(word, {"image": reference}) for word in self.description.unload])

    def _mounts(self, launch: Launch) -> list[list[str]]:
        return [
            [_filled(word, {"source": source, "target": target}) for word in self.description.mount]
            for source, target in launch.mounts
        ]

    def _values(self, image: Image, staged: Path, launch: Launch) -> dict[str, str]:
        place = bundle.bundle_for(staged, launch) if self.description.image == "bundle" else staged
        return {
            "image": staged.read_text() if self.description.load else str(place),
            "payload": str(image.prefix),
            "workdir": self.working_folder(launch.scratch),
            "mounts": ",".join(map(" ".join, self._mounts(launch))),
            "flags": " ".join(self.flags),
            "file": str(self._file),
        }

    def _words(
        self, template: Sequence[str], image: Image, staged: Path, launch: Launch
    ) -> Iterator[str]:
        values = self._values(image, staged, launch)
        lists = {
            "{mounts}": [word for words in self._mounts(launch) for word in words],
            "{flags}": list(self.flags),
        }
        for word in template:
            yield from lists[word] if word in lists else [_filled(word, values)]

    def write_launch_files(self, image: Image, staged: Path, launch: Launch) -> None:
        if self.description.image == "bundle":
            bundle.write_bundles(staged, launch)
        if self.description.file:
            values = self._values(image, staged, launch)
            self._file.write_text(_filled(self.description.file, values))


class _Prefix(Custom):
    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        if self.flags and "{flags}" not in self.description.command:
            raise TareError(
                f"the `command` of {self.name} has no place for flags.",
                "write {flags} in it, where they belong.",
            )
        return [self.program(), *self._words(self.description.command[1:], image, staged, launch)]


class _Step(SrunOption, Custom):
    def srun_flags(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        return [*self._words(self.description.srun, image, staged, launch), *self.flags]


@cache
def custom_type(name: str, description: Description) -> type[Runtime]:
    staging = {"image": description.image, "load": description.spec.get("load")}
    facts = {
        "name": name,
        "description": description,
        "program_name": description.command[0] if description.command else "srun",
        "staged_as": f"custom{spec_id(staging)[:8]}",
        # A bundle names one block's mounts, so jobs cannot share it on a storage.
        "keeps_own_store": bool(description.load) or description.image == "bundle",
    }
    return type(name, (_Prefix if description.command else _Step,), facts)
