"""The files of an image: a payload, mount points, and whatever program was supplied."""

import json
import os
import shutil
import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from tare.base.errors import TareError
from tare.base.hashing import sha256_of
from tare.base.subprocesses import remove_tree
from tare.images import own_image
from tare.images.host_program import HostProgram, find_on_host
from tare.images.inside import inside
from tare.images.mount_points import make_empty, renew_folder
from tare.images.own_start import OwnStart, container_words, take_own_start
from tare.images.payload import build_payload
from tare.images.recipe import FIXED_TIME, Image
from tare.images.sources import Sources
from tare.images.supply import SuppliedSides, Supply, local_file
from tare.images.unpacked import UnpackedImage

# Charliecloud cannot make mount points in a read-only image, so all runtimes' are made here.
_FOLDERS = ("bin", "dev", "etc", "home", "mnt", "proc", "run", "sys", "tmp")
# Runs work in these, so neither may be a link to another part of the user's image.
_OUR_FOLDERS = ("layer", "scratch")
_EMPTY_FILES = ("etc/passwd", "etc/group", "etc/hosts", "etc/resolv.conf")


def _normalised(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mtime = FIXED_TIME
    entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    if entry.name in ("tmp", "var/tmp"):
        entry.mode = 0o1777
    return None if entry.isdev() else entry


def _normalised_users_file(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Python compiles a source anew at every import unless it has the time that its .pyc holds."""
    own_time, normalised = entry.mtime, _normalised(entry)
    if entry.name.endswith(".py"):
        entry.mtime = own_time
    return normalised


def _add_mount_points(image: Image, root: Path) -> None:
    for name in _OUR_FOLDERS:
        if (link := inside(root, name, follow=False)).is_symlink():
            link.unlink()
    for name in (*_FOLDERS, *_OUR_FOLDERS, "var/tmp", *_EMPTY_FILES):
        make_empty(root, name, is_file=name in _EMPTY_FILES)
    if not os.path.lexists(shell := inside(root, "bin/sh", follow=False)):
        shell.symlink_to(image.prefix / "bin/bash")


def _pack(image: Image, root: Path, host_files: Sequence[Path]) -> None:
    payload = inside(root, image.prefix).relative_to(root)

    def normalised(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        is_ours = Path(entry.name).is_relative_to(payload)
        return _normalised(entry) if is_ours else _normalised_users_file(entry)

    with tarfile.open(image.root_filesystem, "w", format=tarfile.GNU_FORMAT) as archive:
        for path in sorted(root.iterdir()):
            archive.add(path, path.name, filter=normalised)
        names = set(archive.getnames())
        for path in host_files:
            if (name := str(path.relative_to("/"))) not in names:
                archive.add(path, name, recursive=False, filter=_normalised_users_file)


def _as_given(
    image: Image, supply: Supply, root: Path, start: OwnStart, sides: SuppliedSides
) -> SuppliedSides:
    """How each side starts the programs of an image that runs as it is."""
    names = image.recipe.executables
    contained = {name: container_words(start, name, supply.entry_point, root) for name in names}
    # An entry point that is the program itself only adds arguments, which native can take too.
    added = {name: words[1:] for name, words in contained.items() if Path(words[0]).name == name}
    sides = replace(sides, container_words=contained, is_wrapped=len(added) < len(contained))
    if not supply.runs_unpacked:
        return replace(sides, native_words={name: [name, *added[name]] for name in added})
    unpacked = UnpackedImage(image, root, start.variables)
    native = {
        name: [*words, *map(unpacked.moved, added.get(name, ()))]
        for name in names
        if (words := unpacked.words(name))
    }
    if names and not native:
        raise TareError(
            f"the image {supply.image} has no {' or '.join(names)} in {start.variables['PATH']}.",
            "start `command` with the program's name, also where the entry point is that program, "
            "or name the file as `executable` under `programs`.",
        )
    return replace(sides, native=unpacked.variables(), native_words=native)


def _keep_given(image: Image, supply: Supply, root: Path, work: Path) -> None:
    """A copy, so that what is measured stays what was hashed."""
    if image.given_sif:
        shutil.copyfile(local_file(supply.image), image.given_sif)
        # Nodes tell copies apart by the files, and another .sif may pack the same ones.
        inside(root, image.prefix / "sif-digest").write_text(sha256_of(image.given_sif))
    if image.given_archive:
        (work / own_image.ARCHIVE).replace(image.given_archive)


def build_root_filesystem(image: Image, modules: Sequence[str] = ()) -> None:
    """The site's `modules` are tried only for the builder of a Containerfile or a .def."""
    supply = image.recipe.supply
    host = find_on_host(supply, image.recipe.executables) if supply else HostProgram()
    sources = Sources.of(supply, host) if supply else Sources()
    sides = SuppliedSides(host.variables, host.variables)
    image.root_filesystem.parent.mkdir(parents=True, exist_ok=True)
    # Else a job that is under way could stage an old conversion under the new image's digest.
    for made in image.root_filesystem.parent.glob("image.*") if supply else ():
        made.unlink()
    work = Path(tempfile.mkdtemp(dir=image.root_filesystem.parent)).resolve()
    root = work / "root"
    try:
        if supply and supply.image:
            digest = own_image.unpack_own_image(supply.image, root, work, modules)
            sides = replace(sides, source_digest=digest)
        build_payload(image, renew_folder(root, image.prefix))
        _add_mount_points(image, root)
        if supply and supply.image:
            start = take_own_start(image, root, work)
            sides = replace(sides, container=start.variables)
            if supply.as_is:
                sides = _as_given(image, supply, root, start, sides)
                _keep_given(image, supply, root, work)
        if supply:
            image.file("program.json").write_text(json.dumps(asdict(sides), indent=1) + "\n")
        _pack(image, root, () if supply and supply.image else host.files)
        sources.store(image)
    finally:
        remove_tree(work)
