"""Apptainer, from a mounted .sif, a .sif that is unpacked at each start, or a sandbox."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import ClassVar

from tare.base.errors import TareError
from tare.base.files import replace_text
from tare.base.subprocesses import require, run
from tare.images import conda
from tare.images.oci import archive_to_unpack
from tare.images.own_image import archive_reference
from tare.images.recipe import Image, tool_prefix
from tare.runtimes.contract import SCRATCH, Launch, Runtime, Vendor, ask, has_option

_CAP_SYS_RESOURCE = 24
# Where --nv and --rocm put the host's libraries.
_HOST_LIBRARIES = "/.singularity.d/libs"


def _root_lacks_resource_capability() -> bool:
    """True inside some virtual machines and containers, where Apptainer would ask for it."""
    bounding = re.search(r"CapBnd:\s*(\w+)", Path("/proc/self/status").read_text())
    return os.geteuid() == 0 and not (bounding and int(bounding[1], 16) >> _CAP_SYS_RESOURCE & 1)


def _give_root_no_capabilities(settings: Path) -> None:
    """To unpack a .sif, Apptainer starts a container that no flag of ours reaches.

    `apptainer config global` would write through the file's hard link into the package cache.
    """
    before = settings.read_text(encoding="utf-8")
    after = re.sub(r"(?m)^(root default capabilities) = .*", r"\1 = no", before)
    if after != before:
        replace_text(settings, after)


@cache
def _refuses_overlays(program: str) -> bool:
    """In setuid mode, only Apptainer from 1.3 takes a folder as a user's overlay."""
    if "_SUID_INSTALL=1" not in ask(program, "buildcfg"):
        return False
    return not re.match(r"apptainer version (?!1\.[012]\.)", ask(program, "--version"))


