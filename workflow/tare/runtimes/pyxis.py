"""Pyxis, the Slurm plug-in that makes an Enroot container an option of srun."""

import os
import tempfile
from pathlib import Path

from tare.errors import TareError
from tare.images.recipe import Image
from tare.runtimes.contract import SCRATCH, Launch, Runtime, ask, unpack, version_in
from tare.runtimes.untested import Untested
from tare.subprocesses import require, run

_ENROOT_FOLDERS = ("ENROOT_DATA_PATH", "ENROOT_RUNTIME_PATH", "ENROOT_CACHE_PATH")


class Pyxis(Untested, Runtime):
    name = "pyxis"
    program_name = "srun"
    install_remedy = "use a cluster whose Slurm has the Pyxis plug-in."
    staged_as = "sqsh"

    def version(self) -> str:
        # Pyxis tells no version of its own.
        enroot = version_in(ask(require("enroot", self.install_remedy), "version"))
        usage = run([self.program(), "--help"], timeout=60, remedy=self.install_remedy)
        if "--container-image" not in usage:
            raise TareError("srun has no option --container-image.", self.install_remedy)
        return f"enroot {enroot}"

    def prepare(self) -> None:
        # Else srun would queue a job of its own, on a node that lacks the staged image.
        if "SLURM_JOB_ID" not in os.environ:
            raise TareError(
                "Pyxis runs only inside a Slurm job.",
                "use `snakemake --profile slurm`, or `salloc srun tare doctor pyxis`.",
            )

    def stage(self, image: Image, target: Path) -> None:
        """Enroot packs it, with the site's options: each start unpacks it at their speed."""
        enroot = require("enroot", self.install_remedy)
        with tempfile.TemporaryDirectory(dir=self.stage_folder / "tmp") as temporary:
            unpack(image, Path(temporary, "root"))
            folders = dict.fromkeys(_ENROOT_FOLDERS, temporary)
            run([enroot, "export", "--output", target, "root"], env=folders)

    def srun_flags(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        # The job's variables pass by default.
        mounts = ",".join(f"{source}:{target}" for source, target in launch.mounts)
        return [
            f"--container-image={staged}",
            f"--container-mounts={mounts}",
            f"--container-workdir={SCRATCH}",
            "--no-container-mount-home",
            *(["--container-writable"] if launch.layer else []),
            *self.flags,
        ]

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        if launch.mpi:
            return []  # the launcher's srun carries `srun_flags`
        # The step gets all of the job's CPUs, of which tare-enter takes native's.
        step = ["--nodes=1", "--ntasks=1", "--overlap", "--whole", "--cpu-bind=none", "--mpi=none"]
        return [self.program(), *step, *self.srun_flags(image, staged, launch)]


RUNTIMES = [Pyxis]
