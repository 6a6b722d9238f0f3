"""Runs a program of the user's image natively: its files, loader and libraries, in no container."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile

from tare.base.errors import TareError
from tare.images.inside import inside
from tare.images.recipe import Image

# Both are in the payload, where the witness reads them too.
_ROOT_LINK = "root"
_LIBRARY_LIST = "root-libraries"
_SYSTEM_LIBRARIES = ("/lib64", "/usr/lib64", "/lib", "/usr/lib", "/usr/local/lib")
_OWN_NATIVE_SIDE = "give the program a native side of its own: a `prefix`, `module` or `conda`."


def _configured_folders(root: Path, file: str = "/etc/ld.so.conf") -> Iterator[str]:
    for found in sorted(root.glob(os.path.normpath(file).lstrip("/"))):
        for line in found.read_text(errors="replace").splitlines():
            match line.partition("#")[0].split():
                case ["include", pattern]:
                    yield from _configured_folders(root, os.path.join("/etc", pattern))
                case [folder]:
                    yield folder


def _linking(file: Path) -> tuple[str, list[str], list[str]]:
    """Its loader, the libraries that it needs, and the absolute folders that it names for them."""
    with file.open("rb") as content:
        elf = ELFFile(content)
        loaders = list(elf.iter_segments("PT_INTERP"))
        dynamic = (part for part in elf.iter_segments() if isinstance(part, DynamicSegment))
        tags = [vars(tag) for part in dynamic for tag in part.iter_tags()]
        paths = ":".join(tag.get("rpath", tag.get("runpath", "")) for tag in tags)
        return (
            loaders[0].data().rstrip(b"\0").decode() if loaders else "",
            [tag["needed"] for tag in tags if "needed" in tag],
            list(filter(os.path.isabs, paths.split(":"))),
        )


def _library_folders(root: Path, program: Path, variables: Mapping[str, str]) -> list[str]:
    """Where the loader would look inside the container, for the program and all that it loads."""
    given = filter(os.path.isabs, variables.get("LD_LIBRARY_PATH", "").split(":"))
    debians = sorted([*root.glob("lib/*-linux-gnu*"), *root.glob("usr/lib/*-linux-gnu*")])
    by_machine = (f"/{path.relative_to(root)}" for path in debians)
    own, system = list(given), [*_configured_folders(root), *by_machine, *_SYSTEM_LIBRARIES]
    waiting, seen = [program], set[str]()
    while waiting:
        _, needed, named = _linking(waiting.pop())
        own += named
        for name in sorted(set(needed) - seen):
            seen.add(name)
            places = (inside(root, f"{folder}/{name}") for folder in (*own, *system))
            waiting += [place for place in places if place.is_file()][:1]
    return [folder for folder in dict.fromkeys((*own, *system)) if Path(f"{root}{folder}").is_dir()]


class UnpackedImage:
    """`root` is where the image lies now; on a node, a link in the payload leads to it."""

    def __init__(self, image: Image, root: Path, variables: Mapping[str, str]) -> None:
        self._root, self._variables = root, variables
        self._payload = inside(root, image.prefix)
        self._link = image.prefix / _ROOT_LINK
        self._libraries: list[str] = []
        (self._payload / _ROOT_LINK).symlink_to(os.path.relpath(root, self._payload))
        (self._payload / _LIBRARY_LIST).touch()

    def _moved(self, path: str, always: bool) -> str:
        # Scratch space and devices are the host's on both sides.
        is_hosts = path == "/" or path.startswith(("/tmp", "/var/tmp", "/dev", "/proc", "/sys"))
        is_images = always or (not is_hosts and os.path.lexists(f"{self._root}{path}"))
        return f"{self._link}{path}" if os.path.isabs(path) and is_images else path

    def moved(self, value: str, always: bool = False) -> str:
        """With the paths that the image holds leading to the unpacked copy."""
        return ":".join(self._moved(part, always) for part in value.split(":"))

    def variables(self) -> dict[str, str]:
        return {name: self.moved(value, name == "PATH") for name, value in self._variables.items()}

    def words(self, name: str) -> list[str]:
        """Empty if the image has no such program."""
        folders = self._variables["PATH"].split(":")
        found = shutil.which(name, path=":".join(f"{self._root}{folder}" for folder in folders))
        if not found:
            return []
        program = f"{self._link}/{Path(found).relative_to(self._root)}"
        try:
            if not (loader := _linking(Path(found))[0]):
                return [program]
            self._libraries += _library_folders(self._root, Path(found), self._variables)
        except ELFError:
            raise TareError(
                f"{name} in the image is a script, which cannot run outside its container.",
                f"start the command with its interpreter, or {_OWN_NATIVE_SIDE}",
            ) from None
        search_path = ":".join(f"{self._link}{folder}" for folder in dict.fromkeys(self._libraries))
        (self._payload / _LIBRARY_LIST).write_text(search_path)
        return [f"{self._link}{loader}", "--library-path", search_path, program]
