"""Which of the files in a user's folder count, for copying and for telling a change."""

import os
import re
from pathlib import Path

from tare import layout
from tare.base.errors import TareError

# Left by file managers, editors and NFS.
_LITTER = re.compile(
    r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.nfs[0-9a-f]{8,}|\..+\.sw[op]|\.#.+|\.~lock\..+#"
    r"|\.ipynb_checkpoints|\.snakemake_timestamp"
)
_WORK_FOLDERS = (layout.RESOURCES, layout.RESULTS, Path(".snakemake"))


def is_litter(name: str) -> bool:
    return bool(_LITTER.fullmatch(name))


def refuse_endless(folder: Path) -> None:
    """Inputs are copied into the project."""
    if any(ours.is_relative_to(folder.resolve()) for ours in (Path.cwd(), layout.INPUTS.resolve())):
        raise TareError(
            f"the input {folder} holds this project, which would be copied into itself.",
            "put the input files in a folder of their own, or list them under `inputs`.",
        )


def program_tree(top: Path) -> list[Path]:
    """All below it, following no link. A project that lies in it keeps its own folders out."""
    ours = {path for name in _WORK_FOLDERS for path in (name.absolute(), name.resolve())}
    found = [top]
    for parent, folders, files in os.walk(top.resolve()):
        folders[:] = (n for n in folders if not is_litter(n) and Path(parent, n) not in ours)
        found += (Path(parent, name) for name in (*folders, *files) if not is_litter(name))
    return found


def is_by_product(path: Path, project: Path) -> bool:
    """Written by running the program or Tare, so that a change to it changes no result."""
    if {"__pycache__", ".git"} & set(path.parts):
        return True
    is_log = path.parent == project and path.suffix in (".log", ".out")
    return (is_log and not os.access(path, os.X_OK)) or project / "config" in path.parents
