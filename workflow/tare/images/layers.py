"""Unpacks an image's layers. Apptainer could, but then writes through the image's links."""

import json
import os
import shutil
import tarfile
from pathlib import Path, PurePosixPath

from tare.base.errors import TareError
from tare.base.subprocesses import remove_tree
from tare.images.inside import inside
from tare.images.tools import skopeo

# The OCI image specification's names for what a layer removes from those below it.
_WHITEOUT = ".wh."
_OPAQUE = ".wh..wh..opq"


def _remove(root: Path, whiteout: PurePosixPath) -> None:
    if whiteout.name != _OPAQUE:
        hidden = whiteout.parent / whiteout.name.removeprefix(_WHITEOUT)
        remove_tree(inside(root, str(hidden), follow=False))
    elif (folder := inside(root, str(whiteout.parent), follow=False)).is_symlink():
        folder.unlink()
    elif folder.is_dir():
        for entry in list(folder.iterdir()):
            remove_tree(entry)


def _add(root: Path, layer: tarfile.TarFile, entry: tarfile.TarInfo) -> None:
    path = inside(root, entry.name, follow=False)
    if path == root or (entry.isdir() and path.is_dir() and not path.is_symlink()):
        return
    remove_tree(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if entry.isdir():
        path.mkdir()
    elif entry.issym():
        path.symlink_to(entry.linkname)
    elif entry.islnk():
        os.link(inside(root, entry.linkname, follow=False), path, follow_symlinks=False)
    elif content := layer.extractfile(entry):
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
        path.chmod(0o755 if entry.mode & 0o111 else 0o644)
        os.utime(path, (entry.mtime, entry.mtime))


def apply_layer(file: Path, root: Path) -> None:
    try:
        with tarfile.open(file) as layer:
            entries = {entry: PurePosixPath(entry.name) for entry in layer}
            for name in (name for name in entries.values() if name.name.startswith(_WHITEOUT)):
                _remove(root, name)
            for entry, name in entries.items():
                if not name.name.startswith(_WHITEOUT):
                    _add(root, layer, entry)
    except tarfile.TarError as error:
        raise TareError(f"a layer of the image is damaged: {error}.", "save it again.") from None


def unpack_layers(archive: str, root: Path, work: Path) -> None:
    """`archive` is an OCI archive in `work`."""
    skopeo(work, "copy", "--dest-decompress", f"oci-archive:{archive}", "dir:layers")
    root.mkdir()
    for layer in json.loads((work / "layers/manifest.json").read_text())["layers"]:
        apply_layer(work / "layers" / layer["digest"].partition(":")[2], root)
    remove_tree(work / "layers")
