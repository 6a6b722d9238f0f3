"""What a runtime is. A runtime knows no benchmark."""

import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar, Literal

from tare.base.errors import TareError
from tare.base.subprocesses import require, run
from tare.images.mount_points import make_mount_points
from tare.images.recipe import Image

SCRATCH = "/scratch"
LAYER = "/layer"
ENROOT_FOLDERS = ("ENROOT_RUNTIME_PATH", "ENROOT_DATA_PATH", "ENROOT_CACHE_PATH")

Vendor = Literal["nvidia", "amd"]

USER_NAMESPACE_REMEDY = (
    "ask the admin to allow unprivileged user namespaces (sysctl user.max_user_namespaces; on "
    "Ubuntu also kernel.apparmor_restrict_unprivileged_userns)."
)
_NO_USER_NAMESPACE = (
    r"(fail|could not|cannot|can't|unable|not allowed).*user.{0,7} namespace"
    r"|user namespaces? (\w+ ){0,2}(not|disabled)|unshare failed|cannot clone"
)


@dataclass(frozen=True)
class Launch:
    """What a container must be given for one run."""

    # Bound at /scratch, the working folder.
    scratch: Path
    # For the runtime's own short-lived files; emptied after each run.
    temporary: Path
    # Whether the container's own layer must be writable.
    layer: bool = False
    # Host paths that appear at the same path inside.
    binds: Sequence[str] = ()
    devices: Sequence[str] = ()
    # Variables with these prefixes must reach the container.
    keep: Sequence[str] = ()
    # One container a rank, started by an MPI launcher that may hand over descriptor 3.
    mpi: bool = False
    ranks_per_node: int = 1
    # A PMIx server hangs on a client that says it is root when the job's owner is not.
    keeps_uid: bool = False
    # Tells this run's ranks from any other's.
    token: str = ""
    # Who made the node's GPUs, if the case asks for any. All are passed, and a variable chooses.
    gpu: Vendor | None = None
    # Host paths that an arm of `explain` shows to the container, each with its path inside.
    lent: Sequence[tuple[str, str]] = ()

    @property
    def mounts(self) -> list[tuple[str, str]]:
        return [(str(self.scratch), SCRATCH), *((path, path) for path in self.binds), *self.lent]


