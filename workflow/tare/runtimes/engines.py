"""What Podman, Docker and their kin have in common."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from tare import machine
from tare.base.subprocesses import remove_tree, run
from tare.images.recipe import Image
from tare.runtimes.contract import Launch, Runtime, Vendor

_DRIVER_LINKS = "/host-gpu"
_DRIVER_LIBRARY = r"^\s*(lib(?:cuda|cudadebugger|nvcuvid|nvoptix|nvidia-\S+?)\.so\S*) .* => (/.*)$"


def parity_flags() -> list[str]:
    """On cgroup v2 an engine's cgroup namespace would hide that the container has left the job."""
    return [*machine.host_limits(), "--cgroupns=host"]


class CdiEngine(Runtime):
    """CDI mounts NVIDIA's libraries at the host's paths, for a loader's cache that our images lack.

    So the container gets a folder of links to them. The host's folders themselves cannot go on
    LD_LIBRARY_PATH, which native shares: they hold all other libraries too.
    """

    bind_option = "--volume"

    def users_command(self, source: str, options: Sequence[str]) -> list[list[str]]:
        start = [self.program_name, "run", "--rm", "--volume", ".:/work", "--workdir", "/work"]
        reference = self.users_reference(source)
        return [[*start, *self.flags, *options, reference]] if reference else []

    def users_reference(self, source: str) -> str:
        """Empty for an image that it cannot run as it is."""
        return source.removeprefix("docker://") if source.startswith("docker://") else ""

    def sets_variables_of(self, image: Image) -> bool:
        return bool(image.given_archive)

    @property
    def _driver_links(self) -> Path:
        return self.stage_folder / "gpu"

    def prepare_gpus(self, staged: Path, vendor: Vendor) -> None:
        if vendor != "nvidia":
            return
        remove_tree(self._driver_links)
        self._driver_links.mkdir()
        cache = run([shutil.which("ldconfig") or "/sbin/ldconfig", "-p"], timeout=60)
        # A library for 32 bits comes after the one of the same name for 64.
        for name, file in dict(reversed(re.findall(_DRIVER_LIBRARY, cache, re.M))).items():
            (self._driver_links / name).symlink_to(Path(file).resolve())

    def library_folders(self, gpu: Vendor | None) -> Sequence[str]:
        return [_DRIVER_LINKS] if gpu == "nvidia" else []

    def gpu_flags(self, launch: Launch) -> Sequence[str]:
        links = [f"--volume={self._driver_links}:{to}" for to in self.library_folders(launch.gpu)]
        return [*super().gpu_flags(launch), *links]
