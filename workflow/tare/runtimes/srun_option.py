"""A runtime that is an option of srun, such as Pyxis."""

import os
from pathlib import Path

from tare import machine
from tare.base.errors import TareError
from tare.images.recipe import Image
from tare.runtimes.contract import Launch, Runtime


class SrunOption(Runtime):
    """A subclass gives `srun_flags`."""

    program_name = "srun"

    def prepare(self) -> None:
        # Else srun would queue a job of its own, on a node that lacks the staged image.
        if "SLURM_JOB_ID" not in os.environ:
            raise TareError(
                f"{self.name} runs only inside a Slurm job.",
                f"use `snakemake --profile slurm`, or `salloc srun tare doctor {self.name}`.",
            )

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        if launch.mpi:
            return []  # the launcher's srun carries `srun_flags`
        # The step gets all of the job's CPUs, of which tare-enter takes native's.
        step = ["--nodes=1", "--ntasks=1", "--overlap", "--whole", "--cpu-bind=none", "--mpi=none"]
        here = f"--nodelist={machine.node_name()}"
        return [self.program(), *step, here, *self.srun_flags(image, staged, launch)]
