"""From a root filesystem to the one OCI image of all runtimes."""

import json
import os
import tempfile
from pathlib import Path

from tare.images import conda
from tare.images.recipe import Image, environment_file
from tare.subprocesses import run

# Any fixed time gives a stable digest; some tools take 0 for "unknown".
FIXED_TIME = 1_000_000_000


def build_oci_image(image: Image) -> None:
    skopeo = conda.install_tool("skopeo") / "bin/skopeo"
    with tempfile.TemporaryDirectory(dir=image.oci_archive.parent) as temporary:
        folder = Path(temporary).absolute()
        # skopeo takes the image's date from the tar's, and a colon in a path for a tag.
        layer = folder / "rootfs.tar"
        run(["cp", "--reflink=auto", image.root_filesystem, layer])
        os.utime(layer, (FIXED_TIME, FIXED_TIME))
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
            "debian": image.file("debian.pins").read_text().splitlines(),
        }
    image.description.write_text(json.dumps(description, indent=1) + "\n")
