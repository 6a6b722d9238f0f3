"""Pyxis, the Slurm plug-in that makes an Enroot container an option of srun."""

import tempfile
from pathlib import Path

from tare.base.errors import TareError
from tare.base.subprocesses import require, run
from tare.images.recipe import Image
from tare.runtimes.contract import ENROOT_FOLDERS, SCRATCH, Launch, ask, version_in
from tare.runtimes.enroot import unpack_for_enroot
from tare.runtimes.srun_option import SrunOption


class Pyxis(SrunOption):
    name = "pyxis"
    install_remedy = "use a cluster whose Slurm has the Pyxis plug-in."
    staged_as = "sqsh"

    def _enroot(self) -> str:
        return require("enroot", self.install_remedy)

    def version(self) -> str:
        # Pyxis tells no version of its own.
        enroot = version_in(ask(self._enroot(), "version"))
        usage = run([self.program(), "--help"], timeout=60, remedy=self.install_remedy)
        if "--container-image" not in usage:
            raise TareError("srun has no option --container-image.", self.install_remedy)
        return f"enroot {enroot}"

    def stage(self, image: Image, target: Path) -> None:
        """Enroot packs it, with the site's options: each start unpacks it at their speed."""
        with tempfile.TemporaryDirectory(dir=self.stage_folder / "tmp") as temporary:
            unpack_for_enroot(image, Path(temporary, "root"))
            folders = dict.fromkeys(ENROOT_FOLDERS, temporary)
            run([self._enroot(), "export", "--output", target, "root"], env=folders)

    def srun_flags(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        # The job's variables pass by default.
        mounts = ",".join(f"{source}:{target}" for source, target in launch.mounts)
        return [
            f"--container-image={staged}",
            f"--container-mounts={mounts}",
            f"--container-workdir={SCRATCH}",
            *(() if self.as_site else ["--no-container-mount-home"]),
            *(["--container-writable"] if launch.layer else []),
            # Enroot's hook for Slurm would give all ranks of a node the number of the first.
            *(["--container-env=PMI_RANK"] if launch.ranks_per_node > 1 else []),
            *self.flags,
        ]


RUNTIMES = [Pyxis]
