"""Tare's folders on a node: the lock that gives a block the node, and the staged images."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tare.errors import TareError
from tare.images.recipe import Image
from tare.machine import filesystem_type
from tare.runtimes.contract import Runtime
from tare.runtimes.native import Native
from tare.study.site import Site
from tare.subprocesses import remove_tree

_MARKER = ".made-by-tare"
_LOCK = ".lock"
_NETWORK_FILESYSTEMS = (
    "nfs",
    "nfs4",
    "lustre",
    "gpfs",
    "beegfs",
    "ceph",
    "cifs",
    "panfs",
    "wekafs",
)


def _claim(folder: Path, setting: str) -> None:
    """Make the folder, or make sure that we made it: we delete what is in it."""
    remedy = f"set `{setting}` in the site file to a node-local folder that you may write to."
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        is_mine = status.st_uid == os.getuid() and stat.S_ISDIR(status.st_mode)
        if is_mine and not any(folder.iterdir()):
            (folder / _MARKER).touch()
    except OSError as error:
        raise TareError(f"{folder} cannot be made: {error.strerror}.", remedy) from None
    if not is_mine or not (folder / _MARKER).exists():
        raise TareError(f"{folder} exists, but Tare did not make it.", f"move it away, or {remedy}")
    if (kind := filesystem_type(folder)) in _NETWORK_FILESYSTEMS:
        raise TareError(f"{folder} is on {kind}, which nodes share and Podman cannot use.", remedy)


@contextmanager
def node_lock(site: Site) -> Iterator[None]:
    """One measurement at a time on a node, even from two projects or a duplicate job."""
    _claim(site.anchor_folder, "anchor")
    with (site.anchor_folder / _LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("tare: waiting for another measurement on this node", flush=True)
            fcntl.flock(lock, fcntl.LOCK_EX)
        _claim(site.stage_folder, "stage")
        for name in ("images", "tmp"):
            (site.stage_folder / name).mkdir(exist_ok=True)
        yield


def staged_path(runtime: Runtime, image: Image) -> Path:
    digest = image.digest().partition(":")[2][:12]
    return runtime.stage_folder / "images" / f"{runtime.staged_as}-{image.key}-{digest}"


def _completion_mark(staged: Path) -> Path:
    return staged.with_name(f"{staged.name}.complete")


def stage(runtime: Runtime, image: Image) -> Path:
    """The node's copy of the image for this runtime, made if it is not there."""
    target = staged_path(runtime, image)
    if not (_completion_mark(target).exists() and target.exists()):
        remove_tree(target)
        try:
            runtime.stage(image, target)
        except BaseException:
            remove_tree(target)
            raise
        _completion_mark(target).touch()
    return target


def distrust(runtime: Runtime, image: Image) -> None:
    """Have the next block stage anew: cleaners of /var/tmp delete single files from old copies."""
    _completion_mark(staged_path(runtime, image)).unlink(missing_ok=True)


def stage_native(site: Site, image: Image) -> None:
    """Unpack the image's own files, and point the payload's path on this host to them."""
    copy = stage(Native(site.stage_folder), image) / image.prefix.relative_to("/")
    if not image.prefix.is_symlink() or image.prefix.readlink() != copy:
        image.prefix.parent.mkdir(exist_ok=True)
        image.prefix.unlink(missing_ok=True)
        image.prefix.symlink_to(copy)


def empty_folder(folder: Path) -> None:
    for entry in list(folder.iterdir()) if folder.is_dir() else []:
        remove_tree(entry)


def clear_stage(site: Site) -> None:
    """Call with the lock held. The lock file stays, since another process may be waiting on it."""
    for folder in {site.stage_folder, site.anchor_folder}:
        for entry in list(folder.iterdir()):
            if entry.name not in (_MARKER, _LOCK):
                remove_tree(entry)
