"""Docker, through a daemon that other users may share."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from tare.base.errors import TareError
from tare.base.subprocesses import run
from tare.images.recipe import Image
from tare.runtimes.contract import SCRATCH, Launch, Vendor
from tare.runtimes.engines import CdiEngine, parity_flags
from tare.runtimes.loading import docker_archive, loaded_images, own_name

_DAEMON_REMEDY = "ask the admin to start the daemon and let you use it, or set DOCKER_HOST."


class Docker(CdiEngine):
    name = "docker"
    program_name = "docker"
    install_remedy = "ask the admin to install it (Debian: docker.io)."
    staged_as = "docker"
    help_pages = ("", "run", "build")
    # The daemon starts the container, so a launcher's descriptor cannot reach it.
    can_run_mpi = False
    isolation_flags: ClassVar[tuple[str, ...]] = ("--network=host", "--ipc=host")
    keeps_own_store = True
    gpu_options: ClassVar[Mapping[Vendor, Sequence[str]]] = {
        "nvidia": ["--gpus=all"],
        "amd": ["--device=/dev/kfd", "--device=/dev/dri"],
    }
    remedies: ClassVar[Mapping[str, str]] = {
        "connect to the .*daemon": _DAEMON_REMEDY,
        "could not select device driver": "ask the admin for the NVIDIA Container Toolkit.",
        "No such image": "the image was removed from the daemon; the next block loads it again.",
    }

    def _ask(self, *arguments: str) -> str:
        return run([self.program(), *arguments], timeout=60, remedy=_DAEMON_REMEDY).strip()

    def version(self) -> str:
        # The client only relays, so the daemon's version is the one that counts.
        return self._ask("version", "--format={{.Server.Version}}")

    @cached_property
    def is_rootless(self) -> bool:
        return "name=rootless" in self._ask("info", "--format={{.SecurityOptions}}")

    @property
    def _label(self) -> str:
        # One block at a time holds a stage folder, which is one user's.
        return f"tare.stage={self.stage_folder}"

    def _reference(self, image: Image) -> str:
        return f"localhost/{own_name(image)}:latest"

    def _present(self) -> list[str]:
        return self._ask("images", "--format={{.Repository}}:{{.Tag}}").split()

    def prepare(self) -> None:
        # Admins prune a shared daemon's images.
        present = self._present()
        for staged, reference in loaded_images(self).items():
            if reference not in present:
                staged.unlink()

    def stage(self, image: Image, target: Path) -> None:
        with docker_archive(self, image, self._reference(image)) as archive:
            run([self.program(), "load", "--quiet", f"--input={archive}"])
        target.write_text(self._reference(image))

    def _user_flags(self, image: Image, launch: Launch) -> list[str]:
        """Files in the working folder must belong to us, or we could not remove them."""
        # A rootless daemon's root is us. The layer is root's, and goes with the container.
        if self.is_rootless or launch.layer:
            return ["--user=0:0"] if image.is_as_is else []
        # AMD's devices are open to a group, which --user would drop.
        groups = [f"--group-add={group}" for group in os.getgroups() if launch.gpu == "amd"]
        # A daemon with userns-remap would shift the ids.
        return [f"--user={os.getuid()}:{os.getgid()}", *groups, "--userns=host"]

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        words = [self.program(), "run", "--rm", "--pull=never", "--log-driver=none"]
        words += [f"--label={self._label}", *(() if self.as_site else self.isolation_flags)]
        words += parity_flags()
        words += [*self._user_flags(image, launch), *self.gpu_flags(launch)]
        # SELinux would deny the binds, and relabelling would change the user's files.
        words += ["--security-opt=label=disable", "--entrypoint="]
        kept = sorted(name for name in os.environ if name.startswith(tuple(launch.keep)))
        words += [f"--env={name}" for name in kept]
        words += [f"--volume={source}:{target}" for source, target in launch.mounts]
        words += [f"--device={device}" for device in launch.devices]
        return [*words, f"--workdir={SCRATCH}", *self.flags, self._reference(image)]

    def stop(self) -> None:
        # A daemon into which we loaded nothing runs nothing of ours, and is left in peace.
        if not loaded_images(self):
            return
        with suppress(TareError):
            if ours := self._ask("ps", "--all", "--quiet", f"--filter=label={self._label}").split():
                self._ask("rm", "--force", *ours)

    def clear(self) -> None:
        self.stop()
        for reference in loaded_images(self).values():
            with suppress(TareError):
                self._ask("rmi", reference)


class DockerDefault(Docker):
    """With the engine's own network bridge, IPC namespace and small /dev/shm."""

    name = "docker-default"
    isolation_flags = ()


RUNTIMES = [Docker, DockerDefault]
