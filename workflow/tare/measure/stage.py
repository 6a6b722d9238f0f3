"""The copies of images that runs start from: on the node, or on a storage of the site."""

import os
import secrets
import shutil
from contextlib import nullcontext
from pathlib import Path

from tare.base.errors import TareError
from tare.base.subprocesses import remove_tree
from tare.images.inside import inside
from tare.images.recipe import Image
from tare.measure import node_folders
from tare.runtimes.contract import Runtime
from tare.runtimes.native import Native
from tare.runtimes.shared_lock import one_node_at_a_time
from tare.study.site import Site


def image_folder(site: Site, storage: str | None = None) -> Path:
    """The node's own, or the one on a storage of the site, which then serves all nodes."""
    if storage and storage in site.storages:
        return node_folders.own_folder(site.storages[storage].path).absolute() / "images"
    return site.stage_folder / "images"


def staged_path(runtime: Runtime, image: Image, folder: Path | None = None) -> Path:
    digest = image.digest().partition(":")[2][:12]
    return (folder or runtime.images_folder) / f"{runtime.staged_as}-{image.key}-{digest}"


def _completion_mark(staged: Path) -> Path:
    return staged.with_name(f"{staged.name}.complete")


def _other_builds(staged: Path) -> list[Path]:
    """Their completion marks come first."""
    return sorted(staged.parent.glob(f"{staged.name.rpartition('-')[0]}-*"), reverse=True)


def _open_storage(runtime: Runtime, folder: Path) -> None:
    if runtime.keeps_own_store:
        raise TareError(
            f"{runtime.name} keeps its images in a store of its own.",
            "leave it out of the `runtimes` of a case with `image_on`.",
        )
    node_folders.claim(folder.parent, "storages")
    node_folders.notice_cleaner(folder.parent)
    folder.mkdir(exist_ok=True)


def _copy_tree(source: Path, target: Path) -> None:
    target.mkdir()
    for entry in os.scandir(source):
        if entry.is_symlink():
            (target / entry.name).symlink_to(os.readlink(entry))
        elif entry.is_dir():
            _copy_tree(source / entry.name, target / entry.name)
        else:
            shutil.copy2(entry, target / entry.name)
    shutil.copymode(source, target)


def _stage_on_storage(runtime: Runtime, image: Image, target: Path) -> None:
    """By way of the node, since unpackers set the times of links, which sshfs and others cannot."""
    draft = runtime.stage_folder / "tmp" / target.name
    remove_tree(draft)
    try:
        runtime.stage(image, draft)
        (_copy_tree if draft.is_dir() else shutil.copyfile)(draft, target)
    finally:
        remove_tree(draft)


def stage(runtime: Runtime, image: Image, folder: Path | None = None) -> Path:
    """The copy of the image for this runtime, made if it is not there."""
    target = staged_path(runtime, image, folder)
    if is_on_storage := target.parent != runtime.images_folder:
        _open_storage(runtime, target.parent)

    def is_complete() -> bool:
        return _completion_mark(target).exists() and target.exists()

    if is_complete():
        return target
    lock = target.with_name(f"{target.name}.lock")
    with one_node_at_a_time(lock) if is_on_storage else nullcontext():
        if not is_complete():
            _completion_mark(target).unlink(missing_ok=True)
            remove_tree(target)
            # An image that was built anew. On a storage, other nodes may still run the old one.
            for old in [] if is_on_storage else _other_builds(target):
                remove_tree(old)
            try:
                if is_on_storage:
                    _stage_on_storage(runtime, image, target)
                else:
                    runtime.stage(image, target)
            except BaseException:
                remove_tree(target)
                raise
            _completion_mark(target).touch()
    return target


def distrust(runtime: Runtime, image: Image, folder: Path | None = None) -> None:
    """Have the next block stage anew, in case the copy is damaged."""
    _completion_mark(staged_path(runtime, image, folder)).unlink(missing_ok=True)


def _point(link: Path, target: Path) -> None:
    """In one step, since another node may be running from the link."""
    if not link.is_symlink() or link.readlink() != target:
        link.parent.mkdir(exist_ok=True)
        draft = link.with_name(f".{secrets.token_hex(8)}")
        draft.symlink_to(target)
        draft.replace(link)


def stage_native(site: Site, image: Image, folder: Path | None = None) -> Path:
    """Unpack the image's own files, and point the payload's path on this host to them."""
    tree = stage(Native(site.stage_folder), image, folder)
    target = inside(tree, image.prefix)
    if not site.anchor_folder.samefile(site.stage_folder):
        # Nodes may share the anchor, so where each keeps its copy is said in its own stage.
        _point(on_node := site.stage_folder / "payloads" / image.key, target)
        target = on_node
    _point(image.prefix, target)
    return tree
