"""Every C source compiles without a warning, and the programs run clean under sanitizers."""

import os
import subprocess

import pytest

from support.compiler import CHECKED, ENVIRONMENT, WARNINGS
from support.project import need_programs
from tare import layout

pytestmark = pytest.mark.slow

SOURCES = {file.stem: file for file in sorted(layout.PACKAGE.rglob("*.c"))}
CPU = min(os.sched_getaffinity(0))


@pytest.mark.parametrize("name", SOURCES)
def test_it_compiles_without_a_warning(name):
    need_programs("gcc")
    argv = ["gcc", *WARNINGS, "-fopenmp", "-c", SOURCES[name], "-o", os.devnull]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("name", "arguments", "printed"),
    [
        ("dgemm", "70 8 32", "32"),
        ("fileserver", "0.05 1 1 1 1 2", "read"),
        ("osrates", "0.02", "allocations"),
        ("stream", "10001 3", "Triad"),
        ("loop", "syscall 1000", "1000"),
        ("clock", "", "1"),
        ("alter", "seccomp /bin/grep Seccomp: /proc/self/status", "2"),
        ("enter", "--keep OMP --dir made A=b -- /usr/bin/env", "A=b"),
        ("rank", "cpus 1 1 A=b -- /usr/bin/env", "TARE_RANK=0"),
    ],
)
def test_it_runs_clean_under_sanitizers(tmp_path, name, arguments, printed):
    need_programs("gcc")
    program = tmp_path / f"tare-{name}"
    subprocess.run(["gcc", *CHECKED, "-fopenmp", SOURCES[name], "-o", program, "-lm"], check=True)
    (tmp_path / "cpus").write_text(str(CPU))
    argv = [program, *arguments.split()]
    done = subprocess.run(argv, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert printed in done.stdout
