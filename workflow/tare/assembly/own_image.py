"""Unpacks the user's own image, of whatever kind, so that it can be converted for every runtime."""

import re
import shutil
import tarfile
from pathlib import Path

from tare.errors import TareError
from tare.files import hashes_of
from tare.images import conda
from tare.images.downloads import download_path
from tare.runtimes.apptainer import Apptainer
from tare.runtimes.podman import PodmanRunc
from tare.subprocesses import remove_tree, run

_KINDS = "docker://REFERENCE, an OCI or docker archive, a Containerfile, a .def or a .sif"
_LOOPBACK_REGISTRY = r"docker://(localhost|127\.0\.0\.1)[:/]"
# Set by Apptainer or its shell, not by the image.
_NOT_THE_IMAGES = (
    r"(APPTAINER|SINGULARITY|OPT|PS\d|PROMPT_).*|HOME|PWD|TERM|USER.*|LOGNAME|IFS|[UG]ID"
)


def _skopeo(work: Path, *arguments: str) -> str:
    skopeo = conda.install_tool("skopeo") / "bin/skopeo"
    return run(
        [skopeo, "--insecure-policy", "--tmpdir=.", *arguments],
        cwd=work,
        remedy="check the image's name, and that you are logged in to its registry.",
    )


def _pull(reference: str, work: Path) -> str:
    """Returns the digest under which the registry knows the image."""
    secure = "false" if re.match(_LOOPBACK_REGISTRY, reference) else "true"
    inspect = ["inspect", f"--tls-verify={secure}", "--no-tags", "--format={{.Name}}@{{.Digest}}"]
    pinned = _skopeo(work, *inspect, reference).strip()
    _skopeo(work, "copy", f"--src-tls-verify={secure}", f"docker://{pinned}", "oci-archive:source")
    return pinned.partition("@")[2]


def fetch(reference: str) -> None:
    """Pull once, into a folder that `unpack_own_image` then takes in place of the registry."""
    kept = download_path("images", reference)
    if not kept.exists():
        remove_tree(draft := kept.with_suffix(".part"))
        draft.mkdir(parents=True)
        (draft / "digest").write_text(_pull(reference, draft))
        draft.rename(kept)


def _build(containerfile: Path, work: Path, stage_folder: Path) -> None:
    podman = PodmanRunc(stage_folder)
    podman.prepare()
    podman.build(containerfile, work / "source")


def _archive_transport(file: Path) -> str:
    try:
        with tarfile.open(file) as archive:
            names = {name.removeprefix("./") for name in archive.getnames()}
    except (tarfile.TarError, EOFError):
        names = set()
    if names & {"oci-layout", "manifest.json"}:
        return "oci-archive" if "oci-layout" in names else "docker-archive"
    raise TareError(f"{file} is no image that Tare knows.", f"give {_KINDS}.")


def unpack_own_image(source: str, root: Path, work: Path, stage_folder: Path) -> str:
    """Fill `root`, which must not exist, and return the source's digest."""
    file = Path(re.sub(r"^(oci|docker)-archive:", "", source)).expanduser().absolute()
    given, folder = "oci-archive:source", work
    if (fetched := download_path("images", source)).exists():
        digest = (fetched / "digest").read_text()
        shutil.copyfile(fetched / "source", work / "source")
    elif source.startswith("docker://"):
        digest = _pull(source, work)
    elif not file.is_file():
        raise TareError(f"the image {source} does not exist.", f"give {_KINDS}.")
    else:
        digest = "sha256:" + hashes_of([file])[file.name]
        if file.suffix in (".sif", ".def"):
            given, folder = str(file), file.parent
        elif re.search("containerfile|dockerfile", file.name, re.I):
            _build(file, work, stage_folder)
        else:
            given = f"{_archive_transport(file)}:source"
            shutil.copyfile(file, work / "source")
    apptainer = Apptainer(stage_folder)
    apptainer.install()
    apptainer.build(given, root, folder, "--sandbox", "--fix-perms")
    return digest


def own_variables(root: Path, env_program: Path, stage_folder: Path) -> dict[str, str]:
    """The variables that the image sets. Removes Apptainer's additions, which held them."""
    apptainer = Apptainer(stage_folder)
    asking = [
        *apptainer.isolated_exec(),
        "--cleanenv",
        "--pwd",
        "/",
        str(root),
        str(env_program),
        "-0",
    ]
    entries = (
        entry.partition("=") for entry in run(asking, env=apptainer.environment()).split("\0")
    )
    remove_tree(root / ".singularity.d")
    for link in root.iterdir():
        if link.is_symlink() and str(link.readlink()).startswith(".singularity.d"):
            link.unlink()
    found = {k: v for k, _, v in entries if k and not re.fullmatch(_NOT_THE_IMAGES, k)}
    libraries = found.pop("LD_LIBRARY_PATH", "").removesuffix("/.singularity.d/libs").rstrip(":")
    passed_through = re.compile("LANG|.*_proxy", re.I)
    kept = {name: value for name, value in found.items() if not passed_through.fullmatch(name)}
    return {**kept, "LD_LIBRARY_PATH": libraries} if libraries else kept
