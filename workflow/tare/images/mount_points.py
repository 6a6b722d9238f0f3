"""Empty folders and files in an unpacked image, for runtimes that cannot make them to mount on."""

from collections.abc import Iterable
from pathlib import Path


def inside(root: Path, name: str | Path) -> Path | None:
    """None where a link of the user's image would lead a write of ours out to the host."""
    path = root / str(name).lstrip("/")
    return path if path.resolve().is_relative_to(root.resolve()) else None


def absent(root: Path, name: str | Path) -> Path | None:
    """The place for `name`, if the image has nothing there."""
    path = inside(root, name)
    return path if path and not path.exists() and not path.is_symlink() else None


def make_empty(root: Path, name: str, is_file: bool = False) -> None:
    if path := absent(root, name):
        (path.parent if is_file else path).mkdir(parents=True, exist_ok=True)
        if is_file:
            path.touch()


def make_mount_points(root: Path, binds: Iterable[str]) -> None:
    """Call on the node that binds them: only there is it known which are files."""
    for bind in binds:
        make_empty(root, bind, Path(bind).is_file())
