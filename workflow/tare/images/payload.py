"""Building a payload: one prefix that needs nothing of the host, not even its C library."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

from tare.base.files import replace_text
from tare.base.ids import spec_id
from tare.base.subprocesses import remove_tree, run
from tare.images import conda, debian
from tare.images.bytecode import refresh_bytecode
from tare.images.recipe import (
    COMMON_PROGRAMS,
    WITNESS,
    Image,
    Program,
    conda_platform,
    environment_file,
)

_UNUSED = ("conda-meta", "include", "man", "share/doc", "share/info", "share/locale", "share/man")
_GCC_OPTIONS = ("-O2", "-Wall", "-s")


def _patchelf(*arguments: str | Path) -> str:
    beside_python = shutil.which("patchelf", path=os.path.dirname(sys.executable))
    return run([beside_python or "patchelf", *arguments]).strip()


def _add_c_library(folder: Path, compiler: Path) -> str:
    """Copy glibc into the payload, and return the name of its loader."""
    # Debian's is there already where one of its programs needs a newer one. Never mix the two.
    has_debians = (folder / "lib/libc.so.6").exists()
    for library in [] if has_debians else sorted(compiler.glob("*/sysroot/lib64/*.so.*")):
        target = folder / "lib" / library.name
        if library.is_file() and not target.exists():
            shutil.copy(library, target)
    return Path(_patchelf("--print-interpreter", folder / "bin/bash")).name


def _is_dynamic_executable(file: Path) -> bool:
    # A few libraries, such as libc, can be run too.
    if file.is_symlink() or not file.is_file() or ".so." in file.name:
        return False
    with file.open("rb") as content:
        if content.read(4) != b"\x7fELF":
            return False
        return next(ELFFile(content).iter_segments("PT_INTERP"), None) is not None


def _use_own_loader(file: Path, loader: Path) -> None:
    own = [entry for entry in _patchelf("--print-rpath", file).split(":") if "$ORIGIN" in entry]
    # An RPATH, unlike a RUNPATH, also serves the libraries' own dependencies.
    rpath = ":".join([*own, str(loader.parent)])
    # The file is a hard link into the package cache, which must stay as it is.
    patched = file.with_name(file.name + ".patched")
    shutil.copy(file, patched)
    _patchelf("--set-interpreter", loader, "--force-rpath", "--set-rpath", rpath, patched)
    patched.replace(file)


def _compile(program: Program, compiler: Path, target: Path) -> None:
    gcc, source = next(compiler.glob("bin/*-conda-linux-gnu-gcc")), program.source
    with tempfile.TemporaryDirectory(dir=target.parent.absolute()) as folder:
        specs, draft = Path(folder, "specs"), Path(folder, target.name)
        # conda's specs add the compiler's own folder as an RPATH, which would tie the bytes to it.
        specs.write_text(run([gcc, "-dumpspecs"]))
        options = [f"-specs={specs}", f"-L{compiler / 'lib'}", *_GCC_OPTIONS]
        run([gcc, *options, source.name, "-o", draft, *program.flags], cwd=source.parent)
        draft.replace(target)


def _add_programs(image: Image, folder: Path, compiler: Path) -> None:
    for program in COMMON_PROGRAMS:
        # Every payload has these, so they are compiled once and kept beside the compiler.
        flags = (*_GCC_OPTIONS, *program.flags)
        version = spec_id({"source": program.source.read_text(), "flags": flags})
        if not (kept := compiler / f"{program.name}-{version}").exists():
            _compile(program, compiler, kept)
        shutil.copy(kept, folder / "bin" / program.name)
    for program in image.recipe.programs:
        _compile(program, compiler, folder / "bin" / program.name)


def _add_debian_files(image: Image, folder: Path) -> None:
    environment = environment_file(image.recipe.environment)
    taken = debian.install(environment, folder, conda_platform())
    # These differ from the environment's pins once a point release has replaced a package.
    replace_text(image.file("debian.pins"), "".join(f"{pin}\n" for pin in taken))
    # The witness takes a program's modules for programs, and loads them without its RPATH.
    for files in debian.read_requests(environment)[0].values():
        for module in (folder / name for name in files if name.endswith(".so")):
            _patchelf("--force-rpath", "--set-rpath", image.prefix / "lib", module)
            module.chmod(0o755)


def build_payload(image: Image, folder: Path) -> None:
    """Fill `folder` with what will run at `image.prefix`."""
    compiler = conda.install_tool("compiler")
    with conda.specs_file(image.recipe) as file:
        conda.install_from(file, folder, runs_at=image.prefix)
    for pattern in (*_UNUSED, *image.recipe.unused):
        for path in list(folder.glob(pattern)):
            remove_tree(path)
    for archive in list(folder.rglob("*.a")):
        archive.unlink()
    _add_debian_files(image, folder)
    _add_programs(image, folder, compiler)
    loader = image.prefix / "lib" / _add_c_library(folder, compiler)
    refresh_bytecode(folder, loader.name, image.prefix)
    for file in sorted(folder.rglob("*")):
        if _is_dynamic_executable(file):
            _use_own_loader(file, loader)
    (folder / "lib/tare-loader").symlink_to(loader.name)
    shutil.copyfile(WITNESS, folder / "bin/tare-witness")
