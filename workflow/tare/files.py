"""Writing files so that a crash or a full disk leaves no half of one, and hashing them."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def _draft(path: Path, text: str) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def write_once(path: Path, text: str) -> bool:
    """Create a read-only file; False if it exists. Unlike a rename, a link never overwrites."""
    with _draft(path, text) as draft:
        draft.chmod(draft.stat().st_mode & 0o444)
        try:
            os.link(draft, path)
        except FileExistsError:
            return False
    return True


def replace_text(path: Path, text: str) -> None:
    with _draft(path, text) as draft:
        draft.replace(path)


def _refuse(error: OSError) -> None:
    raise error


def files_below(folder: Path) -> list[Path]:
    """In order. Unlike `rglob`, it does not pass over a folder that cannot be read."""
    walk = os.walk(folder, onerror=_refuse)
    return sorted(Path(parent, name) for parent, _, names in walk for name in names)


def hashes_of(paths: Iterable[Path]) -> dict[str, str]:
    """SHA-256 of each file, and of every file in each folder by its name there."""
    hashes = {}
    for path in paths:
        for file in files_below(path) if path.is_dir() else [path]:
            if file.is_file():
                with file.open("rb") as content:
                    name = str(file.relative_to(path if path.is_dir() else path.parent))
                    hashes[name] = hashlib.file_digest(content, "sha256").hexdigest()
    return hashes
