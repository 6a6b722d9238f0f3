"""From a root filesystem to the one OCI image of all runtimes."""

import json
import os
import tempfile
from pathlib import Path

from tare.base.subprocesses import run
from tare.images import conda
from tare.images.recipe import FIXED_TIME, Image, environment_file
from tare.images.tools import skopeo


def _source(image: Image, folder: Path, flat: bool) -> str:
    if image.given_archive and not flat:
        (folder / "given.tar").symlink_to(image.given_archive.absolute())
        return "oci-archive:given.tar"
    # skopeo takes the image's date from the tar's.
    layer = folder / "rootfs.tar"
    run(["cp", "--reflink=auto", image.root_filesystem, layer])
    os.utime(layer, (FIXED_TIME, FIXED_TIME))
    return "tarball:rootfs.tar"


def _pack(image: Image, folder: Path, flat: bool = False) -> Path:
    copy = ["copy", "--digestfile=digest", "--dest-oci-accept-uncompressed-layers"]
    skopeo(folder, *copy, _source(image, folder, flat), f"oci-archive:image.tar:{image.reference}")
    return folder / "image.tar"


def archive_to_unpack(image: Image, folder: Path) -> Path:
    """For a program that follows links as it unpacks: never the user's own layers."""
    return _pack(image, folder, flat=True) if image.given_archive else image.oci_archive


def build_oci_image(image: Image) -> None:
    with tempfile.TemporaryDirectory(dir=image.oci_archive.parent) as temporary:
        folder = Path(temporary).absolute()
        _pack(image, folder).replace(image.oci_archive)
        description = {
            "digest": (folder / "digest").read_text().strip(),
            "packages": conda.read_specs(environment_file(image.recipe.environment)),
            "debian": image.file("debian.pins").read_text().splitlines(),
        }
    image.description.write_text(json.dumps(description, indent=1) + "\n")