class Apptainer(Runtime):
    name = "apptainer"
    program_name = "apptainer"
    install_remedy = "load its module (`modules` in the site file), or let the workflow install it."
    converted_file = "image.sif"
    staged_as = "sif"
    can_pull = True
    help_pages = ("", "exec", "build", "oci")
    mode_flags: ClassVar[tuple[str, ...]] = ()
    gpu_options: ClassVar[Mapping[Vendor, Sequence[str]]] = {"nvidia": ["--nv"], "amd": ["--rocm"]}
    error_mark = "FATAL|ERROR"
    # The runtimes that do without mounting a .sif.
    unmounted: ClassVar[str] = "apptainer-unsquash or apptainer-sandbox"

    def _is_supplied(self) -> bool:
        return bool(self.binary or shutil.which(self.program_name))

    def program(self) -> str:
        ours = tool_prefix("apptainer").absolute()
        if not self._is_supplied() and (ours / ".installed").exists():
            return str(ours / "bin/apptainer")
        return require(self.binary or self.program_name, self.install_remedy)

    def install(self) -> None:
        if not self._is_supplied():
            prefix = conda.install_tool("apptainer")
            if _root_lacks_resource_capability():
                _give_root_no_capabilities(prefix / "etc/apptainer/apptainer.conf")

    def temporary_variables(self, folder: str) -> dict[str, str]:
        return {"APPTAINER_TMPDIR": folder}

    def environment(self) -> dict[str, str]:
        # Apptainer looks for mksquashfs and squashfuse on PATH; ours keeps them beside itself.
        path = os.pathsep.join([os.path.dirname(self.program()), os.environ.get("PATH", "")])
        return {"PATH": path, **self.temporary_variables(str(self.stage_folder / "tmp"))}

    def _build(self, image: Image, target: Path, *options: str) -> None:
        # As a variable, --disable-cache would also make `exec --unsquash` delete the staged .sif.
        words = [self.program(), "build", "--disable-cache", *options, str(target.absolute())]
        with tempfile.TemporaryDirectory(dir=target.parent.absolute()) as temporary:
            archive = archive_to_unpack(image, Path(temporary))
            variables = {**self.environment(), **self.temporary_variables(temporary)}
            # In a full path, a colon would start a tag.
            run([*words, f"oci-archive:{archive.name}"], cwd=archive.parent, env=variables)

    def convert(self, image: Image, target: Path) -> None:
        if image.given_sif:
            shutil.copyfile(image.given_sif, target)
        elif has_option(self.program(), "build", "--mksquashfs-args"):
            # gzip, as by default, so that reading costs the same; level 9 takes minutes to write.
            self._build(image, target, "--mksquashfs-args", "-comp gzip -Xcompression-level 2")
        else:
            self._build(image, target)

    def stage(self, image: Image, target: Path) -> None:
        shutil.copyfile(image.file(self.converted_file), target)

    def working_folder(self, scratch: Path) -> str:
        # Many sites bind a /scratch of their own.
        return str(scratch) if self.as_site else SCRATCH

    def sets_variables_of(self, image: Image) -> bool:
        return bool(self.converted_file and image.given_sif)

    def users_command(self, source: str, options: Sequence[str]) -> list[list[str]]:
        start = [self.program_name, "exec", *self.mode_flags, *self.flags, *options]
        folder = f"{Path(source).stem}-unpacked"
        source = archive_reference(source) or source
        if self.converted_file or os.path.isdir(source):
            return [[*start, source]]
        return [[self.program_name, "build", "--sandbox", folder, source], [*start, folder]]

    def _exec(self, image: Image) -> list[str]:
        words = [self.program(), "exec"]
        # With its default binds, Apptainer would read the host's copy of the payload.
        if not self.as_site:
            words += ["--no-mount", "home,cwd,tmp,hostfs,bind-paths"]
        elif not image.is_as_is and any(map(image.prefix.is_relative_to, ("/tmp", "/var/tmp"))):
            words += ["--no-mount", "tmp"]
        if _root_lacks_resource_capability():
            words += ["--drop-caps", "CAP_SYS_RESOURCE"]
        return words

    def pull_steps(self, reference: str, folder: Path) -> list[list[str]]:
        kind = [] if self.converted_file else ["--sandbox"]
        words = [self.program(), "build", "--disable-cache", *kind]
        return [[*words, str(folder / "image"), f"docker://{reference}"]]

    def joins_first_rank(self) -> bool:
        return has_option(self.program(), "exec", "--sharens")

    def library_folders(self, gpu: Vendor | None) -> Sequence[str]:
        return [_HOST_LIBRARIES] if gpu or {"--nv", "--rocm"} & set(self.flags) else []

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        words = [*self._exec(image), *self.gpu_flags(launch)]
        if launch.layer:
            words += ["--userns"] if os.geteuid() and _refuses_overlays(self.program()) else []
            words += ["--overlay", str(launch.temporary)]
        if launch.ranks_per_node > 1 and self.joins_first_rank():
            words += ["--sharens"]
        folder = self.working_folder(launch.scratch)
        for source, target in ((str(launch.scratch), folder), *launch.mounts[1:]):
            words += ["--bind", f"{source}:{target}"]
        return [*words, "--pwd", folder, *self.mode_flags, *self.flags, str(staged)]

    def _fuse_remedy(self) -> str:
        is_closed = not os.access("/dev/fuse", os.R_OK | os.W_OK)
        return f"ask the admin to open /dev/fuse, or use {self.unmounted}." if is_closed else ""

    def remedy(self, messages: str) -> str:
        has_failed = re.search(rf"(?s)({self.error_mark}).*(/dev/fuse|fuse:|squashfuse)", messages)
        return (self._fuse_remedy() if has_failed else "") or super().remedy(messages)

    def check(self, messages: str) -> None:
        if not self.mode_flags and "to temporary sandbox" in messages:
            raise TareError(
                f"{self.name} cannot mount the .sif and unpacks it instead.",
                self._fuse_remedy() or f"use a setuid or newer installation, or {self.unmounted}.",
            )


class ApptainerUnsquash(Apptainer):
    name = "apptainer-unsquash"
    mode_flags = ("--unsquash",)


class ApptainerSandbox(Apptainer):
    name = "apptainer-sandbox"
    converted_file = ""
    staged_as = "sandbox"

    def stage(self, image: Image, target: Path) -> None:
        self._build(image, target, "--sandbox")


RUNTIMES = [Apptainer, ApptainerUnsquash, ApptainerSandbox]
