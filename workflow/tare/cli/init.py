"""Lay out a project: a Snakefile, config/, profiles/ and notebooks/.

A file that exists is kept as it is. The rules stay in the installed package.

example: tare init overhead-study
"""

import argparse
import os
import shlex
from pathlib import Path

from tare import layout
from tare.base.errors import TareError

_COPIED = ("config", "profiles", "notebooks")
_INCLUDE = 'include: "workflow/Snakefile"'
_INCLUDE_INSTALLED = "from tare import layout\n\n\ninclude: layout.SNAKEFILE"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")


def _project_files() -> dict[Path, bytes]:
    snakefile = (layout.SHIPPED / "Snakefile").read_text().replace(_INCLUDE, _INCLUDE_INSTALLED)
    files = {
        Path("Snakefile"): snakefile.encode(),
        Path(".gitignore"): b"/.venv/\n/.snakemake/\n/resources/\n/results/\n",
        # Apart, so that it also holds in a repository that has a .gitignore already.
        Path("config/.gitignore"): b"/site.yaml\n",
    }
    for folder in _COPIED:
        for file in sorted((layout.SHIPPED / folder).rglob("*")):
            name = file.relative_to(layout.SHIPPED)
            if file.is_file() and name != Path("config/site.yaml"):
                files[name] = file.read_bytes()
    return files


def _lay_out(root: Path) -> list[Path]:
    """Returns what was there already."""
    kept = []
    for name, content in _project_files().items():
        if os.path.lexists(path := root / name):
            kept.append(path)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    # `--profile slurm` does not look in profiles/.
    if os.path.lexists(link := root / "slurm"):
        kept.append(link)
    else:
        link.symlink_to("profiles/slurm")
    return kept


def run(args: argparse.Namespace) -> int:
    try:
        kept = _lay_out(args.folder)
    except OSError as error:
        raise TareError(
            f"{error.filename or args.folder} cannot be made: {error.strerror}.",
            "name a folder that you may write to.",
        ) from None
    for path in kept:
        print(f"Kept, since it exists: {path}")
    print(f"To run the demo: cd {shlex.quote(str(args.folder))} && snakemake")
    return 0
