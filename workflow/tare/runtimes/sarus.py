"""Sarus, from the user's own image repository."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tare.base.errors import TareError
from tare.base.subprocesses import run
from tare.images.recipe import Image
from tare.runtimes.contract import Launch
from tare.runtimes.loading import docker_archive, loaded_images, own_name
from tare.runtimes.site_mounts import LimitedMounts
from tare.runtimes.untested import Untested


def _device_files(devices: Sequence[str]) -> Iterator[Path]:
    """Sarus takes no folder."""
    for device in map(Path, devices):
        inside = (f for f in sorted(device.rglob("*")) if f.is_char_device() and not f.is_symlink())
        yield from inside if device.is_dir() else [device]


class Sarus(Untested, LimitedMounts):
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

    def gpu_numbers(self, on_host: str) -> str:
        """The container has only the chosen GPUs, in the host's order. A UUID stays what it is."""
        chosen = on_host.split(",")
        if not all(map(str.isdecimal, chosen)):
            return on_host
        return ",".join(str(sorted(chosen, key=int).index(number)) for number in chosen)

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        # The site's hooks add the GPUs that the host's variables name.
        # Those variables pass by default. No --mpi: it swaps in the host's MPI and C library.
        words = [self.program(), "run", *(["--entrypoint", ""] if image.is_as_is else [])]
        words += [f"--mount=type=bind,source={s},destination={d}" for s, d in self.mounts(launch)]
        words += [f"--device={device}" for device in _device_files(launch.devices)]
        words += [f"--workdir={self.working_folder(launch.scratch)}"]
        return [*words, *self.flags, self._reference(image)]

    def clear(self) -> None:
        for reference in loaded_images(self).values():
            with suppress(TareError):
                run([self.program(), "rmi", reference], timeout=120)


RUNTIMES = [Sarus]
