"""What a runtime is. A runtime knows no benchmark."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from tare.images.recipe import Image
from tare.subprocesses import require, run

SCRATCH = "/scratch"
LAYER = "/layer"

USER_NAMESPACE_REMEDY = (
    "ask the admin to allow unprivileged user namespaces (sysctl user.max_user_namespaces; on "
    "Ubuntu also kernel.apparmor_restrict_unprivileged_userns)."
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

    @property
    def mounts(self) -> list[tuple[str, str]]:
        return [(str(self.scratch), SCRATCH), *((path, path) for path in self.binds)]


@dataclass
class Runtime(ABC):
    """Listed in `RUNTIMES` by a module of this package."""

    # A node-local folder that belongs to Tare.
    stage_folder: Path
    # The user's own flags, and program in place of the usual one.
    flags: Sequence[str] = ()
    binary: str = ""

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
    # A file that `convert` makes from the OCI image before any job runs, if one is needed.
    converted_file: ClassVar[str] = ""
    # Runtimes with the same `staged_as` share one copy on a node.
    staged_as: ClassVar[str]
    # Patterns in a failed start's messages, and what to do about each.
    remedies: ClassVar[Mapping[str, str]] = {}

    def program(self) -> str:
        return require(self.binary or self.program_name, self.install_remedy)

    def environment(self) -> dict[str, str]:
        """Variables for the runtime's own program."""
        return {}

    def version(self) -> str:
        """Raises a `TareError` if the runtime is missing."""
        return version_in(run([self.program(), "--version"], env=self.environment(), timeout=60))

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

    @abstractmethod
    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        """The words that go before a program to run it in the container."""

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
        known = {
            **self.remedies,
            r"user namespace|unshare failed|cannot clone": USER_NAMESPACE_REMEDY,
        }
        return next((cure for sign, cure in known.items() if re.search(sign, messages, re.I)), "")


def version_in(text: str) -> str:
    match = re.search(r"\d+\.\d+[^\s,]*", text)
    return match.group() if match else text.strip()[:40]


def unpack(image: Image, target: Path) -> None:
    target.mkdir()
    run(["tar", "-xpf", image.root_filesystem, "-C", target])
