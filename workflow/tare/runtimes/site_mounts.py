"""For Shifter and Sarus, which mount as root and so limit where a user may."""

from collections.abc import Iterator
from pathlib import Path

from tare.base.errors import TareError
from tare.runtimes.contract import Launch, Runtime


class LimitedMounts(Runtime):
    def working_folder(self, scratch: Path) -> str:
        # Sites bind their own /scratch, and nothing may be mounted on that.
        return "/tare-scratch"

    def mounts(self, launch: Launch) -> Iterator[tuple[str, str]]:
        yield str(launch.scratch), self.working_folder(launch.scratch)
        for bind in launch.binds:
            # What a container gets under /etc is the admin's choice, made in the site's mounts.
            if any(map(Path(bind).is_relative_to, ("/etc", *self.host_folders))):
                continue
            if Path(bind).is_relative_to("/var"):
                raise TareError(
                    f"{self.name} mounts nothing under /var, and so not {bind}.",
                    "move it out of /var. If it is a payload, set `anchor` in the site file.",
                )
            yield bind, bind
