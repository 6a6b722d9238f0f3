"""Unpacks the user's own image, of whatever kind, so that it can be converted for every runtime."""

import os
import re
import shutil
import tarfile
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tare.base.errors import TareError
from tare.base.hashing import files_below, sha256_of
from tare.base.ids import spec_id
from tare.base.subprocesses import load_modules, remove_tree, require, run
from tare.images.downloads import Absent, download_path, retried
from tare.images.inside import keep_links_inside
from tare.images.layers import unpack_layers
from tare.images.supply import is_containerfile, local_file
from tare.images.tools import apptainer, apptainer_folder, is_on_loopback, skopeo
from tare.images.users_files import program_tree
from tare.machine import host_limits

_KINDS = "docker://REFERENCE, an OCI or docker archive, a Containerfile, a .def, a .sif or a folder"
_BUILD_ELSEWHERE = (
    "correct the file. If this node has no user namespaces or lacks the program, build the image "
    "elsewhere and give its archive or .sif."
)
_REFUSED = r"(manifest|name) unknown|unauthorized|denied|invalid reference"
_NOT_COPIED = ("dev", "proc", "sys")
# The OCI archive that an image of any kind but Apptainer's becomes, in the build's folder.
ARCHIVE = "source"


def _pull(reference: str, work: Path) -> str:
    """Returns the digest under which the registry knows the image."""
    secure = "false" if is_on_loopback(reference) else "true"
    inspect = ["inspect", f"--tls-verify={secure}", "--no-tags", "--format={{.Name}}@{{.Digest}}"]

    def pull() -> str:
        try:
            pinned = skopeo(work, *inspect, reference).strip()
            copy = ["copy", f"--src-tls-verify={secure}", f"docker://{pinned}"]
            skopeo(work, *copy, f"oci-archive:{ARCHIVE}")
        except TareError as error:
            raise Absent(*error.args) if re.search(_REFUSED, error.cause) else error from None
        return pinned.partition("@")[2]

    return retried(pull)


def fetch(reference: str) -> None:
    """Pull once, into a folder that `unpack_own_image` then takes in place of the registry."""
    kept = download_path("images", reference)
    if not kept.exists():
        remove_tree(draft := kept.with_suffix(".part"))
        draft.mkdir(parents=True)
        (draft / "digest").write_text(_pull(reference, draft.absolute()))
        draft.rename(kept)


def _build_containerfile(file: Path, work: Path) -> None:
    name = "localhost/tare/built:latest"
    # Podman needs a local filesystem and a short path, which the project may lack.
    with tempfile.TemporaryDirectory(prefix="tare-", ignore_cleanup_errors=True) as store:
        podman = [require("podman", _BUILD_ELSEWHERE), f"--root={store}/i", f"--runroot={store}/r"]
        podman += ["--storage-driver=vfs", "--cgroup-manager=cgroupfs", "--events-backend=none"]
        # crun refuses nodes that mix the two versions of cgroups.
        podman += ["--runtime=runc"] if shutil.which("runc") else []
        options = ["--network=host", "--layers=false", *host_limits(), f"--tag={name}"]

        def ask(*words: str) -> None:
            variables = {"XDG_RUNTIME_DIR": store}
            run(
                [*podman, *words],
                env=variables,
                cwd=work,
                timeout=4 * 3600,
                remedy=_BUILD_ELSEWHERE,
            )

        try:
            ask("build", *options, f"--file={file}", str(file.parent))
            ask("save", "--format=oci-archive", f"--output={ARCHIVE}", name)
        finally:
            # Its files may belong to our subordinate ids, and its pause process would stay.
            with suppress(TareError):
                ask("rmi", "--all", "--force")
                ask("system", "migrate")


def _archive_transport(file: Path) -> str:
    try:
        with tarfile.open(file) as archive:
            names = {name.removeprefix("./") for name in archive.getnames()}
    except (tarfile.TarError, EOFError):
        names = set()
    if names & {"oci-layout", "manifest.json"}:
        return "oci-archive" if "oci-layout" in names else "docker-archive"
    raise TareError(f"{file} is no image that Tare knows.", f"give {_KINDS}.")


