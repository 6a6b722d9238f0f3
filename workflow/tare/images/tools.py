"""Running the container tools for a build, which needs none of the compute nodes' folders."""

import os
import re
import shutil
from pathlib import Path

from tare.base.subprocesses import run
from tare.images import conda

_LOOPBACK_REGISTRY = r"(docker://)?(localhost|127\.0\.0\.1)[:/]"


def is_on_loopback(reference: str) -> bool:
    """Such a registry has no certificate that could be checked."""
    return bool(re.match(_LOOPBACK_REGISTRY, f"{reference}/"))


def skopeo_words() -> list[str]:
    """Name archives relative to the working folder: in a full path, a colon would start a tag."""
    return [str(conda.install_tool("skopeo") / "bin/skopeo"), "--insecure-policy", "--tmpdir=."]


def skopeo(work: Path, *arguments: str) -> str:
    if any(word.startswith("docker://") for word in arguments):
        remedy = "check the image's name, and that you are logged in to its registry."
        return run([*skopeo_words(), *arguments], cwd=work, remedy=remedy)
    # Else skopeo looks for credentials under /run, where only root may read.
    no_credentials = {"REGISTRY_AUTH_FILE": str(work / "no-credentials.json")}
    return run([*skopeo_words(), *arguments], cwd=work, env=no_credentials)


def apptainer_folder() -> Path:
    """Holds `apptainer` and `unsquashfs`."""
    return conda.install_tool("apptainer") / "bin"


def apptainer(work: Path, *arguments: str | Path, cwd: Path | None = None, remedy: str = "") -> str:
    """The site's if it is on PATH, since that one is set up for the site's users."""
    program = Path(shutil.which("apptainer") or apptainer_folder() / "apptainer")
    search_path = os.pathsep.join([str(program.parent), os.environ.get("PATH", "")])
    variables = {"PATH": search_path, "APPTAINER_TMPDIR": str(work)}
    return run(
        [program, *arguments], cwd=cwd or work, env=variables, remedy=remedy, timeout=4 * 3600
    )
