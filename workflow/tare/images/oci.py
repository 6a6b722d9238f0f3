"""From a root filesystem to the one OCI image of all runtimes."""

import json
import os
import tempfile
from pathlib import Path

from tare.images import conda
from tare.images.recipe import FIXED_TIME, Image, environment_file
from tare.images.tools import skopeo
from tare.subprocesses import run


def _source(image: Image, folder: Path) -> str:
    if image.given_archive:
        (folder / "given.tar").symlink_to(image.given_archive.absolute())
        return "oci-archive:given.tar"
    # skopeo takes the image's date from the tar's.
    layer = folder / "rootfs.tar"
    run(["cp", "--reflink=auto", image.root_filesystem, layer])
    os.utime(layer, (FIXED_TIME, FIXED_TIME))
    return "tarball:rootfs.tar"


def build_oci_image(image: Image) -> None:
    with tempfile.TemporaryDirectory(dir=image.oci_archive.parent) as temporary:
        folder = Path(temporary).absolute()
        copy = ["copy", "--digestfile=digest", "--dest-oci-accept-uncompressed-layers"]
        skopeo(folder, *copy, _source(image, folder), f"oci-archive:image.tar:{image.reference}")
        (folder / "image.tar").replace(image.oci_archive)
        description = {
            "digest": (folder / "digest").read_text().strip(),
            "packages": conda.read_specs(environment_file(image.recipe.environment)),
            "debian": image.file("debian.pins").read_text().splitlines(),
        }
    image.description.write_text(json.dumps(description, indent=1) + "\n")
