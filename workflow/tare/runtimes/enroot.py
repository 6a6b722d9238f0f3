"""Enroot, from an unpacked root filesystem."""

import os
from pathlib import Path

from tare.images.recipe import Image
from tare.runtimes.contract import SCRATCH, Launch, Runtime, ask, unpack, version_in
from tare.runtimes.untested import Untested


class Enroot(Untested, Runtime):
    name = "enroot"
    program_name = "enroot"
    install_remedy = "load its module (`modules` in the site file), or ask the admin to install it."
    staged_as = "enroot"
    help_pages = ("help", "help start")
    # It closes the launcher's descriptor. Pyxis is how Enroot runs MPI.
    can_run_mpi = False
    keeps_own_store = True

    def environment(self) -> dict[str, str]:
        # Enroot takes each folder in its data path for a container, as `enroot create` leaves one.
        return {
            "ENROOT_DATA_PATH": str(self.images_folder),
            "ENROOT_RUNTIME_PATH": str(self.stage_folder / "tmp/enroot"),
        }

    def version(self) -> str:
        return version_in(ask(self.program(), "version"))

    def stage(self, image: Image, target: Path) -> None:
        unpack(image, target)

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        words = [self.program(), "start", *(["--rw"] if launch.layer else [])]
        for name in sorted(name for name in os.environ if name.startswith(tuple(launch.keep))):
            words += ["--env", name]
        for source, target in launch.mounts:
            words += ["--mount", f"{source}:{target}"]
        # Enroot has no option for the working folder.
        change_folder = [str(image.prefix / "bin/env"), f"--chdir={SCRATCH}"]
        return [*words, *self.flags, staged.name, *change_folder]


RUNTIMES = [Enroot]
