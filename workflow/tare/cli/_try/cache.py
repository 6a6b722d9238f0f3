"""Where `tare try` keeps what it builds for a command, and how much of it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tare import layout
from tare.base.errors import TareError
from tare.base.subprocesses import remove_tree
from tare.measure.node_lock import node_lock
from tare.study.plan import Comparison
from tare.units import GIB, format_size

# No study has such an image, so none loses one that it needs.
_OURS = "try-"
_MOST_BYTES = 2 * GIB


def is_in_project() -> bool:
    return layout.CONFIG.exists() or layout.STUDIES.is_dir()


def cache_folder() -> Path:
    """Stands in for a project, whose `resources` it holds."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tare/try")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        remedy = "set XDG_CACHE_HOME to a folder that you may write to."
        raise TareError(f"{folder} cannot be made: {error.strerror}.", remedy) from None
    return folder


def with_own_image(comparison: Comparison) -> Comparison:
    recipe = comparison.image.recipe
    image = replace(comparison.image, recipe=replace(recipe, name=_OURS + recipe.name))
    return replace(comparison, image=image)


def _size(folder: Path) -> int:
    return sum(file.lstat().st_size for file in folder.iterdir())


def trim_images(used: Iterable[Comparison]) -> str:
    """Keeps those just used, and the latest others that fit. Tells what is cached."""
    kept = {folder for each in used if (folder := each.image.file("")).is_dir()}
    for folder in kept:
        folder.touch()
    total = sum(map(_size, kept))
    others = set(layout.IMAGES.glob(f"{_OURS}*")) - kept
    for folder in sorted(others, key=lambda folder: folder.stat().st_mtime, reverse=True):
        if total + (size := _size(folder)) > _MOST_BYTES:
            remove_tree(folder)
        else:
            total += size
    return (
        f"No result is stored. {layout.RESOURCES.resolve()} caches Tare's build tools, and "
        f"{format_size(total)} of images from tries; beyond {format_size(_MOST_BYTES)}, older "
        "images are deleted."
    )


def unstage(comparison: Comparison) -> None:
    """Takes its image's copies off this node."""
    site, key = comparison.site, comparison.image.key
    runtime = comparison.runtime.on(site)
    if not key.startswith(_OURS):
        return
    with node_lock(site):
        # Their completion marks go first.
        for staged in sorted(runtime.images_folder.glob(f"*-{key}-*"), reverse=True):
            remove_tree(staged)
        for folder in (site.stage_folder, site.anchor_folder):
            (folder / "payloads" / key).unlink(missing_ok=True)
        if not any(runtime.images_folder.glob(f"{runtime.staged_as}-*.complete")):
            with suppress(TareError):
                runtime.clear()
