"""Installing conda-forge packages, with no conda on the machine."""

import fcntl
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tare import layout
from tare.base.errors import TareError
from tare.base.subprocesses import remove_tree, run
from tare.base.text import read_text
from tare.images.downloads import Absent, download_path, retried
from tare.images.recipe import Recipe, conda_platform, environment_file, tool_prefix

_NOT_THE_NETWORK = "Cannot solve|No candidates|is missing or damaged|No space left|quota exceeded"


def read_specs(file: Path, platform: str = "") -> list[str]:
    text = read_text(file, limit_mib=1)
    if file.suffix == ".yaml":
        import yaml  # the driver imports this module, and has no use for it

        # Compilers and C libraries carry the platform in their package names.
        specs = yaml.safe_load(text)["dependencies"]
        return [str(spec).replace("PLATFORM", platform or conda_platform()) for spec in specs]
    return [spec for line in text.splitlines() if (spec := line.partition("#")[0].strip())]


def _conda_specs(file: Path, platform: str) -> list[str]:
    return [spec for spec in read_specs(file, platform) if not spec.startswith("debian:")]


def _fetched_list(file: Path) -> Path:
    """Names the fetched packages that meet these specs, and lies beside them."""
    return download_path("conda", conda_platform(), *_conda_specs(file, conda_platform()))


def _rattler(file: Path, platform: str, *options: str) -> list[str]:
    hashes = dict(re.findall(r"^(\S.*?) +# ([0-9a-f]{64})\s*$", read_text(file, limit_mib=1), re.M))
    specs = [
        f"{spec}[sha256={hashes[spec]}]" if spec in hashes else spec
        for spec in _conda_specs(file, platform)
    ]
    solver = [sys.executable, "-m", "tare.images.solver", f"--platform={platform}"]

    def attempt() -> str:
        try:
            return run([*solver, *options, *specs])
        except TareError as error:
            is_final = re.search(_NOT_THE_NETWORK, error.cause)
            raise Absent(*error.args) if is_final else error from None

    try:
        return retried(attempt).splitlines()
    except TareError as error:
        raise TareError(
            f"the packages of {file.name} cannot be installed for {platform}: "
            f"{error.cause.partition(': ')[2] or error.cause}",
            "correct the package that is named. If none is, check the free space here and in "
            "~/.cache, and that conda-forge or the mirror in TARE_CONDA_CHANNEL can be reached. "
            f"With no network, run `snakemake fetch` elsewhere and copy {layout.DOWNLOADS} here.",
        ) from None


def solve(file: Path, platform: str, into: Path | None = None) -> list[str]:
    """Exact pins for every package that the file's specs need, installed too if `into` is given."""
    return _rattler(file, platform, *([f"--into={into}"] if into else []))


@contextmanager
def specs_file(recipe: Recipe) -> Iterator[Path]:
    """The file that names a payload's packages."""
    if not recipe.packages:
        yield environment_file(recipe.environment)
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"{recipe.name}.yaml")
        file.write_text(json.dumps({"dependencies": ["bash", "coreutils", *recipe.packages]}))
        yield file


def install_from(file: Path, folder: Path, runs_at: Path | None = None) -> None:
    """Install into `folder`, with paths inside the files pointing to `runs_at` if given."""
    folder = folder.absolute()
    options = [f"--into={folder}"]
    if (fetched := _fetched_list(file)).exists():
        options.append(f"--from={fetched}")
    _rattler(file, conda_platform(), f"--runs-at={runs_at or folder}", *options)


def install(environment: str, folder: Path) -> None:
    install_from(environment_file(environment), folder)


def fetch(file: Path) -> None:
    """Download the packages, from which `install` then works with no network."""
    _rattler(file, conda_platform(), f"--fetch={_fetched_list(file)}")


def _move_session_folder(prefix: Path) -> None:
    """Apptainer waits in vain for a FUSE mount whose path has a space. Its session folder is only
    a mount point in a private namespace, so any that all nodes have and no run needs will do.
    """
    session = prefix / "var/apptainer/mnt/session"
    if session.is_dir() and " " in str(session.resolve()):
        remove_tree(session)
        session.symlink_to("/usr/local/src")


def install_tool(environment: str) -> Path:
    """Install a build tool or runtime under `resources/tools`, once."""
    prefix = tool_prefix(environment)
    finished = prefix / ".installed"
    if finished.exists():
        return prefix.absolute()
    layout.TOOLS.mkdir(parents=True, exist_ok=True)
    with (layout.TOOLS / f".{prefix.name}.lock").open("a") as lock:
        # Several builds may want the tool at once. Lustre is often mounted without locks.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            remove_tree(prefix)
            install(environment, prefix)
            _move_session_folder(prefix)
            finished.touch()
    return prefix.absolute()
