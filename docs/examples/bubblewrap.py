"""bubblewrap, with a read-only folder as its root."""

from pathlib import Path

from tare.images.recipe import Image
from tare.runtimes.contract import SCRATCH, Launch, Runtime, unpack


class Bubblewrap(Runtime):
    name = "bubblewrap"
    program_name = "bwrap"
    install_remedy = "install bubblewrap."
    staged_as = "bubblewrap"
    has_writable_layer = False
    can_run_mpi = False
    can_pass_gpus = False

    def stage(self, image: Image, target: Path) -> None:
        unpack(image, target)

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        return [
            self.program(),
            *("--ro-bind", str(staged), "/", "--dev-bind", "/dev", "/dev"),
            *("--proc", "/proc", "--ro-bind", "/sys", "/sys", "--tmpfs", "/tmp"),
            *(word for mount in launch.mounts for word in ("--bind", *mount)),
            *("--chdir", SCRATCH, *self.flags, "--"),
        ]


RUNTIMES = [Bubblewrap]
