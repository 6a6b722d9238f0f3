"""Finds the host's files that a supplied prefix or module needs, to copy them into the image.

They keep their paths there, so the container runs the same bytes as native, C library included.
"""

import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tare.base.errors import TareError
from tare.base.subprocesses import environments_around, run
from tare.images.supply import Supply
from tare.images.users_files import program_tree
from tare.units import GIB, format_size

_SYSTEM_PREFIXES = (Path("/"), Path("/usr"), Path("/usr/local"))
_MODULE_BOOKKEEPING = r"_.*|MODULE.*|LOADEDMODULES.*|LMOD.*|BASH_.*|SHLVL|PWD|OLDPWD|ENV"
_MPI_LIBRARY = r"libmpi(ch)?\.so.*"
_MOST_BYTES = 20 * GIB
LOADER_CACHE = "/etc/ld.so.cache"


@dataclass(frozen=True)
class HostProgram:
    variables: Mapping[str, str] = field(default_factory=dict)
    # The folders that come whole.
    trees: Sequence[Path] = ()
    # All that it needs. Parents come before their content, and no path leads through a link.
    files: Sequence[Path] = ()


def _module_variables(modules: Sequence[str]) -> dict[str, str]:
    """What loading the modules adds."""
    before, after = environments_around(modules)
    added = {
        name: value
        for name, value in after.items()
        if before.get(name) != value and not re.fullmatch(_MODULE_BOOKKEEPING, name)
    }
    for name, value in added.items():
        if name.endswith("PATH") and (old := before.get(name)):
            added[name] = ":".join(e for e in value.split(":") if e not in old.split(":"))
    return added


def _host_variables(supply: Supply) -> dict[str, str]:
    variables = _module_variables(supply.module) if supply.module else {}
    if supply.prefix:
        prefix = Path(supply.prefix).expanduser().absolute()
        if not prefix.exists():
            raise TareError(
                f"the prefix of the program '{supply.name}', {prefix}, does not exist.",
                "correct it under `programs`.",
            )
        # A single program may stand for its prefix, so that its neighbours stay out of the image.
        own = [prefix / "bin", prefix] if prefix.is_dir() else [prefix.parent]
        folders = [*map(str, own), variables.get("PATH")]
        variables["PATH"] = ":".join(filter(None, folders))
    return variables


def _find_programs(
    supply: Supply, names: Sequence[str], variables: Mapping[str, str]
) -> list[Path]:
    search_path = variables.get("PATH", "")
    found = [Path(file) for name in names if (file := shutil.which(name, path=search_path))]
    if names and not found:
        raise TareError(
            f"the program '{supply.name}' has no {' or '.join(names)} in {search_path or 'PATH'}.",
            "correct its `prefix` or `module`, or name the file as `executable`, under `programs`.",
        )
    return found


def is_elf(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as content:
        return content.read(4) == b"\x7fELF"
    return False


def _libraries(files: Iterable[Path], variables: Mapping[str, str]) -> set[Path]:
    binaries = [file for file in files if not file.is_symlink() and file.is_file() and is_elf(file)]
    search = {"LD_LIBRARY_PATH": variables.get("LD_LIBRARY_PATH", "")}
    found: set[Path] = set()
    for start in range(0, len(binaries), 200):
        # ldd fails if any one of its files is static, and lists the others regardless.
        listing = run(["sh", "-c", 'ldd "$@" || :', "ldd", *binaries[start:][:200]], env=search)
        found.update(map(Path, re.findall(r"^\t(?:.* => )?(/.*) \(0x", listing, re.M)))
    return found


def _with_links(path: Path, found: set[Path]) -> None:
    """Add a path's folders, and each link on the way together with what it points to."""
    here = Path("/")
    for part in path.parts[1:]:
        here = here.parent if part == ".." else here / part
        is_new = here not in found
        found.add(here)
        if here.is_symlink():
            if is_new and here.exists():
                _with_links(here.parent / here.readlink(), found)
            here = here.resolve()


def _reached(paths: Iterable[Path]) -> list[Path]:
    found: set[Path] = set()
    for path in paths:
        if path.exists():
            _with_links(path, found)
    return sorted(found - {Path("/")})


def files_of(trees: Iterable[Path]) -> list[Path]:
    return _reached(path for tree in trees for path in program_tree(tree))


def _trees(supply: Supply, programs: Sequence[Path], linked: Iterable[Path]) -> list[Path]:
    # Programs and MPI libraries load plug-ins and data that ldd cannot see, so they come whole.
    mpi = [library.resolve() for library in linked if re.fullmatch(_MPI_LIBRARY, library.name)]
    homes = {
        file.parent.parent if file.parent.name in ("bin", "lib", "lib64") else file
        for file in (*programs, *mpi)
    }
    # For ~/bin/app that would be all of the user's files.
    homes -= {Path.home(), Path.home() / ".local"}
    own = (Path(name).expanduser().absolute() for name in (supply.prefix, *supply.include) if name)
    return sorted({*homes, *own}.difference(_SYSTEM_PREFIXES))


def find_on_host(supply: Supply, executables: Sequence[str]) -> HostProgram:
    if not supply.is_on_host:
        return HostProgram()
    variables = _host_variables(supply)
    programs = _find_programs(supply, executables, variables)
    linked = _libraries([program.resolve() for program in programs], variables)
    content = files_of(trees := _trees(supply, programs, linked))
    if not supply.image and (size := sum(path.lstat().st_size for path in content)) > _MOST_BYTES:
        raise TareError(
            f"the program '{supply.name}' comes to {format_size(size)}; the limit is 20 GiB.",
            "give it a prefix that holds this program alone, or supply an `image`.",
        )
    others = _reached((*programs, *linked, *_libraries(content, variables), Path(LOADER_CACHE)))
    return HostProgram(variables, trees, sorted({*content, *others}))
