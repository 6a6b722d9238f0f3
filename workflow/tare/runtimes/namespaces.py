"""A bare container: user, mount and PID namespaces around an unpacked image, and no more."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from tare.images.recipe import Image
from tare.runtimes.contract import SCRATCH, Launch, Runtime, unpack


class Namespaces(Runtime):
    name = "namespaces"
    program_name = "unshare"
    install_remedy = "install util-linux."
    staged_as = "namespaces"
    can_join_ranks = False
    can_pass_gpus = False
    error_mark = "unshare: |tare-contain: "
    remedies: ClassVar[Mapping[str, str]] = {
        "tare-contain: /proc": "the host hides parts of /proc, as inside another container; "
        "run on the host itself."
    }

    def stage(self, image: Image, target: Path) -> None:
        unpack(image, target)

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        # A launcher's PMI server knows its ranks by their process ids on the host.
        own_pids = [] if launch.mpi else ["--pid", "--fork"]
        mounts = [("/dev", "/dev"), ("/sys", "/sys"), *launch.mounts]
        if launch.mpi:
            mounts.append(("/proc", "/proc"))
        contain = str(image.prefix / "bin/tare-contain")
        if launch.mpi and launch.keeps_uid:
            entry = [*self.flags, contain, "--keep-uid"]
        else:
            entry = ["--user", "--map-root-user", "--mount", *own_pids, *self.flags, contain]
        return [
            *(self.program(), *entry, str(staged), SCRATCH),
            *(path for mount in mounts for path in mount),
            "--",
        ]


RUNTIMES = [Namespaces]
