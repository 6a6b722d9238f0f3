"""Shifter, whose image gateway takes images only from a registry."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from tare.base.errors import TareError
from tare.base.subprocesses import last_lines, require
from tare.images.recipe import Image
from tare.runtimes.contract import Launch, Vendor, messages_of
from tare.runtimes.loading import copy_image, own_name
from tare.runtimes.site_mounts import LimitedMounts
from tare.runtimes.untested import Untested

_REPOSITORY = "TARE_SHIFTER_REPOSITORY"


def _reference(image: Image) -> str:
    repository = os.environ.get(_REPOSITORY)
    if not repository:
        raise TareError(
            "Shifter takes images only from a registry, and none is named.",
            f"set {_REPOSITORY} to a repository, as REGISTRY/PROJECT/NAME, to which you may push "
            "and from which the site's gateway may pull.",
        )
    return f"{repository}:{own_name(image)}"


class Shifter(Untested, LimitedMounts):
    name = "shifter"
    program_name = "shifter"
    install_remedy = "use a cluster that has Shifter."
    staged_as = "shifter"
    help_pages = ("",)
    helper_programs = ("shifterimg",)
    has_writable_layer = False
    keeps_own_store = True
    host_folders = ("/tmp", "/var/tmp")
    gpu_options: ClassVar[Mapping[Vendor, Sequence[str]]] = {"nvidia": ["--module=gpu"]}

    def version(self) -> str:
        self.program()
        return "unknown"  # it has no option that tells

    def stage(self, image: Image, target: Path) -> None:
        gateway, reference = require("shifterimg", self.install_remedy), _reference(image)
        with tempfile.TemporaryDirectory(dir=self.stage_folder / "tmp") as folder:
            copy_image(image, f"docker://{reference}", Path(folder))
        said = messages_of(gateway, "pull", f"docker:{reference}")
        # It exits with 0 whatever the status, and prints each one that the image goes through.
        if re.findall(r"status: (\w+)", said)[-1:] != ["READY"]:
            raise TareError(
                f"Shifter's gateway did not pull {reference}: {last_lines(said)}",
                "let it read that repository, with `shifterimg login`.",
            )
        target.write_text(reference)

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        # The host's variables pass by default. A site's default modules swap in its own MPI.
        words = [self.program(), f"--image=docker:{_reference(image)}"]
        words += self.gpu_flags(launch) or ["--module=none"]
        words += [f"--volume={source}:{target}" for source, target in self.mounts(launch)]
        return [*words, f"--workdir={self.working_folder(launch.scratch)}", *self.flags, "--"]


RUNTIMES = [Shifter]
