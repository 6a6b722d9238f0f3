"""Singularity, from a .sif or from an OCI image that it converts at each start."""

import shutil
from functools import cached_property
from pathlib import Path

from tare.images.recipe import Image
from tare.runtimes.apptainer import Apptainer
from tare.runtimes.contract import Launch, ask, version_in


class Singularity(Apptainer):
    """Where no program is called `singularity`, Apptainer stands in. The version says which ran."""

    name = "singularity"
    unmounted = "singularity-sandbox"

    def _is_supplied(self) -> bool:
        return bool(shutil.which("singularity")) or super()._is_supplied()

    def program(self) -> str:
        return (not self.binary and shutil.which("singularity")) or super().program()

    @cached_property
    def _version(self) -> str:
        # Apptainer also installs itself as `singularity`, and then gives its own name here.
        answer = ask(self.program(), "--version")
        return f"{answer.partition(' ')[0]} {version_in(answer)}"

    def version(self) -> str:
        return self._version

    def temporary_variables(self, folder: str) -> dict[str, str]:
        return {**super().temporary_variables(folder), "SINGULARITY_TMPDIR": folder}


class SingularityOci(Singularity):
    name = "singularity-oci"
    converted_file = ""
    staged_as = "oci"
    can_pull = False
    # Every rank would convert the image at the same time.
    can_run_mpi = False

    def stage(self, image: Image, target: Path) -> None:
        shutil.copyfile(image.oci_archive, target)

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        *words, _ = super().command(image, staged, launch)
        # With its cache, only the first start would convert.
        return [*words, "--disable-cache", f"oci-archive:{staged}"]


RUNTIMES = [Singularity, SingularityOci]
