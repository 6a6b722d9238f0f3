"""Charliecloud, from a directory or a SquashFS file, both made by ch-convert."""

import os
import pwd
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from tare.base.subprocesses import require, run
from tare.images.mount_points import renew_folder
from tare.images.recipe import Image
from tare.runtimes.contract import SCRATCH, Launch, Runtime, Vendor, version_in

_HOST_LIBRARIES = "/host-gpu"


class Charliecloud(Runtime):
    name = "charliecloud"
    program_name = "ch-run"
    install_remedy = (
        "load its module (`modules` in the site file) or install it (Debian: charliecloud-runtime "
        "and charliecloud-builders)."
    )
    staged_as = "charliecloud"
    can_pull = True
    help_pages = ("",)
    helper_programs = ("ch-image", "ch-convert", "ch-fromhost")
    error_mark = r"ch-run\[\d+\]: (?!warning)|fuse: "

    def environment(self) -> dict[str, str]:
        # ch-run binds $TMPDIR at /tmp, and refuses to start without $USER.
        user = os.environ.get("USER") or pwd.getpwuid(os.getuid()).pw_name
        return {"USER": user, "TMPDIR": str(self.stage_folder / "tmp")}

    @cached_property
    def _version(self) -> str:
        # Some versions answer on standard error.
        asked = ["sh", "-c", '"$0" --version 2>&1', self.program()]
        return version_in(run(asked, env=self.environment(), timeout=60))

    def version(self) -> str:
        return self._version

    def _tool(self, name: str) -> str:
        beside = shutil.which(name, path=os.path.dirname(self.program()))
        return beside or require(name, self.install_remedy)

    def pull_steps(self, reference: str, folder: Path) -> list[list[str]]:
        # ch-image is a script for whichever python3 comes first, and ours lacks its packages.
        puller, ours = self._tool("ch-image"), os.path.dirname(sys.executable)
        folders = [os.path.dirname(puller), *(each for each in os.get_exec_path() if each != ours)]
        env = ["env", f"PATH={':'.join(folders)}", f"CH_IMAGE_STORAGE={folder / 'store'}"]
        formats = ["-i", "ch-image", "-o", "squash" if self.converted_file else "dir"]
        return [
            [*env, puller, "pull", "--no-cache", reference],
            [*env, self._tool("ch-convert"), *formats, reference, str(folder / "image")],
        ]

    def _convert(self, image: Image, output_format: str, target: Path) -> None:
        converter = self._tool("ch-convert")
        # Given the OCI archive, ch-convert reports success and unpacks only its blobs. The tar
        # is the image's one layer.
        with tempfile.TemporaryDirectory(dir=target.parent.absolute()) as temporary:
            formats = ["-i", "tar", "-o", output_format]
            run(
                [converter, *formats, image.root_filesystem.absolute(), target.absolute()],
                env={**self.environment(), "TMPDIR": temporary},
            )

    def stage(self, image: Image, target: Path) -> None:
        self._convert(image, "dir", target)

    def joins_first_rank(self) -> bool:
        return True

    def library_folders(self, gpu: Vendor | None) -> Sequence[str]:
        return [_HOST_LIBRARIES] if gpu == "nvidia" else []

    def prepare_gpus(self, staged: Path, vendor: Vendor) -> None:
        """The container has the host's /dev, and lacks only NVIDIA's libraries."""
        if vendor != "nvidia":
            return
        # What `ch-fromhost --nvidia` copies. That needs an ldconfig in the image, which ours lack.
        lister = require("nvidia-container-cli", "ask the admin for the NVIDIA Container Toolkit.")
        # Anew for each block, since the driver may have changed.
        folder = renew_folder(staged, _HOST_LIBRARIES)
        for library in run([lister, "list", "--libraries"], timeout=60).splitlines():
            shutil.copy(library, folder)
        run([shutil.which("ldconfig") or "/sbin/ldconfig", "-n", folder])

    def users_command(self, source: str, options: Sequence[str]) -> list[list[str]]:
        words = [self.program_name, *self.flags, *options, source, "--"]
        return [words] if os.path.isdir(source) else []

    def mode_flags(self, launch: Launch) -> list[str]:
        return ["--write"] if launch.layer else []

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        words = [self.program(), *self.mode_flags(launch)]
        if launch.ranks_per_node > 1:
            words += [f"--join-ct={launch.ranks_per_node}", f"--join-tag={launch.token}"]
        words += [f"--bind={source}:{target}" for source, target in launch.mounts]
        return [*words, f"--cd={SCRATCH}", *self.flags, str(staged), "--"]


class CharliecloudSquashfs(Charliecloud):
    name = "charliecloud-squashfs"
    converted_file = "image.sqfs"
    staged_as = "squashfs"
    has_writable_layer = False
    first_rank_serves_image = True
    can_pass_gpus = False
    remedies: ClassVar[Mapping[str, str]] = {
        "does not support internal SquashFS": "this ch-run was built without libsquashfuse; "
        "use charliecloud, which runs a directory.",
        "/dev/fuse|fuse: device not found": "ask the admin to open /dev/fuse, or use charliecloud, "
        "which runs a directory.",
    }

    def convert(self, image: Image, target: Path) -> None:
        require("mksquashfs", "install squashfs-tools, or use charliecloud.")
        self._convert(image, "squash", target)

    def prepare(self) -> None:
        (self.stage_folder / "mnt").mkdir(exist_ok=True)

    def stage(self, image: Image, target: Path) -> None:
        shutil.copyfile(image.file(self.converted_file), target)

    def make_mount_points(self, image: Image, staged: Path, binds: Sequence[str]) -> None:
        """Nothing can be added to the file, so the node's copy is packed again."""
        note = staged.with_name(f"{staged.name}.binds")

        def state() -> str:
            return repr([staged.stat().st_mtime_ns, *binds])

        if not binds or (note.exists() and note.read_text() == state()):
            return
        packer = require("mksquashfs", "install squashfs-tools on the nodes, or use charliecloud.")
        with tempfile.TemporaryDirectory(dir=staged.parent) as temporary:
            tree, packed = Path(temporary, "tree"), Path(temporary, "packed")
            self._convert(image, "dir", tree)
            super().make_mount_points(image, tree, binds)
            # The block size is ch-convert's.
            run([packer, tree, packed, "-b", "65536", "-all-root", "-no-progress"])
            packed.replace(staged)
        note.write_text(state())

    def mode_flags(self, launch: Launch) -> list[str]:
        return [f"--mount={self.stage_folder / 'mnt'}"]


RUNTIMES = [Charliecloud, CharliecloudSquashfs]
