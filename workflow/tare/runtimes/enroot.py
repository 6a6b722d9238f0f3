"""Enroot, from an unpacked root filesystem."""

from pathlib import Path

from tare.images.mount_points import make_empty
from tare.images.recipe import Image
from tare.runtimes.contract import SCRATCH, Launch, Runtime, ask, unpack, version_in

_PASS_VARIABLES = Path(__file__).with_name("enroot_variables.sh")


def unpack_for_enroot(image: Image, target: Path) -> None:
    unpack(image, target)
    # With ENROOT_REMAP_ROOT, as Pyxis has by default, a container starts in root's home.
    make_empty(target, "root")


class Enroot(Runtime):
    name = "enroot"
    program_name = "enroot"
    install_remedy = "load its module (`modules` in the site file), or ask the admin to install it."
    staged_as = "enroot"
    help_pages = ("help", "help start")
    keeps_own_store = True

    def environment(self) -> dict[str, str]:
        # Enroot takes each folder in its data path for a container, as `enroot create` leaves one.
        return {
            "ENROOT_DATA_PATH": str(self.images_folder),
            "ENROOT_RUNTIME_PATH": str(self.stage_folder / "tmp/enroot"),
            "ENROOT_CACHE_PATH": str(self.stage_folder / "tmp/enroot-cache"),
        }

    def version(self) -> str:
        return version_in(ask(self.program(), "version"))

    def stage(self, image: Image, target: Path) -> None:
        unpack_for_enroot(image, target)

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        env = str(image.prefix / "bin/env")
        words = [self.program(), "start", *(["--rw"] if launch.layer else [])]
        if launch.keep:
            words = [env, f"TARE_KEEP={' '.join(launch.keep)}", *words]
            words += ["--conf", str(_PASS_VARIABLES)]
        for source, target in launch.mounts:
            words += ["--mount", f"{source}:{target}"]
        # Enroot has no option for the working folder.
        return [*words, *self.flags, staged.name, env, f"--chdir={SCRATCH}"]


RUNTIMES = [Enroot]
