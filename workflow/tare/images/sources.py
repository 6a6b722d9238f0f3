"""The user's files that an image was made from, by content. They decide whether it is reused."""

import glob
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tare.base.errors import USER_ERRORS, TareError
from tare.base.files import replace_text
from tare.base.hashing import changed_files, remembered_hashes
from tare.base.ids import spec_id
from tare.images.host_program import LOADER_CACHE, HostProgram, files_of, find_on_host
from tare.images.own_image import sandbox_files
from tare.images.recipe import Image
from tare.images.supply import Supply, is_containerfile, local_file
from tare.images.users_files import is_by_product

_FILE = "sources.json"


def _hashes(paths: Iterable[Path]) -> dict[str, str]:
    project, links, files = Path.cwd(), {}, {}
    for path in (path for path in paths if not is_by_product(path, project)):
        if path.is_symlink():
            links[str(path)] = os.readlink(path)
        elif path.is_file() and os.access(path, os.R_OK):
            files[str(path)] = path
    return links | remembered_hashes(files)


def _copied_by(recipe: Path) -> Iterator[str]:
    """Patterns for the local files that a Containerfile or a .def takes in."""
    text = recipe.read_text(errors="replace").replace("\\\n", " ")
    if recipe.suffix == ".def":
        yield from re.findall(r"(?im)^from: *(\S+)", text)
        for section in re.findall(r"(?ms)^\s*%files *$(.*?)(?=^\s*%|\Z)", text):
            for line in section.splitlines():
                yield from shlex.split(line, comments=True)[:1]
        return
    for options, names in re.findall(r"(?im)^\s*(?:COPY|ADD)((?:\s+--\S+)*)\s+(.*)", text):
        if "--from" not in options:
            words = json.loads(names) if names.startswith('["') else names.split()
            # An ARG could stand for any name.
            yield from (re.sub(r"\$(\{.*?\}|\w+)", "*", word).lstrip("/") for word in words[:-1])


def _image_files(supply: Supply) -> list[Path]:
    if not supply.image or supply.image.startswith("docker://"):
        return []
    if supply.is_folder:
        return sandbox_files(local_file(supply.image))
    if not (file := local_file(supply.image)).is_file():
        raise TareError(f"the image {supply.image} does not exist.", "correct its path.")
    taken = [file]
    if file.suffix == ".def" or is_containerfile(supply.image):
        # What cannot be read here is for the builder to refuse.
        with suppress(ValueError):
            for pattern in _copied_by(file):
                found = glob.glob(pattern or ".", root_dir=file.parent, include_hidden=True)
                taken += (file.parent / name for name in found)
    return files_of(taken)


def _without_paths(hashes: Mapping[str, str]) -> list[tuple[str, str]]:
    return sorted((os.path.basename(path), os.path.basename(of)) for path, of in hashes.items())


@dataclass(frozen=True)
class Sources:
    """Hashes are by path, and a link's is its target."""

    # The folders that come whole, and their content.
    trees: Sequence[str] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    # What the program links to elsewhere. Login and compute nodes may differ in these.
    libraries: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    # The user's image, or its recipe and what that copies.
    image: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, supply: Supply, host: HostProgram) -> "Sources":
        own = files_of(host.trees)
        return cls(
            list(map(str, host.trees)),
            _hashes(own),
            _hashes(set(host.files).difference(own)),
            host.variables,
            _hashes(_image_files(supply)),
        )

    @classmethod
    def now(cls, image: Image) -> "Sources | None":
        """None if they are out of reach, like a module that only compute nodes have."""
        if supply := image.recipe.supply:
            with suppress(*USER_ERRORS):
                return cls.of(supply, find_on_host(supply, image.recipe.executables))
        return None

    @classmethod
    def stored(cls, image: Image) -> "Sources":
        with suppress(FileNotFoundError):
            return cls(**json.loads(image.file(_FILE).read_bytes()))
        return cls()

    def store(self, image: Image) -> None:
        replace_text(image.file(_FILE), json.dumps(asdict(self)))

    @property
    def own_digest(self) -> str:
        """Of all but the libraries. Moving a prefix does not change it."""
        variables = {name: value for name, value in self.variables.items() if name != "PATH"}
        return spec_id({"files": _without_paths({**self.files, **self.image}), "set": variables})

    @property
    def libraries_digest(self) -> str:
        libraries = {path: of for path, of in self.libraries.items() if path != LOADER_CACHE}
        return spec_id({"files": _without_paths(libraries)})


def is_stale(image: Image) -> bool:
    """Whether a built image no longer is what the user's files would give."""
    if not image.root_filesystem.exists() or (now := Sources.now(image)) is None:
        return False
    before = Sources.stored(image)
    if (now.files, now.variables, now.image) != (before.files, before.variables, before.image):
        return True
    # Libraries that differ and are older than the image are another node's, which built it.
    built = image.root_filesystem.stat().st_mtime
    others = (path for path, of in now.libraries.items() if before.libraries.get(path) != of)
    return any(os.lstat(path).st_ctime > built for path in others)


def check_unchanged(image: Image) -> None:
    """On the node, where native runs the user's files themselves."""
    built_from = Sources.stored(image)
    if changes := changed_files(built_from.files, _hashes(files_of(map(Path, built_from.trees)))):
        raise TareError(
            f"the program has changed since its image was made: {changes}.",
            "run snakemake again, which makes the image anew. If the file is no part of the "
            "program, give it a prefix that holds the program alone.",
        )
