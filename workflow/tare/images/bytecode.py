"""Keeps Python's bytecode valid in an image, where every file gets one fixed time.

Else each import would compile its source again, and only native could store the result.
"""

import struct
from pathlib import Path

from tare.images.recipe import FIXED_TIME
from tare.subprocesses import run

# PEP 552: after four bytes of magic come the flags, 0 for "check the time", and that time.
_FLAGS_AND_TIME = slice(4, 12)


def _restamp(file: Path) -> None:
    content = bytearray(file.read_bytes())
    if content[_FLAGS_AND_TIME].startswith(bytes(4)):
        content[_FLAGS_AND_TIME] = struct.pack("<II", 0, FIXED_TIME)
        # The file is a hard link into the package cache, which must stay as it is.
        file.unlink()
        file.write_bytes(content)


def refresh_bytecode(folder: Path, loader: str, runs_at: Path) -> None:
    """`folder` is a payload whose programs do not use its own `loader` yet."""
    folder = folder.absolute()
    compiled = list(folder.glob("lib/python3*/**/__pycache__/*.pyc"))
    for file in compiled:
        _restamp(file)
    done = {file.parent.with_name(f"{file.name.partition('.')[0]}.py") for file in compiled}
    # Packages of pure Python come without bytecode.
    missing = sorted(set(folder.glob("lib/python3*/**/*.py")) - done)
    if missing and (python := folder / "bin/python3").exists():
        # A source that does not compile, as among a package's tests, is no reason to stop.
        script = "import compileall; compileall.main()"
        words = [folder / "lib" / loader, "--library-path", folder / "lib", python, "-sSB", "-c"]
        options = ["-qq", "--invalidation-mode=unchecked-hash", "-s", str(folder), "-p"]
        run(
            [*words, script, *options, runs_at, "-i", "-"],
            stdin="\n".join(map(str, missing)),
            env={"PYTHONHOME": str(folder), "PYTHONPATH": "", "PYTHONHASHSEED": "0"},
        )
