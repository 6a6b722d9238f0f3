"""Named files of Debian packages in a payload, with the libraries that it lacks for them.

In `envs/NAME.yaml`, `debian:` maps each package to {path in the payload: file or folder in it}.
In a pins file, each package is a line: `debian:NAME ==VERSION SHA256 POOL-PATH [TARGET=SOURCE...]`.
"""

import difflib
import io
import posixpath
import re
import sys
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection

from tare.base.errors import TareError
from tare.base.files import replace_text
from tare.base.text import read_text
from tare.images.debian_archive import Archive, Package
from tare.images.downloads import Absent, download_path

PIN_PREFIX = "debian:"
Wanted = Mapping[str, Mapping[str, str]]

_C_LIBRARY = re.compile(r"ld[-\w]*\.so\.\d|lib(c|m|mvec|dl|pthread|rt|resolv|util|anl)\.so\.\d")
_LIBRARY_FOLDER = re.compile(r"(usr/)?lib/\w+-linux-gnu\w*")
# The minor version of the glibc that payloads get from the compiler's sysroot.
_OWN_GLIBC = 34


def _is_inside(path: object) -> bool:
    return isinstance(path, str) and bool(re.fullmatch(r"(?!/|(.*/)?\.\.(/|$))[^\s=#]+", path))


def read_requests(file: Path) -> tuple[Wanted, dict[str, Package]]:
    """The files that an environment wants by package, and the packages that it pins."""
    text = read_text(file, limit_mib=1)
    wanted, pinned = {}, {}
    if file.suffix == ".yaml":
        import yaml  # the driver imports this module, and has no use for it

        wanted = yaml.safe_load(text).get("debian", {})
    for name, version, sha256, path, files in re.findall(
        rf"^{PIN_PREFIX}(\S+) ==(\S+) ([0-9a-f]{{64}}) (\S+)(.*)", text, re.M
    ):
        pinned[name] = Package(name, version, sha256, path)
        if pairs := re.findall(r"(\S+)=(\S+)", files):
            wanted[name] = dict(pairs)
    if not isinstance(wanted, dict) or not all(
        isinstance(files, dict) and all(map(_is_inside, [*files, *files.values()]))
        for files in wanted.values()
    ):
        raise TareError(
            f"the Debian packages of envs/{file.name} cannot be read.",
            "give each a mapping of relative paths, as in `hpcc: {bin/hpcc: usr/bin/hpcc}`.",
        )
    return wanted, pinned


def _requirements(content: bytes) -> tuple[list[str], int]:
    """The libraries that a file loads, and the minor version of the oldest glibc that will do."""
    libraries, versions = [], [0]
    if content.startswith(b"\x7fELF"):
        for section in ELFFile(io.BytesIO(content)).iter_sections():
            if isinstance(section, DynamicSection):
                libraries += [vars(tag)["needed"] for tag in section.iter_tags("DT_NEEDED")]
            elif isinstance(section, GNUVerNeedSection):
                names = " ".join(v.name for _, each in section.iter_versions() for v in each)
                names = names.replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36")
                versions += map(int, re.findall(r"\bGLIBC_2\.(\d+)", names))
    return libraries, max(versions)


