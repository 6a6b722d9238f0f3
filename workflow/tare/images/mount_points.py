"""Empty folders and files in an unpacked image, for runtimes that cannot make them to mount on."""

from collections.abc import Iterable
from pathlib import Path

from tare.base.subprocesses import remove_tree
from tare.images.inside import inside


def make_empty(root: Path, name: str, is_file: bool = False) -> None:
    """Unless the image has something there."""
    if not (path := inside(root, name)).exists():
        (path.parent if is_file else path).mkdir(parents=True, exist_ok=True)
        if is_file:
            path.touch()


def renew_folder(root: Path, name: str | Path) -> Path:
    """An empty folder of ours, in place of whatever is there."""
    remove_tree(path := inside(root, name, follow=False))
    path.mkdir(parents=True)
    return path


def make_mount_points(root: Path, binds: Iterable[str]) -> None:
    """Call on the node that binds them: only there is it known which are files."""
    for bind in binds:
        make_empty(root, bind, Path(bind).is_file())
