"""Tare's own folders on a node, and the lock that gives a block the node."""

import fcntl
import os
import platform
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tare import machine
from tare.errors import TareError
from tare.study.site import Site, expanded
from tare.subprocesses import remove_tree

_MARKER = ".made-by-tare"
_LOCK = ".lock"
# The sticky bit marks a folder as ours, and unlike a file it outlasts any cleaner.
_OUR_MODE = 0o1700
# What a release that did not set that bit may have left.
_OUR_NAMES = r"\.lock.*|images|tmp|run|mnt|podman|payloads|cpus|kvm\.json|running\.pickle|tare-.*"


def own_folder(parent: str) -> Path:
    return expanded(parent) / f"tare-{os.getuid()}"


def _is_ours(folder: Path) -> bool:
    status = folder.lstat()
    if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode):
        return False
    mode, names = stat.S_IMODE(status.st_mode) & ~stat.S_ISGID, os.listdir(folder)
    if mode == _OUR_MODE or _MARKER in names or not names:
        return True
    return mode == 0o700 and all(re.fullmatch(_OUR_NAMES, name) for name in names)


def claim(folder: Path, setting: str) -> None:
    """Make the folder, or make sure that we made it: we delete what is in it."""
    remedy = f"set `{setting}` in the site file to a folder that you may write to on this node."
    try:
        folder.mkdir(mode=_OUR_MODE, exist_ok=True)
        is_ours = _is_ours(folder)
    except OSError as error:
        raise TareError(f"{folder} cannot be made: {error.strerror}.", remedy) from None
    if not is_ours:
        raise TareError(f"{folder} exists, but Tare did not make it.", f"move it away, or {remedy}")
    if not folder.stat().st_mode & stat.S_ISVTX:
        with suppress(OSError):  # not every filesystem has the bit
            folder.chmod(_OUR_MODE)


def notice_cleaner(folder: Path) -> None:
    """Have the images of a claimed folder staged anew if a cleaner may have thinned them out."""
    marker = folder / _MARKER
    if not marker.exists():
        images = folder / "images"
        for completion_mark in [] if images.is_symlink() else images.glob("*.complete"):
            completion_mark.unlink(missing_ok=True)
        marker.touch()
    # As the oldest file, the marker goes in the first sweep that takes any.
    os.utime(marker, (0, 0))


def _own_lock(folder: Path) -> Path:
    """By host, so that nodes which share the folder do not wait for each other."""
    return folder / f"{_LOCK}-{platform.node()}"


@contextmanager
def _locked(folder: Path, setting: str) -> Iterator[None]:
    while True:
        claim(folder, setting)
        with (path := _own_lock(folder)).open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print("tare: waiting for another measurement on this node", flush=True)
                fcntl.flock(lock, fcntl.LOCK_EX)
            except OSError as error:
                raise TareError(
                    f"{folder} cannot be locked: {error.strerror}.",
                    f"set `{setting}` in the site file to a node-local folder.",
                ) from None
            # A cleaner may have taken the file while we waited for it.
            if path.exists() and os.path.samestat(path.stat(), os.fstat(lock.fileno())):
                path.touch()
                yield
                return


def _is_held(lock: Path) -> bool:
    try:
        with lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _refuse_shared(stage: Path) -> None:
    remedy = (
        "set `stage` in the site file to a node-local folder. If that is in memory, `image_store` "
        "keeps the images elsewhere."
    )
    if machine.is_on_network(stage):
        kind = machine.filesystem_type(stage)
        raise TareError(f"{stage} is on {kind}, which nodes share and Podman cannot use.", remedy)
    for lock in stage.glob(f"{_LOCK}-*"):
        if lock != _own_lock(stage) and _is_held(lock):
            host = lock.name.removeprefix(f"{_LOCK}-")
            raise TareError(f"{stage} is shared with {host}, which is using it.", remedy)


def _node_store(site: Site) -> Path | None:
    return own_folder(site.image_store) / platform.node() if site.image_store else None


def _place_images(site: Site) -> None:
    """Runtimes look in the stage, where `images` is a link if the site has an `image_store`."""
    images, store = site.stage_folder / "images", _node_store(site)
    if store is None:
        if images.is_symlink():
            images.unlink()
        images.mkdir(exist_ok=True)
        return
    for folder in (store.parent, store):
        claim(folder, "image_store")
    notice_cleaner(store)
    (target := store.absolute() / "images").mkdir(exist_ok=True)
    if not images.is_symlink() or images.readlink() != target:
        remove_tree(images)
        images.symlink_to(target)


@contextmanager
def node_lock(site: Site) -> Iterator[None]:
    """One measurement at a time on a node, even from two projects or a duplicate job."""
    stage = site.stage_folder
    with ExitStack() as locks:
        locks.enter_context(_locked(site.anchor_folder, "anchor"))
        claim(stage, "stage")
        if not stage.samefile(site.anchor_folder):
            locks.enter_context(_locked(stage, "stage"))
        _refuse_shared(stage)
        _place_images(site)
        notice_cleaner(stage)
        (stage / "tmp").mkdir(exist_ok=True)
        yield


def clear_stage(site: Site) -> None:
    """Call with the lock held. The lock files stay, since another process may be waiting on one."""
    on_storages = (own_folder(storage.path) for storage in site.storages.values())
    for folder in {site.stage_folder, site.anchor_folder, _node_store(site), *on_storages}:
        if folder and folder.is_dir() and _is_ours(folder):
            for entry in list(folder.iterdir()):
                if not entry.name.startswith((_MARKER, _LOCK)):
                    remove_tree(entry)
