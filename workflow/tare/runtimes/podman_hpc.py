"""podman-hpc, which wraps Podman and runs squashed images from the site's shared storage."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from tare import layout
from tare.base.errors import TareError
from tare.base.subprocesses import last_lines, run
from tare.images.recipe import Image
from tare.runtimes.contract import SCRATCH, Launch, Runtime, Vendor, messages_of, version_in
from tare.runtimes.engines import parity_flags
from tare.runtimes.loading import docker_archive, loaded_images, own_name
from tare.runtimes.podman import mqueue_flags, own_start_flags
from tare.runtimes.shared_lock import one_node_at_a_time


class PodmanHpc(Runtime):
    name = "podman-hpc"
    program_name = "podman-hpc"
    install_remedy = "use a cluster that has podman-hpc."
    staged_as = "podmanhpc"
    help_pages = ("", "run", "build", "image")
    keeps_own_store = True
    gpu_options: ClassVar[Mapping[Vendor, Sequence[str]]] = {"nvidia": ["--gpu"]}

    def version(self) -> str:
        own, podman = (run([self.program(), ask], timeout=60) for ask in ("infohpc", "version"))
        return f"{version_in(own)}, podman {version_in(podman)}"

    @property
    def _label(self) -> str:
        return f"tare.stage={self.stage_folder}"

    def _reference(self, image: Image) -> str:
        return f"localhost/{own_name(image)}:latest"

    def prepare(self) -> None:
        # Asking also sets up the user namespace, for which ranks that start together would race.
        listing = [self.program(), "images", "--format={{.Repository}}:{{.Tag}}"]
        present = run(listing, timeout=120).split()
        # Scratch filesystems are swept, and another node may have cleared the shared store.
        for staged, reference in loaded_images(self).items():
            if reference not in present:
                staged.unlink()

    def stage(self, image: Image, target: Path) -> None:
        reference = self._reference(image)
        with docker_archive(self, image, reference) as archive:
            run([self.program(), "load", f"--input={archive}"])
        # It rewrites the index of a store that all nodes share, and takes no lock of its own.
        layout.IMAGES.mkdir(parents=True, exist_ok=True)
        with one_node_at_a_time(layout.IMAGES / "podman-hpc.lock"):
            said = messages_of(self.program(), "migrate", reference)
            # The loaded copy would be run in place of the squashed one.
            run([self.program(), "rmi", reference])
            self._check_migrated(image, target, said)
        target.write_text(reference)

    def _check_migrated(self, image: Image, target: Path, said: str) -> None:
        """`migrate` exits with 0 when it fails, and next time takes its half-written file."""
        temporary = self.stage_folder / "tmp"
        words = self.command(image, target, Launch(temporary, temporary, binds=image.binds))
        try:
            run([*words, image.prefix / "bin/true"], timeout=600)
        except TareError as error:
            why = last_lines(said) or error.cause
            with suppress(TareError):
                run([self.program(), "rmsqi", self._reference(image)], timeout=120)
            raise TareError(
                f"the image that podman-hpc migrated does not start: {why}",
                "check that SQUASH_DIR, or else $SCRATCH, has room, and that the site's "
                "mksquashfs.static and squashfuse work.",
            ) from None

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        # No --mpi: it swaps in the host's MPI library.
        words = [self.program(), "run", "--rm", "--pull=never", f"--label={self._label}"]
        shared = ["--network=host", "--ipc=host", *mqueue_flags()]
        words += ["--log-driver=none", *(() if self.as_site and not launch.mpi else shared)]
        words += parity_flags()
        if launch.mpi:
            words += ["--pid=host", "--uts=host", "--preserve-fds=1"]
        if launch.keeps_uid:
            # With --userns=keep-id, fuse-overlayfs fails on the squashed image's missing ACLs.
            uid, gid = os.getuid(), os.getgid()
            words += [f"--uidmap={uid}:0:1", f"--gidmap={gid}:0:1", f"--user={uid}:{gid}"]
        words += [*own_start_flags(image, launch), *self.gpu_flags(launch)]
        words += [f"--env={prefix}*" for prefix in launch.keep]
        words += [f"--volume={source}:{target}" for source, target in launch.mounts]
        words += [f"--device={device}" for device in launch.devices]
        # podman-hpc removes the first `--`, which would otherwise be the program's.
        return [*words, f"--workdir={SCRATCH}", *self.flags, "--", self._reference(image)]

    def stop(self) -> None:
        # The storage also holds the user's own containers.
        with suppress(TareError):
            listing = [self.program(), "ps", "--all", "--quiet", f"--filter=label={self._label}"]
            if ours := run(listing, timeout=60).split():
                run([self.program(), "rm", "--force", *ours], timeout=60)

    def clear(self) -> None:
        for reference in loaded_images(self).values():
            with suppress(TareError):
                run([self.program(), "rmsqi", reference], timeout=120)


RUNTIMES = [PodmanHpc]
