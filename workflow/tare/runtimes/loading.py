"""For engines that load images into a store of their own, outside the stage folder."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tare.base.subprocesses import run
from tare.images import conda
from tare.images.recipe import Image
from tare.runtimes.contract import Runtime


def own_name(image: Image) -> str:
    """With the user's number, since other users of Tare may share the store."""
    return f"tare-{os.getuid()}-{image.key}".lower()


def copy_image(image: Image, destination: str, folder: Path) -> None:
    """Copy the OCI image to one of skopeo's destinations, working in the empty `folder`."""
    skopeo = conda.install_tool("skopeo") / "bin/skopeo"
    # In a full path, a colon would be read as the start of a tag.
    (folder / "source.tar").symlink_to(image.oci_archive.absolute())
    # An archive needs no credentials, which skopeo would seek where only root may read.
    is_push = destination.startswith("docker://")
    run(
        [skopeo, "--insecure-policy", "--tmpdir=.", "copy", "oci-archive:source.tar", destination],
        cwd=folder,
        env={} if is_push else {"REGISTRY_AUTH_FILE": str(folder / "no-credentials.json")},
    )


@contextmanager
def docker_archive(runtime: Runtime, image: Image, name: str) -> Iterator[Path]:
    """The image in the format of `docker save`, which is all that older engines load."""
    with tempfile.TemporaryDirectory(dir=runtime.stage_folder / "tmp") as folder:
        copy_image(image, f"docker-archive:image.tar:{name}", Path(folder))
        yield Path(folder, "image.tar")


def loaded_images(runtime: Runtime) -> dict[Path, str]:
    """Such an engine's staged file holds only the name under which the image was loaded."""
    files = runtime.images_folder.glob(f"{runtime.staged_as}-*")
    return {file: file.read_text() for file in sorted(files) if file.suffix != ".complete"}
