"""Writing files so that a crash or a full disk leaves no half of one."""

import os
import secrets
from collections.abc import Iterator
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