def archive_reference(source: str) -> str:
    """As runtimes name it. Empty for an image of another kind."""
    with suppress(TareError, OSError):
        return f"{_archive_transport(local_file(source))}:{source.rpartition('-archive:')[2]}"
    return ""


def _copy_archive(file: Path, work: Path) -> None:
    if (transport := _archive_transport(file)) == "oci-archive":
        shutil.copyfile(file, work / ARCHIVE)
    else:
        (work / "given").symlink_to(file)
        skopeo(work, "copy", f"{transport}:given", f"oci-archive:{ARCHIVE}")


def _unpack_sif(file: Path, root: Path, work: Path) -> None:
    """`apptainer build --sandbox` would start a container for this."""
    remedy = "give a .sif that is whole, not encrypted, and not in Singularity's OCI mode."
    parts = apptainer(work, "sif", "list", file, remedy=remedy)
    if not (offset := re.search(r"\|(\d+)-\d+ *\|FS \(Squashfs/\*System", parts)):
        raise TareError(f"{file} holds no root filesystem that Tare can read.", remedy)
    # Only root could make the device files.
    options = ["-quiet", "-no-progress", "-no-xattrs", "-offset", offset[1], "-excludes"]
    run([apptainer_folder() / "unsquashfs", *options, "-dest", root, file, "dev"], remedy=remedy)
    run(["chmod", "-R", "u+rwX", root])


def sandbox_files(folder: Path) -> list[Path]:
    """Following no link. Its devices are the runtime's to make."""
    if not any(os.path.lexists(folder / name) for name in ("bin", "usr", ".singularity.d")):
        raise TareError(
            f"the folder {folder} is no image: it has no bin or usr.", f"give {_KINDS}."
        )
    tops = (top for top in sorted(folder.resolve().iterdir()) if top.name not in _NOT_COPIED)
    return [path for top in tops for path in ([top] if top.is_symlink() else program_tree(top))]


def _copy_sandbox(folder: Path, root: Path) -> dict[str, str]:
    """Returns the hashes of the copy's files."""
    root.mkdir()
    tops = (path for path in sandbox_files(folder) if path.parent == folder.resolve())
    remedy = "make all its files readable, as `apptainer build --fix-perms` does."
    run(["cp", "-R", "--no-dereference", "--preserve=mode,timestamps", *tops, root], remedy=remedy)
    run(["chmod", "-R", "u+rwX", root])
    files = (file for file in files_below(root) if not file.is_symlink() and file.is_file())
    return {str(file.relative_to(root)): sha256_of(file) for file in files}


def unpack_own_image(source: str, root: Path, work: Path, modules: Sequence[str]) -> str:
    """Fill `root`, which must not exist, and return the source's digest. No link leads out."""
    file = local_file(source)
    if (fetched := download_path("images", source)).exists():
        digest = (fetched / "digest").read_text()
        shutil.copyfile(fetched / ARCHIVE, work / ARCHIVE)
    elif source.startswith("docker://"):
        digest = _pull(source, work)
    elif file.is_dir():
        digest = f"folder:{spec_id(_copy_sandbox(file, root))}"
    elif not file.is_file():
        raise TareError(f"the image {source} does not exist.", f"give {_KINDS}.")
    else:
        digest = "sha256:" + sha256_of(file)
        if file.suffix == ".def" or is_containerfile(source):
            # The site's modules may exist on its compute nodes alone.
            with suppress(TareError):
                load_modules(modules)
        if file.suffix == ".sif":
            _unpack_sif(file, root, work)
        elif file.suffix == ".def":
            sandbox = ("build", "--disable-cache", "--sandbox", "--fix-perms", root)
            apptainer(work, *sandbox, file, cwd=file.parent, remedy=_BUILD_ELSEWHERE)
        elif is_containerfile(source):
            _build_containerfile(file, work)
        else:
            _copy_archive(file, work)
    if (work / ARCHIVE).exists():
        unpack_layers(ARCHIVE, root, work)
    keep_links_inside(root)
    return digest
