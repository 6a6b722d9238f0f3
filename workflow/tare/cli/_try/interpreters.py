"""The folders that an interpreter reads its library from, which no loader can tell."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tare.base.subprocesses import run

_PYTHON_NAME = r"(python|pypy)[\d.]*"
_IMPORT = r"^\s*(?:from +([\w.]+) +import|import +([\w., ]+))"
_PYTHON = """
import os, sys
venv = os.path.join(sys.prefix, "pyvenv.cfg")
print("\\n".join(sys.path + [venv, getattr(sys, "_base_executable", "")]))
"""
# By the program's name, the arguments with which it prints them, one a line.
_QUESTIONS = {
    _PYTHON_NAME: ("-I", "-c", _PYTHON),
    r"perl[\d.]*": ("-e", r'print "$_\n" for @INC'),
}


def is_python(name: str) -> bool:
    return bool(re.fullmatch(_PYTHON_NAME, name))


def _imported_by(source: Path) -> Iterator[str]:
    for clause in re.findall(_IMPORT, source.read_text(errors="replace"), re.M):
        yield from re.findall(r"(?:^|,) *(\w+)", "".join(clause))


def modules_beside(script: Path) -> list[Path]:
    """The files and packages in a Python script's folder that it imports, directly or not."""
    found, sources = [script], [script]
    for name in (name for source in sources for name in _imported_by(source)):
        module, package = script.parent / f"{name}.py", script.parent / name
        path, own = (module, [module]) if module.is_file() else (package, [*package.rglob("*.py")])
        if own and path not in found:
            found.append(path)
            sources += own
    return found[1:]


def library_of(program: Path) -> list[str]:
    """Empty for any other program."""
    asked = next((q for name, q in _QUESTIONS.items() if re.fullmatch(name, program.name)), None)
    lines = run([program, *asked], timeout=60).splitlines() if asked else []
    found = {Path(line) for line in lines if os.path.isabs(line) and os.path.exists(line)}
    return sorted(str(path) for path in found if not found.intersection(path.parents))
