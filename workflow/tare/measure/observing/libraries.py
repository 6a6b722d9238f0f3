"""Tells a library's role by the functions that it offers, whatever its file is called."""

import mmap
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashSection, GNUHashSection
from elftools.elf.sections import Section

from tare.records.observed import Library

BLAS, MPI, LIBC, MALLOC = "BLAS", "MPI", "libc", "malloc"
_ROLES = {
    BLAS: ("dgemm_", "dgemm_64_", "scipy_dgemm_", "scipy_dgemm_64_"),
    "FFT": ("fftw_execute", "fftwf_execute", "DftiComputeForward"),
    MPI: ("PMPI_Init",),
    "OpenMP": ("GOMP_parallel", "__kmpc_fork_call"),
    LIBC: ("__libc_start_main",),
    MALLOC: ("malloc",),
}
# The first whose function a library has names it. The pattern finds the version in its file.
_MAKES = (
    ("OpenBLAS", "openblas_get_config", rb"OpenBLAS (\d+\.\d+\.\d+)"),
    ("OpenBLAS", "openblas_get_config64_", rb"OpenBLAS (\d+\.\d+\.\d+)"),
    ("OpenBLAS", "scipy_openblas_get_config", rb"OpenBLAS (\d+\.\d+\.\d+)"),
    ("OpenBLAS", "scipy_openblas_get_config64_", rb"OpenBLAS (\d+\.\d+\.\d+)"),
    ("MKL", "MKL_Get_Version", rb"Math Kernel Library Version (\d+\.\d+)"),
    ("BLIS", "bli_info_get_version_str", b""),
    ("ATLAS", "ATL_buildinfo", b""),
    ("FlexiBLAS", "flexiblas_get_version", b""),
    ("FFTW", "fftw_execute", rb"fftw-(\d+\.\d+\.\d+)"),
    ("FFTW", "fftwf_execute", rb"fftw-(\d+\.\d+\.\d+)"),
    ("Open MPI", "ompi_mpi_comm_world", rb"Open MPI v?(\d+\.\d+\.\d+)"),
    ("MPICH or its kin", "MPIR_Dup_fn", rb"MPICH Version:\s*(\d[\d.]+)"),
    ("LLVM's or Intel's OpenMP", "__kmpc_fork_call", b""),
    ("GNU OpenMP", "GOMP_parallel", b""),
    ("glibc", "gnu_get_libc_version", rb"release version (\d+\.\d+)"),
    ("musl", "__libc_start_main", b""),
    ("jemalloc", "mallctl", b""),
    ("tcmalloc", "tc_malloc", b""),
    ("mimalloc", "mi_malloc", b""),
)
_SOUGHT = {*(name for names in _ROLES.values() for name in names), *(m[1] for m in _MAKES)}
# Other BLAS libraries of these names only pass calls on to one that is named above.
_REFERENCE_BLAS = r"lib(ref)?blas(64)?\.so.*"


@dataclass(frozen=True)
class Linking:
    soname: str = ""
    needed: tuple[str, ...] = ()
    # Of those that tell a role or a make.
    functions: frozenset[str] = frozenset()


def _offered(sections: Iterable[Section]) -> Iterator[str]:
    for table in sections:
        if isinstance(table, GNUHashSection | ELFHashSection):
            for name in _SOUGHT:
                if (symbol := table.get_symbol(name)) and symbol["st_shndx"] != "SHN_UNDEF":
                    yield name
            return


@cache
def linking_of(file: Path) -> Linking:
    with suppress(OSError, ELFError), file.open("rb") as content:
        sections = list(ELFFile(content).iter_sections())
        dynamic = (each for each in sections if isinstance(each, DynamicSection))
        tags = [vars(tag) for section in dynamic for tag in section.iter_tags()]
        return Linking(
            next((tag["soname"] for tag in tags if "soname" in tag), file.name),
            tuple(tag["needed"] for tag in tags if "needed" in tag),
            frozenset(_offered(sections)),
        )
    return Linking()


def _version(file: Path, pattern: bytes) -> str:
    """Else that of the file's name, which may count otherwise than the release does."""
    with file.open("rb") as content, mmap.mmap(content.fileno(), 0, prot=mmap.PROT_READ) as data:
        if pattern and (found := re.search(pattern, data)):
            return found[1].decode()
    return f"({file.name})"


def _rank_of_make(file: Path) -> int:
    offered = linking_of(file).functions
    return next((at for at, make in enumerate(_MAKES) if make[1] in offered), len(_MAKES))


def _library(path: str, file: Path) -> Library:
    if (rank := _rank_of_make(file)) < len(_MAKES):
        name, _, pattern = _MAKES[rank]
        return Library(name, _version(file, pattern), path)
    if re.fullmatch(_REFERENCE_BLAS, name := os.path.basename(path)):
        return Library("reference BLAS", f"({name})", path)
    return Library(name, "", path)


def has_role(file: Path, role: str) -> bool:
    # An older glibc's loader has a malloc for its own start.
    is_loader = role == MALLOC and file.name.startswith("ld-") and "musl" not in file.name
    return not is_loader and not linking_of(file).functions.isdisjoint(_ROLES[role])


def libraries_by_role(files: Mapping[str, Path], time: Mapping[str, float]) -> dict[str, Library]:
    """Of several in one role, the one that did the work. `files` are where to read each path."""
    found = {}
    for role in _ROLES:
        paths = [path for path, file in files.items() if has_role(file, role)]
        if role == MALLOC:
            paths = [path for path in paths if not has_role(files[path], LIBC)] or paths
        if paths:
            path = max(paths, key=lambda each: (time.get(each, 0), -_rank_of_make(files[each])))
            found[role] = _library(path, files[path])
    return found
