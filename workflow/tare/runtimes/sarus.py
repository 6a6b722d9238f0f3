"""Sarus, from the user's own image repository."""

from contextlib import suppress
from pathlib import Path

from tare.errors import TareError
from tare.images.recipe import Image
from tare.runtimes.contract import SCRATCH, Launch, Runtime
from tare.runtimes.loading import docker_archive, loaded_images, own_name
from tare.runtimes.untested import Untested
from tare.subprocesses import run


class Sarus(Untested, Runtime):
    name = "sarus"
    program_name = "sarus"
    install_remedy = "load its module (`modules` in the site file), or ask the admin to install it."
    staged_as = "sarus"
    help_pages = ("help", "help run")
    keeps_own_store = True

    def _reference(self, image: Image) -> str:
        return f"load/library/{own_name(image)}"

    def stage(self, image: Image, target: Path) -> None:
        with docker_archive(self, image, own_name(image)) as archive:
            run([self.program(), "load", archive, own_name(image)])
        target.write_text(self._reference(image))

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        # The site's hooks add the GPUs that the host's variables name.
        # Those variables pass by default. No --mpi: it swaps in the host's MPI and C library.
        words = [self.program(), "run", *(["--entrypoint", ""] if image.is_as_is else [])]
        words += [f"--mount=type=bind,source={s},destination={d}" for s, d in launch.mounts]
        words += [f"--device={device}" for device in launch.devices]
        return [*words, f"--workdir={SCRATCH}", *self.flags, self._reference(image)]

    def clear(self) -> None:
        for reference in loaded_images(self).values():
            with suppress(TareError):
                run([self.program(), "rmi", reference], timeout=120)


RUNTIMES = [Sarus]
