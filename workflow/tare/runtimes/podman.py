"""Podman with crun or runc, on a node-local storage of its own."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from tare import machine
from tare.base.errors import TareError
from tare.base.subprocesses import remove_tree, require, run
from tare.images.own_image import archive_reference
from tare.images.recipe import Image
from tare.runtimes.contract import SCRATCH, Launch, Vendor, ask, unpack, version_in
from tare.runtimes.engines import CdiEngine, parity_flags

_CGROUP_V2 = Path("/sys/fs/cgroup/cgroup.controllers")


def mqueue_flags() -> list[str]:
    """Rootless, the host's IPC namespace also takes its /dev/mqueue, which not all hosts mount."""
    return [] if Path("/dev/mqueue").is_dir() else ["--tmpfs=/dev/mqueue"]


def own_start_flags(image: Image, launch: Launch) -> list[str]:
    """Our words start an unchanged image's entry point, and its user could not write to scratch."""
    if not image.is_as_is:
        return []
    user = f"{os.getuid()}:{os.getgid()}" if launch.keeps_uid else "0:0"
    return ["--entrypoint=", f"--user={user}"]


class PodmanCrun(CdiEngine):
    name = "podman-crun"
    program_name = "podman"
    install_remedy = "load its module (`modules` in the site file), or ask the admin to install it."
    staged_as = "podman"
    can_pull = True
    help_pages = ("", "run", "build", "image")
    oci_runtime: ClassVar[str] = "crun"
    gpu_options: ClassVar[Mapping[Vendor, Sequence[str]]] = {
        "nvidia": ["--device=nvidia.com/gpu=all"],
        "amd": ["--device=/dev/kfd", "--device=/dev/dri", "--group-add=keep-groups"],
    }
    error_mark = "Error: "
    remedies: ClassVar[Mapping[str, str]] = {
        "hybrid mode": "crun needs cgroup v1 or v2 alone; boot with "
        "systemd.unified_cgroup_hierarchy=1, or use podman-runc.",
        "newuidmap|subuid": "ask the admin for newuidmap and a range in /etc/subuid and "
        "/etc/subgid.",
        "overlay.*not supported|mount.*overlay.*invalid argument|lsetxattr": "set `stage` in the "
        "site file to a local filesystem; before Linux 5.13, rootless Podman also needs "
        "fuse-overlayfs.",
        "runroot is longer than": "set `stage` in the site file to a shorter path.",
        "unknown version specified": "this Podman needs a newer crun first on PATH.",
        "unresolvable CDI": "ask the admin to describe the GPUs with `nvidia-ctk cdi generate`.",
    }

    @property
    def _run_folder(self) -> Path:
        return self.stage_folder / "run"

    @cached_property
    def _can_store_with_images(self) -> bool:
        """Podman's store cannot lie on a network filesystem, where `image_store` may be."""
        return not machine.is_on_network(self.images_folder)

    @property
    def _store(self) -> Path:
        if self.images_folder.is_symlink() and self._can_store_with_images:
            return self.images_folder.readlink().with_name("podman")
        return self.stage_folder / "podman"

    def _is_in_store(self, staged: Path) -> bool:
        """Elsewhere the image is an unpacked tree, which Podman lays its overlay on."""
        return staged.parent == self.images_folder and self._can_store_with_images

    def _oci_program(self) -> str:
        return require(self.oci_runtime, f"ask the admin to install {self.oci_runtime}.")

    def environment(self) -> dict[str, str]:
        # Batch jobs have no login session, and so no XDG_RUNTIME_DIR or one that is gone.
        return {"XDG_RUNTIME_DIR": str(self._run_folder), "TMPDIR": str(self.stage_folder / "tmp")}

    def version(self) -> str:
        podman = version_in(ask(self.program(), "--version"))
        oci = version_in(ask(self._oci_program(), "--version"))
        return f"{podman}, {self.oci_runtime} {oci}"

    def isolation_flags(self) -> list[str]:
        """As HPC sites run it: the host's network and shared memory."""
        return ["--network=host", "--ipc=host", *mqueue_flags()]

    def _podman(self, store: Path | None = None) -> list[str]:
        return [
            self.program(),
            f"--root={store or self._store}",
            f"--runroot={self._run_folder / 's'}",
            f"--tmpdir={self._run_folder / 't'}",
            # It takes a lock there, and a build outside /usr names a folder that is not ours.
            f"--network-config-dir={self._run_folder / 'n'}",
            # Left to itself, rootless Podman may pick vfs, which copies the image at each start.
            "--storage-driver=overlay",
            "--storage-opt=overlay.skip_mount_home=true",
            "--cgroup-manager=cgroupfs",
            "--events-backend=none",
            f"--runtime={self._oci_program()}",
        ]

    @cached_property
    def _limits_pids(self) -> bool:
        """Where there is no limit, lifting it may be refused."""
        # Rootless, Podman sets one only through systemd, which we do not use.
        if os.geteuid():
            return False
        if not _CGROUP_V2.exists():
            return True
        asking = [*self._podman(), "info", "--format={{.Host.CgroupControllers}}"]
        return "pids" in run(asking, env=self.environment(), timeout=120).strip("[]\n").split()

    def _renew_run_folder(self) -> None:
        # Podman trusts its run folder until that vanishes, as at a reboot. The processes that it
        # names ended with the last block.
        remove_tree(self._run_folder)
        self._run_folder.mkdir(mode=0o700)

    def prepare(self) -> None:
        marks = list(self.images_folder.glob(f"{self.staged_as}-*.complete"))
        maker, version = self._store / "tare-version", ask(self.program(), "--version")
        # A damaged layer is not mended by loading it again. Another version of Podman may have
        # chosen a database or a network backend that this one lacks.
        if not marks or not maker.exists() or maker.read_text() != version:
            for mark in marks:
                mark.unlink()
            self.clear()
            self._store.mkdir(mode=0o700)
            maker.write_text(version)
        self._renew_run_folder()
        # Ranks that start together would race to set up the storage and the user namespace.
        run([*self._podman(), "images", "--quiet"], env=self.environment(), timeout=120)

    def stage(self, image: Image, target: Path) -> None:
        if not self._is_in_store(target):
            return unpack(image, target)
        # In a full path, a colon or a capital letter would be read as a bad image name.
        run(
            [*self._podman(), "load", "--quiet", f"--input={image.oci_archive.name}"],
            env=self.environment(),
            cwd=image.oci_archive.parent,
        )
        target.touch()

    def pull_steps(self, reference: str, folder: Path) -> list[list[str]]:
        return [[*self._podman(folder / "store"), "pull", "--quiet", reference]]

    def users_reference(self, source: str) -> str:
        return archive_reference(source) or super().users_reference(source)

    def sets_variables_of(self, image: Image) -> bool:
        return self._can_store_with_images and super().sets_variables_of(image)

    def stored_files(self, staged: Path) -> Path:
        return self._store / "overlay" if self._is_in_store(staged) else staged

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        words = [*self._podman(), "run", "--rm", "--pull=never", "--log-driver=none"]
        words += [] if self.as_site and not launch.mpi else self.isolation_flags()
        words += parity_flags()
        if self._limits_pids:
            words += ["--pids-limit=-1"]
        # SELinux would deny the binds, and relabelling would change the user's files.
        words += ["--security-opt=label=disable"]
        if launch.mpi:
            words += ["--pid=host", "--uts=host", "--preserve-fds=1"]
        if launch.keeps_uid:
            words += ["--userns=keep-id"]
        words += own_start_flags(image, launch)
        words += [f"--env={prefix}*" for prefix in launch.keep]
        words += [f"--volume={source}:{target}" for source, target in launch.mounts]
        words += [f"--device={device}" for device in launch.devices]
        words += [*self.gpu_flags(launch), f"--workdir={SCRATCH}", *self.flags]
        if self._is_in_store(staged):
            return [*words, image.reference]
        return [*words, "--rootfs", f"{staged}:O"]

    def stop(self) -> None:
        # The storage is ours alone, so `--all` reaches nobody else's containers.
        with suppress(TareError):
            remove = [*self._podman(), "rm", "--all", "--force", "--time=0"]
            run(remove, env=self.environment(), timeout=60)

    def clear(self) -> None:
        with suppress(TareError):
            return remove_tree(self._store)
        # Layers for --userns=keep-id belong to our subordinate ids.
        self._renew_run_folder()
        aside = self._podman(self._run_folder / "empty")
        # The second command ends the process that holds the first one's user namespace.
        for words in (["unshare", "rm", "-rf", "--", str(self._store)], ["system", "migrate"]):
            run([*aside, *words], env=self.environment(), timeout=600)


class PodmanRunc(PodmanCrun):
    name = "podman-runc"
    oci_runtime = "runc"


RUNTIMES = [PodmanCrun, PodmanRunc]
