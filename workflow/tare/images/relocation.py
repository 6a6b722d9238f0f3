"""Lets a payload run on a node that lacks its folder, with no namespace and no root."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tare.base.subprocesses import remove_tree, run
from tare.images.inside import inside
from tare.images.recipe import Image


def _rewrite(folder: Path, old: bytes, new: bytes) -> None:
    for parent, _, names in os.walk(folder):
        for file in (Path(parent, name) for name in names):
            if not file.is_symlink() and old in (content := file.read_bytes()):
                file.write_bytes(content.replace(old, new))


@contextmanager
def relocated_payload(image: Image) -> Iterator[str]:
    """Yields the path that stands for `image.prefix` in a temporary copy of the payload.

    Binaries hold the prefix, so the new path must be exactly as long. That of an open folder is
    short wherever the folder lies, and slashes make up the rest.
    """
    work = Path(tempfile.mkdtemp(dir=image.root_filesystem.parent))
    try:
        payload, supply = image.prefix.relative_to("/"), image.recipe.supply
        members = [] if supply and supply.image else [payload]
        run(["tar", "-xpf", image.root_filesystem, "-C", work, *members])
        descriptor = os.open(folder := inside(work, payload), os.O_RDONLY)
        try:
            old = os.fsencode(image.prefix)
            new = f"/proc/{os.readlink('/proc/self')}/fd/{descriptor}".ljust(len(old), "/")
            _rewrite(folder, old, new.encode())
            yield new
        finally:
            os.close(descriptor)
    finally:
        remove_tree(work)
