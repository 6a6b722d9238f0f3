"""What one test process has built, the others take over.

They cannot work in one `resources/`, since Snakemake deletes what it is about to make.
"""

import os
import shutil
from contextlib import suppress


def _own_folder(folder, user):
    folder.mkdir(exist_ok=True)
    shutil.chown(folder, user)
    return folder


def _is_final(image):
    """The image of a supplied program follows that program's files."""
    is_supplied = (image / "program.json").exists()
    return (image / "image.json").exists() and not is_supplied and not any(image.glob("*.failed"))


def take_over(theirs, ours, user):
    for tool in (mark.parent for mark in theirs.glob("tools/*/.installed")):
        folder = _own_folder(ours / "tools", user)
        with suppress(FileExistsError):
            (folder / tool.name).symlink_to(os.path.relpath(tool.resolve(), folder.resolve()))
    for image in filter(_is_final, theirs.glob("images/*")):
        own = _own_folder(_own_folder(ours / "images", user) / image.name, user)
        for file in image.iterdir():
            if file.is_file() and not file.name.startswith(("draft-", "trial-")):
                with suppress(FileExistsError, FileNotFoundError):
                    os.link(file, own / file.name)