@dataclass
class Runtime(ABC):
    """Listed in `RUNTIMES` by a module of this package."""

    # A node-local folder that belongs to Tare.
    stage_folder: Path
    # The user's own flags, and program in place of the usual one.
    flags: Sequence[str] = ()
    binary: str = ""
    # With `launch: site`, it leaves the site's defaults on.
    as_site: bool = False

    name: ClassVar[str]
    program_name: ClassVar[str] = ""
    install_remedy: ClassVar[str] = ""
    is_container: ClassVar[bool] = True
    has_writable_layer: ClassVar[bool] = True
    # False for a virtual machine, whose inodes, namespaces and CPU numbers are its own.
    shares_kernel: ClassVar[bool] = True
    can_run_mpi: ClassVar[bool] = True
    # Whether ranks on one node can reach each other's memory.
    can_join_ranks: ClassVar[bool] = True
    # Whether joined ranks lose their image when the first of them ends.
    first_rank_serves_image: ClassVar[bool] = False
    # Whether it has `pull_steps`.
    can_pull: ClassVar[bool] = False
    can_pass_gpus: ClassVar[bool] = True
    # By vendor, the options that bring GPUs into the container.
    gpu_options: ClassVar[Mapping[Vendor, Sequence[str]]] = {"nvidia": (), "amd": ()}
    # Whether it can run an image only from its own store, and so not from a storage of the site.
    keeps_own_store: ClassVar[bool] = False
    # Folders of the host that it always lays over the image's.
    host_folders: ClassVar[Sequence[str]] = ()
    # A file that `convert` makes from the OCI image before any job runs, if one is needed.
    converted_file: ClassVar[str] = ""
    # Runtimes with the same `staged_as` share one copy on a node.
    staged_as: ClassVar[str]
    # For the table of features: the subcommands, and the programs beside it, whose help is read.
    help_pages: ClassVar[Sequence[str]] = ()
    helper_programs: ClassVar[Sequence[str]] = ()
    # Patterns in a failed start's messages, and what to do about each.
    remedies: ClassVar[Mapping[str, str]] = {}
    # The option with which its users bind a path, for advice to paste.
    bind_option: ClassVar[str] = "--bind"
    # How its own errors begin. Warnings, and what the program printed before, are no cause.
    error_mark: ClassVar[str] = ""

    @property
    def images_folder(self) -> Path:
        return self.stage_folder / "images"

    def program(self) -> str:
        return require(self.binary or self.program_name, self.install_remedy)

    def environment(self) -> dict[str, str]:
        """Variables for the runtime's own program."""
        return {}

    def version(self) -> str:
        """Raises a `TareError` if the runtime is missing."""
        return version_in(ask(self.program(), "--version"))

    def install(self) -> None:
        """Install the runtime, if it is missing and we can."""
        return

    def convert(self, image: Image, target: Path) -> None:
        raise NotImplementedError(f"{self.name} names a converted_file but cannot make it")

    def prepare(self) -> None:
        """Make the node ready, once a block and before staging."""
        return

    @abstractmethod
    def stage(self, image: Image, target: Path) -> None:
        """Put the image on this node, at `target`, which does not exist yet."""

    def make_mount_points(self, image: Image, staged: Path, binds: Sequence[str]) -> None:
        """After staging, since images are built without regard to the site's `binds`."""
        if self.is_container and staged.is_dir():
            make_mount_points(staged, binds)

    def write_launch_files(self, image: Image, staged: Path, launch: Launch) -> None:
        """On each node, once a block: for a runtime that reads its mounts from a file."""
        return

    def working_folder(self, scratch: Path) -> str:
        """Where the program sees the host's folder `scratch`."""
        return SCRATCH if self.is_container else str(scratch)

    @abstractmethod
    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        """The words that go before a program to run it in the container."""

    def sets_variables_of(self, image: Image) -> bool:
        """Whether it runs the user's image with the variables that this names."""
        return False

    def users_command(self, source: str, options: Sequence[str]) -> list[list[str]]:
        """A user's own commands for their image, to the last of which a program is added.

        Nothing where we do not know them.
        """
        return []

    def pull_steps(self, reference: str, folder: Path) -> list[list[str]]:
        """The commands that get a registry's image ready in `folder`, using no cache."""
        raise NotImplementedError(f"{self.name} cannot pull")

    def stored_files(self, staged: Path) -> Path:
        """The file or folder from which a container reads the image."""
        return staged

    def joins_first_rank(self) -> bool:
        """Whether the ranks of a node enter the first one's container, which ends with it."""
        return False

    def prepare_gpus(self, staged: Path, vendor: Vendor) -> None:
        """Once a block with `gpus`, after staging."""
        return

    def gpu_flags(self, launch: Launch) -> Sequence[str]:
        if launch.gpu and launch.gpu not in self.gpu_options:
            raise TareError(
                f"Tare knows no way to pass {launch.gpu.upper()} GPUs to {self.name}.",
                "leave it out of this case's `runtimes`.",
            )
        return self.gpu_options[launch.gpu] if launch.gpu else ()

    def gpu_numbers(self, on_host: str) -> str:
        """CUDA_VISIBLE_DEVICES as the container must have it, to mean the same GPUs."""
        return on_host

    def library_folders(self, gpu: Vendor | None) -> Sequence[str]:
        """Where it puts libraries of the host that only LD_LIBRARY_PATH leads to."""
        return ()

    def srun_flags(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        """For a runtime that is part of srun. Ranks are then started without `command`."""
        return []

    def check(self, messages: str) -> None:
        """Raise a `TareError` if the messages of a good start show that it fell back."""
        return

    def doubts(self) -> Sequence[str]:
        """Flags for every record. With `emulated`, its values get no overhead and no verdict."""
        return ()

    def stop(self) -> None:
        """Remove what a killed run left behind. Its processes are ended by the driver."""
        return

    def clear(self) -> None:
        """Remove the images that the runtime keeps outside the stage folder."""
        return

    def remedy(self, messages: str) -> str:
        """Nothing, unless the runtime's own errors name a cause that we know."""
        first = re.search(self.error_mark, messages)
        errors = messages[first.start() :] if first else ""
        known = {**self.remedies, _NO_USER_NAMESPACE: USER_NAMESPACE_REMEDY}
        return next((cure for sign, cure in known.items() if re.search(sign, errors, re.I)), "")


def ask(*argv: str) -> str:
    """A program's answer about itself, which needs no stage folder and no login session."""
    # crun and Enroot make their folders even for this, and a batch job's may not exist.
    with tempfile.TemporaryDirectory() as folder:
        names = ("XDG_RUNTIME_DIR", *ENROOT_FOLDERS)
        return run(argv, env=dict.fromkeys(names, folder), timeout=60)


def messages_of(*argv: str, timeout: float = 1800) -> str:
    """Standard output and error together, of a program that may fail and yet exit with 0."""
    return run(["sh", "-c", '"$@" 2>&1', "sh", *argv], timeout=timeout)


@cache
def has_option(program: str, subcommand: str, option: str) -> bool:
    return option in ask(program, subcommand, "--help").replace(",", " ").split()


def version_in(text: str) -> str:
    match = re.search(r"\d+\.\d+[^\s,]*", text)
    return match.group() if match else text.strip()[:40]


def unpack(image: Image, target: Path) -> None:
    target.mkdir()
    run(["tar", "-xpf", image.root_filesystem, "-C", target])
