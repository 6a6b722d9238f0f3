"""The files of an image: a payload, mount points, and whatever program was supplied."""

import json
import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from tare.assembly import host_program, own_image
from tare.assembly.host_program import LOADER_CACHE
from tare.errors import TareError
from tare.images.oci import FIXED_TIME
from tare.images.payload import build_payload
from tare.images.recipe import Image
from tare.images.supply import SuppliedSides
from tare.subprocesses import remove_tree

# Charliecloud cannot make mount points in a read-only image, so all runtimes' are made here.
_FOLDERS = ("bin", "dev", "etc", "home", "layer", "mnt", "proc", "run", "scratch", "sys", "tmp")
_EMPTY_FILES = ("etc/passwd", "etc/group", "etc/hosts", "etc/resolv.conf")


def _normalised(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mtime = FIXED_TIME
    entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    if entry.name in ("tmp", "var/tmp"):
        entry.mode = 0o1777
    return None if entry.isdev() else entry


def _inside(root: Path, name: str | Path) -> Path | None:
    """None where a link of the user's image would lead a write of ours out to the host."""
    path = root / str(name).lstrip("/")
    return path if path.resolve().is_relative_to(root.resolve()) else None


def _add_mount_points(image: Image, root: Path) -> None:
    files = [*_EMPTY_FILES, *(bind for bind in image.mount_points if Path(bind).is_file())]
    for name in (*_FOLDERS, "var/tmp", *image.mount_points, *files):
        if (path := _inside(root, name)) and not path.exists() and not path.is_symlink():
            (path.parent if name in files else path).mkdir(parents=True, exist_ok=True)
            if name in files:
                path.touch()
    if (shell := _inside(root, "bin/sh")) and not shell.exists() and not shell.is_symlink():
        shell.symlink_to(image.prefix / "bin/bash")


def _add_payload(image: Image, root: Path, work: Path) -> None:
    folder = _inside(root, image.prefix)
    if folder is None:
        raise TareError(
            f"in your image, a link leads away from {image.anchor.parent}.",
            "set `anchor` in the site file to a folder that the image lacks.",
        )
    key, supply = image.key, image.recipe.supply
    if supply and supply.conda:
        packages = {"dependencies": ["bash", "coreutils", *supply.conda]}
        (work / "supplied.yaml").write_text(json.dumps(packages))
        image = replace(image, recipe=replace(image.recipe, environment=str(work / "supplied")))
        # The temporary file must not change the payload's path.
        vars(image)["key"] = key
    build_payload(image, folder)


def _pack(image: Image, root: Path, host_files: Sequence[Path]) -> None:
    with tarfile.open(image.root_filesystem, "w", format=tarfile.GNU_FORMAT) as archive:
        for path in sorted(root.iterdir()):
            archive.add(path, path.name, filter=_normalised)
        names = set(archive.getnames())
        for path in host_files:
            if (name := str(path.relative_to("/"))) not in names:
                archive.add(path, name, recursive=False, filter=_normalised)


def build_root_filesystem(image: Image, stage_folder: Path) -> None:
    """With an image of the user's, call with the node's lock held."""
    supply, sides, host_files = image.recipe.supply, SuppliedSides(), []
    if supply and supply.is_on_host:
        variables = host_program.host_variables(supply)
        programs = host_program.find_programs(supply, image.recipe.executables, variables)
        sides = SuppliedSides(variables, variables, watched=[*map(str, programs), LOADER_CACHE])
        host_files = [] if supply.image else host_program.host_files(supply, programs, variables)
    image.root_filesystem.parent.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(dir=image.root_filesystem.parent)).absolute()
    root = work / "root"
    try:
        if supply and supply.image:
            digest = own_image.unpack_own_image(supply.image, root, work, stage_folder)
            sides = replace(sides, source_digest=digest)
        _add_payload(image, root, work)
        _add_mount_points(image, root)
        if supply and supply.image:
            own = own_image.own_variables(root, image.prefix / "bin/env", stage_folder)
            sides = replace(sides, container=own)
        if supply:
            image.file("program.json").write_text(json.dumps(asdict(sides), indent=1) + "\n")
        _pack(image, root, host_files)
    finally:
        remove_tree(work)
