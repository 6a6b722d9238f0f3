"""Hashes of files' content, and which files differ between two sets of them."""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from tare import layout
from tare.base.files import replace_text
from tare.base.ids import spec_id

# File times may be as coarse as this, so a younger file could change and keep its stamp.
SETTLED_SECONDS = 2.0
_MEMORY = Path(".snakemake/tare/hashes")
_MOST_NAMED = 5
_SOURCES = (".py", ".c", ".h", ".sh", ".html", ".css", ".js")

Stamp = tuple[int, int, int, int]


def stamp_of(path: str | Path) -> Stamp | None:
    """Changes with the file: unlike the modification time, the change time cannot be set."""
    with suppress(OSError):
        status = os.stat(path)
        if time.time() - status.st_ctime >= SETTLED_SECONDS:
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    return None


def sha256_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def remembered_hashes(files: Mapping[str, Path]) -> dict[str, str]:
    """By the given names. The files are read again only if one of them has been touched."""
    stamps = {name: stamp_of(file) for name, file in files.items()}
    memory = _MEMORY / f"{spec_id(stamps)}.json"
    with suppress(OSError, ValueError):
        return dict(json.loads(memory.read_bytes()))
    hashes = {name: sha256_of(file) for name, file in files.items()}
    if stamps and all(stamps.values()):
        with suppress(OSError):
            replace_text(memory, json.dumps(hashes))
    return hashes


def _refuse(error: OSError) -> None:
    raise error


def files_below(folder: Path) -> list[Path]:
    """In order. Unlike `rglob`, it does not pass over a folder that cannot be read."""
    walk = os.walk(folder, onerror=_refuse)
    return sorted(Path(parent, name) for parent, _, names in walk for name in names)


def _by_name(paths: Iterable[Path], folder: Path) -> dict[str, Path]:
    return {str(path.relative_to(folder)): path for path in paths if path.is_file()}


def hashes_below(folder: Path) -> dict[str, str]:
    return remembered_hashes(_by_name(files_below(folder), folder))


def changed_files(before: Mapping[str, str], now: Mapping[str, str]) -> str:
    """In words; empty if there are none."""
    changes = [
        f"{name} {'is new' if name not in before else 'is gone' if name not in now else 'differs'}"
        for name in sorted({*before, *now})
        if before.get(name) != now.get(name)
    ]
    more = f" and {len(changes) - _MOST_NAMED} more" if changes[_MOST_NAMED:] else ""
    return ", ".join(changes[:_MOST_NAMED]) + more


@cache
def package_digest() -> str:
    """Of Tare's own code, which may change while its version number does not."""
    files = (file for file in files_below(layout.PACKAGE) if file.suffix in _SOURCES)
    named = _by_name(files, layout.PACKAGE)
    return spec_id({name: sha256_of(file) for name, file in named.items()})
