"""From a payload to a root filesystem, and from that to the one OCI image of all runtimes."""

import json
import os
import tarfile
import tempfile
from pathlib import Path

from tare.commands import run
from tare.images import conda
from tare.images.payload import build_payload
from tare.images.recipe import Image, environment_file

# Charliecloud cannot make mount points in a read-only image, so all runtimes' are made here.
_FOLDERS = ("bin", "dev", "etc", "home", "layer", "mnt", "proc", "run", "scratch", "sys", "tmp")
_EMPTY_FILES = ("etc/passwd", "etc/group", "etc/hosts", "etc/resolv.conf")
# Any fixed time gives a stable digest; some tools take 0 for "unknown".
_FIXED_TIME = 1_000_000_000


def _normalised(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mtime = _FIXED_TIME
    entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    if entry.name in ("tmp", "var/tmp"):
        entry.mode = 0o1777
    return entry


def build_root_filesystem(image: Image) -> None:
    image.root_filesystem.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=image.root_filesystem.parent) as temporary:
        root = Path(temporary)
        build_payload(image, root / image.prefix.relative_to("/"))
        for folder in (*_FOLDERS, "var/tmp"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        for file in _EMPTY_FILES:
            (root / file).touch()
        (root / "bin/sh").symlink_to(image.prefix / "bin/bash")
        with tarfile.open(image.root_filesystem, "w", format=tarfile.GNU_FORMAT) as archive:
            for path in sorted(root.iterdir()):
                archive.add(path, path.name, filter=_normalised)


def build_oci_image(image: Image) -> None:
    skopeo = conda.install_tool("skopeo") / "bin/skopeo"
    with tempfile.TemporaryDirectory(dir=image.oci_archive.parent) as temporary:
        folder = Path(temporary).absolute()
        # skopeo takes the image's date from the tar's, and a colon in a path for a tag.
        layer = folder / "rootfs.tar"
        run(["cp", "--reflink=auto", image.root_filesystem, layer])
        os.utime(layer, (_FIXED_TIME, _FIXED_TIME))
        copy = ["copy", "--digestfile=digest", "--dest-oci-accept-uncompressed-layers"]
        target = f"oci-archive:image.tar:{image.reference}"
        run(
            [skopeo, "--insecure-policy", "--tmpdir=.", *copy, "tarball:rootfs.tar", target],
            cwd=folder,
            # Else skopeo looks for credentials under /run, where only root may read.
            env={"REGISTRY_AUTH_FILE": str(folder / "no-credentials.json")},
        )
        (folder / "image.tar").replace(image.oci_archive)
        description = {
            "digest": (folder / "digest").read_text().strip(),
            "packages": conda.read_specs(environment_file(image.recipe.environment)),
        }
    image.description.write_text(json.dumps(description, indent=1) + "\n")
