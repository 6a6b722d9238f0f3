"""Podman with crun or runc, on a node-local storage of its own."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from resource import RLIMIT_NOFILE, RLIMIT_NPROC, getrlimit
from typing import ClassVar

from tare.errors import TareError
from tare.images.recipe import Image
from tare.runtimes.contract import SCRATCH, Launch, Runtime, version_in
from tare.subprocesses import remove_tree, require, run


def host_limits() -> list[str]:
    """Engines raise these two limits; native's values keep the sides equal."""
    # Podman first lowers its own limit to pid_max, and may not be allowed to raise it again.
    pid_max = int(Path("/proc/sys/kernel/pid_max").read_text())
    processes = (min(n, pid_max) if n >= 0 else pid_max for n in getrlimit(RLIMIT_NPROC))
    return [
        "--ulimit=nofile={}:{}".format(*getrlimit(RLIMIT_NOFILE)),
        "--ulimit=nproc={}:{}".format(*processes),
    ]


class PodmanCrun(Runtime):
    name = "podman-crun"
    program_name = "podman"
    install_remedy = "load its module (`modules` in the site file), or ask the admin to install it."
    staged_as = "podman"
    oci_runtime: ClassVar[str] = "crun"
    remedies: ClassVar[Mapping[str, str]] = {
        "hybrid mode": "crun needs cgroup v1 or v2 alone; boot with "
        "systemd.unified_cgroup_hierarchy=1, or use podman-runc.",
        "newuidmap|subuid": "ask the admin for newuidmap and a range in /etc/subuid and "
        "/etc/subgid.",
        "overlay|lsetxattr": "set `stage` in the site file to a local filesystem; before Linux "
        "5.13, rootless Podman also needs fuse-overlayfs.",
        "longer than": "set `stage` in the site file to a shorter path.",
    }

    @property
    def _run_folder(self) -> Path:
        return self.stage_folder / "run"

    def _oci_program(self) -> str:
        return require(self.oci_runtime, f"ask the admin to install {self.oci_runtime}.")

    def environment(self) -> dict[str, str]:
        # Batch jobs have no login session, and so no XDG_RUNTIME_DIR or one that is gone.
        return {"XDG_RUNTIME_DIR": str(self._run_folder), "TMPDIR": str(self.stage_folder / "tmp")}

    def version(self) -> str:
        podman = version_in(run([self.program(), "--version"], timeout=60))
        oci = version_in(run([self._oci_program(), "--version"], timeout=60))
        return f"{podman}, {self.oci_runtime} {oci}"

    def isolation_flags(self) -> list[str]:
        """As HPC sites run it: the host's network and shared memory."""
        # Rootless, the host's IPC namespace also takes its /dev/mqueue, which not all hosts mount.
        stand_in = [] if Path("/dev/mqueue").is_dir() else ["--tmpfs=/dev/mqueue"]
        return ["--network=host", "--ipc=host", *stand_in]

    def _podman(self) -> list[str]:
        return [
            self.program(),
            f"--root={self.stage_folder / 'podman'}",
            f"--runroot={self._run_folder / 's'}",
            f"--tmpdir={self._run_folder / 't'}",
            # Left to itself, rootless Podman may pick vfs, which copies the image at each start.
            "--storage-driver=overlay",
            "--storage-opt=overlay.skip_mount_home=true",
            "--cgroup-manager=cgroupfs",
            "--events-backend=none",
            f"--runtime={self._oci_program()}",
        ]

    def prepare(self) -> None:
        # Podman trusts its run folder until that vanishes, as at a reboot. The processes that it
        # names ended with the last block.
        remove_tree(self._run_folder)
        self._run_folder.mkdir(mode=0o700)
        # Ranks that start together would race to set up the storage and the user namespace.
        run([*self._podman(), "images", "--quiet"], env=self.environment(), timeout=120)

    def stage(self, image: Image, target: Path) -> None:
        # In a full path, a colon or a capital letter would be read as a bad image name.
        run(
            [*self._podman(), "load", "--quiet", f"--input={image.oci_archive.name}"],
            env=self.environment(),
            cwd=image.oci_archive.parent,
        )
        target.touch()

    def build(self, containerfile: Path, oci_archive: Path) -> None:
        name, podman = "localhost/tare/built:latest", self._podman()
        options = ["--network=host", "--layers=false", *host_limits(), f"--tag={name}"]
        for words in (
            ["build", *options, f"--file={containerfile}", str(containerfile.parent)],
            ["save", "--format=oci-archive", f"--output={oci_archive.name}", name],
            ["rmi", name],
        ):
            run([*podman, *words], env=self.environment(), cwd=oci_archive.parent, timeout=4 * 3600)

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        words = [*self._podman(), "run", "--rm", "--pull=never", "--log-driver=none"]
        words += [*self.isolation_flags(), *host_limits(), "--pids-limit=-1"]
        # SELinux would deny the binds, and relabelling would change the user's files.
        words += ["--security-opt=label=disable"]
        if launch.mpi:
            words += ["--pid=host", "--uts=host", "--preserve-fds=1"]
        if launch.keeps_uid:
            words += ["--userns=keep-id"]
        words += [f"--env={prefix}*" for prefix in launch.keep]
        words += [f"--volume={source}:{target}" for source, target in launch.mounts]
        words += [f"--device={device}" for device in launch.devices]
        return [*words, f"--workdir={SCRATCH}", *self.flags, image.reference]

    def stop(self) -> None:
        # The storage is ours alone, so `--all` reaches nobody else's containers.
        with suppress(TareError):
            remove = [*self._podman(), "rm", "--all", "--force", "--time=0"]
            run(remove, env=self.environment(), timeout=60)


class PodmanRunc(PodmanCrun):
    name = "podman-runc"
    oci_runtime = "runc"


RUNTIMES = [PodmanCrun, PodmanRunc]
