"""Keeps Python's bytecode valid in an image, where every file gets one fixed time.

Else each import would compile its source again, and only native could store the result.
"""

import struct
from pathlib import Path

from tare.base.subprocesses import run
from tare.images.recipe import FIXED_TIME

# PEP 552: a magic number, flags that are 0 for "check the source", and that one's time and size.
_HEADER = struct.Struct("<4sIII")


def _keep(source: Path) -> bool:
    """Give the source's bytecode the fixed time. False if it has none that fits."""
    for file in source.parent.glob(f"__pycache__/{source.stem}.cpython-3*[0-9].pyc"):
        if ".opt-" in file.name:
            continue
        content = file.read_bytes()
        magic, flags, _, size = _HEADER.unpack_from(content)
        # The file is a hard link into the package cache, which must stay as it is.
        file.unlink()
        # Installing writes the prefix into some sources.
        if not flags and size == source.stat().st_size:
            file.write_bytes(_HEADER.pack(magic, 0, FIXED_TIME, size) + content[_HEADER.size :])
            return True
    return False


def refresh_bytecode(folder: Path, loader: str, runs_at: Path) -> None:
    """`folder` is a payload whose programs do not use its own `loader` yet."""
    folder = folder.absolute()
    homes = [home for home in folder.glob("lib/python3*") if not home.is_symlink()]
    missing = sorted(source for home in homes for source in home.rglob("*.py") if not _keep(source))
    if missing and (python := folder / "bin/python3").exists():
        # A source that does not compile, as among a package's tests, is no reason to stop.
        script = "import compileall; compileall.main()"
        words = [f"{folder}/lib/{loader}", "--library-path", f"{folder}/lib", str(python), "-sSB"]
        options = ["-qq", "--invalidation-mode=unchecked-hash", "-s", str(folder), "-p"]
        run(
            [*words, "-c", script, *options, runs_at, "-i", "-"],
            stdin="\n".join(map(str, missing)),
            env={"PYTHONHOME": str(folder), "PYTHONPATH": "", "PYTHONHASHSEED": "0"},
        )
