"""Images as users bring them, made from this machine's files without Tare."""

import os
import re
import shlex
import shutil
from pathlib import Path

from support.project import need
from support.tools import installed_tool
from tare.base.subprocesses import run

SOURCES = Path(__file__).parent
OPTIMISED = ("-O3", "-march=native")


def blas(make):
    found = list(Path("/usr/lib").glob(f"*/{make}/libblas.so.3"))
    need(found, "libblas3 and libopenblas0-pthread")
    return found[0]


def compile_work(file, data, *flags):
    file.parent.mkdir(parents=True, exist_ok=True)
    run(["gcc", SOURCES / "work.c", "-fopenmp", f'-DDATA="{data}"', *flags, "-o", file])


def add_file(tree, file, source=None):
    (target := tree / str(file).lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source or file, target)


def add_libraries(tree, *programs, **variables):
    for file in set(re.findall(r"(/\S+) \(0x", run(["ldd", *programs], env=variables))):
        add_file(tree, file)


def sandbox(tree, program, libraries="", **variables):
    """`program` lies in it already. `libraries` is a folder that its loader prefers."""
    for tool in ("/bin/sh", "/usr/bin/env"):
        add_file(tree, tool)
    # As in any distribution's image, the C library is whole. awk needs its mathematics.
    add_libraries(tree, "/bin/sh", "/usr/bin/awk", program, LD_LIBRARY_PATH=str(libraries))
    variables |= {"LD_LIBRARY_PATH": str(libraries)} if libraries else {}
    lines = (f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    (folder := tree / ".singularity.d/env").mkdir(parents=True)
    (folder / "90-environment.sh").write_text("".join(lines))
    return tree


def with_apptainer(project):
    folder = installed_tool(project, "apptainer") / "bin"
    return ["env", f"PATH={folder}:{os.environ['PATH']}"]


def packed(project, tree):
    project.run(*with_apptainer(project), "apptainer", "build", tree.with_suffix(".sif"), tree)
    return tree.with_suffix(".sif")
