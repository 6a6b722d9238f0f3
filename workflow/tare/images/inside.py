"""The one way to a path in an unpacked image, whose links may point anywhere on the host."""

import os
from pathlib import Path

from tare.base.errors import TareError

# As in Linux.
_MOST_LINKS = 40


class LinkLoop(TareError):
    pass


def inside(root: Path, name: str | Path, follow: bool = True) -> Path:
    """Where a container of this image finds `name`, as a path with no link in it below `root`.

    Absolute links start at `root`, and `..` stops there. Without `follow`, the last part of
    `name` may be a link, which is what deleting or replacing it needs.
    """
    reached: list[str] = []
    ahead, links = list(Path("/", name).parts[:0:-1]), 0
    while ahead:
        part = ahead.pop()
        if part == "..":
            reached = reached[:-1]
        elif (ahead or follow) and os.path.islink(path := os.path.join(root, *reached, part)):
            if (links := links + 1) > _MOST_LINKS:
                raise LinkLoop(f"in your image, links at {name} lead in a circle.", "remove one.")
            target = os.readlink(path)
            reached = [] if os.path.isabs(target) else reached
            ahead += Path("/", target).parts[:0:-1]
        else:
            reached.append(part)
    return root.joinpath(*reached)


def keep_links_inside(root: Path) -> None:
    """Rewrite links so that they mean on the host what they mean in a container.

    Converters and native programs follow links as the host does, and so stay in the image too.
    """
    for parent, folders, files in os.walk(root):
        for link in (Path(parent, name) for name in (*folders, *files)):
            if link.is_symlink() and ((old := link.readlink()).is_absolute() or ".." in old.parts):
                try:
                    target = inside(root, link.parent.relative_to(root) / old, follow=False)
                except LinkLoop:
                    target = link
                link.unlink()
                link.symlink_to(os.path.relpath(target, parent))