class _Selection:
    """The files to add to a prefix, and the packages that they come from."""

    def __init__(self, prefix: Path, archive: Archive, pinned: Mapping[str, Package]) -> None:
        self._prefix, self._archive, self._pinned = prefix, archive, pinned
        self._opened: dict[str, tuple[tarfile.TarFile, dict[str, tarfile.TarInfo]]] = {}
        self.files: dict[str, tuple[bytes, int]] = {}
        self.packages: dict[str, Package] = {}

    def package(self, name: str) -> Package:
        package = self._pinned.get(name) or self._archive.current(name)
        if package is None:
            raise TareError(
                f"Debian 12 has no package {name} for {self._archive.architecture}.",
                "correct its name in envs/, or leave out the benchmarks that need it.",
            )
        return package

    def _members(self, package: Package) -> dict[str, tarfile.TarInfo]:
        if package.name not in self._opened:
            contents = self._archive.contents(package)
            members = {posixpath.normpath(m.name): m for m in contents if not m.isdir()}
            self._opened[package.name] = contents, members
        return self._opened[package.name][1]

    def _libraries(self, package: Package) -> Iterator[tuple[str, str]]:
        for path in self._members(package):
            folder, name = posixpath.split(path)
            if _LIBRARY_FOLDER.fullmatch(folder):
                yield name, path

    def take(self, package: Package, target: str, source: str) -> None:
        members = self._members(package)
        member = members.get(source)
        if member and member.issym():
            linked = posixpath.join(posixpath.dirname(source), member.linkname)
            return self.take(package, target, posixpath.normpath(linked).lstrip("/"))
        if below := [name for name in members if name.startswith(f"{source}/")]:
            for name in below:
                self.take(package, target + name.removeprefix(source), name)
            return None
        stream = member and self._opened[package.name][0].extractfile(member)
        if not member or not stream:
            raise TareError(
                f"Debian's {package.name} {package.version} holds no file {source}.",
                "correct the path in envs/.",
            )
        content = stream.read()
        self.files[target] = content, 0o755 if member.mode & 0o100 else 0o644
        self.packages[package.name] = package
        libraries, glibc = _requirements(content)
        if glibc > _OWN_GLIBC and "libc6" not in self.packages:
            for name, path in self._libraries(libc := self.package("libc6")):
                if _C_LIBRARY.fullmatch(name):
                    self.take(libc, f"lib/{name}", path)
        for name in libraries:
            present = f"lib/{name}" in self.files or (self._prefix / "lib" / name).exists()
            if not present and not _C_LIBRARY.fullmatch(name):
                self._take_library(name, package)

    def _take_library(self, library: str, user: Package) -> None:
        def likeness(name: str) -> float:
            return difflib.SequenceMatcher(None, name, library.replace(".so.", "")).ratio()

        # Debian's policy makes a library's package a direct dependency, and names it alike.
        for name in sorted(self._pinned or (user.name, *user.depends), key=likeness, reverse=True):
            package = self._pinned.get(name) or self._archive.current(name)
            if package and (path := dict(self._libraries(package)).get(library)):
                return self.take(package, f"lib/{library}", path)
        raise TareError(
            f"Debian's {user.name} needs {library}, which none of its dependencies holds.",
            "add a package with that library to the environment, and pin it again.",
        )


def _select(wanted: Wanted, selection: _Selection) -> _Selection:
    for name, files in wanted.items():
        for target, source in files.items():
            selection.take(selection.package(name), target, source)
    return selection


def _fetched_pins(file: Path, platform: str) -> Path:
    return download_path("debian", platform, repr(read_requests(file)))


def fetch(file: Path, prefix: Path, platform: str) -> None:
    """Keep what `install` takes, and its pins: they differ once the mirror has moved on."""
    pins = _fetched_pins(file, platform)
    replace_text(pins, "".join(f"{pin}\n" for pin in install(file, prefix, platform)))
    for package in read_requests(pins)[1].values():
        Archive(platform).keep_for_offline(package)


def install(file: Path, prefix: Path, platform: str) -> list[str]:
    """Add the environment's Debian files to its conda packages; return the pins of what came."""
    if (fetched := _fetched_pins(file, platform)).exists():
        file = fetched
    (wanted, pinned), archive = read_requests(file), Archive(platform)
    try:
        selection = _select(wanted, _Selection(prefix, archive, pinned))
    except Absent as error:
        if not pinned:
            raise
        # Each point release takes the versions that it replaces off the mirrors.
        selection = _select(wanted, _Selection(prefix, archive, {}))
        print(f"tare: {error.cause} Took the mirror's current versions.", file=sys.stderr)
    for target, (content, mode) in selection.files.items():
        path = prefix / target
        path.parent.mkdir(parents=True, exist_ok=True)
        # What is there may be a hard link into conda's cache.
        path.unlink(missing_ok=True)
        path.write_bytes(content)
        path.chmod(mode)
    return [
        f"{PIN_PREFIX}{name} =={package.version} {package.sha256} {package.path}"
        + "".join(f" {target}={source}" for target, source in wanted.get(name, {}).items())
        for name, package in sorted(selection.packages.items())
    ]
