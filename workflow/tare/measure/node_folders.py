"""Tare's own folders on a node."""

import os
import platform
import re
import stat
from contextlib import suppress
from pathlib import Path

from tare.base.errors import TareError
from tare.base.subprocesses import remove_tree
from tare.study.site import Site, expanded

# In memory, so that no two nodes share it.
_NODES_OWN = "/dev/shm"
_MARKER = ".made-by-tare"
# How the names of locks begin, and those of the notes of blocks that use a folder.
LOCK = ".lock"
RUNNING = ".running-"
# The sticky bit marks a folder as ours, and unlike a file it outlasts any cleaner.
_OUR_MODE = 0o1700
# What a release that did not set that bit may have left.
_OUR_NAMES = r"\.lock.*|images|tmp|run|mnt|podman|payloads|cpus|kvm\.json|running\.pickle|tare-.*"


def own_folder(parent: str) -> Path:
    return expanded(parent) / f"tare-{os.getuid()}"


def node_folder() -> Path:
    """The same for all of a user's projects."""
    return own_folder(_NODES_OWN)


def is_ours(folder: Path) -> bool:
    if folder.is_symlink() or not folder.is_dir() or folder.stat().st_uid != os.getuid():
        return False
    mode, names = stat.S_IMODE(folder.stat().st_mode) & ~stat.S_ISGID, os.listdir(folder)
    if mode == _OUR_MODE or _MARKER in names or not names:
        return True
    return mode == 0o700 and all(re.fullmatch(_OUR_NAMES, name) for name in names)


def claim(folder: Path, setting: str) -> None:
    """Make the folder, or make sure that we made it: we delete what is in it."""
    remedy = f"set `{setting}` in the site file to a folder that you may write to on this node."
    remedy = remedy if setting else f"ask the admin about {folder.parent}, which holds Tare's lock."
    try:
        folder.mkdir(mode=_OUR_MODE, exist_ok=True)
        is_made_by_us = is_ours(folder)
    except OSError as error:
        raise TareError(f"{folder} cannot be made: {error.strerror}.", remedy) from None
    if not is_made_by_us:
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


def make_ready(site: Site) -> None:
    _place_images(site)
    notice_cleaner(site.stage_folder)
    (site.stage_folder / "tmp").mkdir(exist_ok=True)


def folders_of(site: Site) -> list[Path]:
    on_storages = (own_folder(storage.path) for storage in site.storages.values())
    return [site.stage_folder, site.anchor_folder, *on_storages]


def empty_folder(folder: Path) -> None:
    for entry in list(folder.iterdir()) if folder.is_dir() and not folder.is_symlink() else []:
        remove_tree(entry)


def clear_stage(site: Site) -> None:
    """Call with the lock held. The lock files stay, since another process may be waiting on one."""
    stage, anchor, *on_storages = folders_of(site)
    doomed = {folder: list(folder.glob("*")) for folder in (stage, _node_store(site)) if folder}
    # These may be another project's stage, or in use on another node.
    links = (link for link in anchor.glob("payloads/*") if link.is_symlink())
    doomed.setdefault(anchor, [link for link in links if link.readlink().is_relative_to(stage)])
    for folder in on_storages:
        doomed.setdefault(folder, []).append(folder / "images")
    for folder, entries in doomed.items():
        if note := next(folder.glob(f"{RUNNING}*"), None):
            print(f"tare: {folder} stays, since a block on another node uses it (see {note}).")
        elif is_ours(folder):
            for entry in (each for each in entries if not each.name.startswith((_MARKER, LOCK))):
                remove_tree(entry)
