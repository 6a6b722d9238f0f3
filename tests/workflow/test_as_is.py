"""The user's image, unchanged. Podman and Apptainer build the images here, without Tare."""

import hashlib
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.project import PROGRAMS, need_programs
from support.tools import installed_tool

pytestmark = pytest.mark.slow

# Its answer depends on a library, a variable and an argument that only the image has.
SOLVER = r"""
#include <stdio.h>
#include <stdlib.h>
int factor(void);
int main(int argc, char **argv) {
    int rate = factor() * atoi(getenv("LEVEL") ?: "1");
    while (--argc) rate *= atoi(argv[argc]);
    printf("rate %d\n", rate);
}
"""
CONTAINERFILE = """FROM scratch
COPY tree /
ENV PATH=/opt/app/bin LD_LIBRARY_PATH=/opt/app/lib LEVEL=3
USER 1234
ENTRYPOINT ["solver", "5"]
"""
DEFINITION = """Bootstrap: localimage
From: tree
%environment
  export PATH=/opt/app/bin LD_LIBRARY_PATH=/opt/app/lib LEVEL=3
%runscript
  exec solver 5 "$@"
"""
RATE = {"name": "rate", "pattern": r"rate (\d+)"}


def compile_solver(prefix, factor, *flags):
    for folder in ("bin", "lib"):
        (prefix / folder).mkdir(parents=True, exist_ok=True)
    library = f"int factor(void) {{ return {factor}; }}"
    for source, options in (
        (library, ["-shared", "-o", "lib/libfactor.so"]),
        (SOLVER, ["-o", "bin/solver", "-Llib", "-lfactor", *flags]),
    ):
        compiler = ["gcc", "-x", "c", "-", *options]
        subprocess.run(compiler, input=source, text=True, cwd=prefix, check=True)


def build_images(project):
    tree = project.root / "app/tree"
    compile_solver(tree / "opt/app", 2)
    for file in {*re.findall(r"/\S+", project.run("ldd", "/bin/sh")), "/bin/sh"}:
        (tree / file[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, tree / file[1:])
    project.write("app/Containerfile", CONTAINERFILE)
    project.write("app/solver.def", DEFINITION)
    podman = ["podman", "--root=store", "--storage-driver=vfs", "--runtime=runc"]
    podman += ["--cgroup-manager=cgroupfs", "--events-backend=none", f"--runroot={project.root}/r"]
    project.run(*podman, "build", "--tag=solver", "app")
    project.run(*podman, "save", "--format=oci-archive", "--output=app/solver.tar", "solver")
    apptainer = installed_tool(project, "apptainer") / "bin/apptainer"
    search_path = f"PATH={apptainer.parent}:/usr/bin:/bin"
    project.run("env", "-C", "app", search_path, apptainer, "build", "solver.sif", "solver.def")


def digest(file):
    return "sha256:" + hashlib.sha256(file.read_bytes()).hexdigest()


def test_a_sif_and_an_archive_run_as_they_are(project):
    need_programs("gcc", "podman", "runc", "ch-run")
    build_images(project)
    compile_solver(own := PROGRAMS / "as-is", 11, "-Wl,-rpath,$ORIGIN/../lib")
    programs = {
        "sif": {"image": "app/solver.sif", "as_is": True},
        "oci": {"image": "app/solver.tar", "as_is": True},
        "vendor": {"image": "app/solver.sif", "as_is": True, "prefix": str(own)},
    }
    before = {name: digest(project.root / each["image"]) for name, each in programs.items()}
    case = {"benchmark": "command", "command": "solver 7", "metrics": [RATE], "rounds": 1}
    project.site(programs=programs)
    project.study(
        {**case, "name": "sif", "program": "sif"},
        {**case, "name": "vendor", "program": "vendor"},
        {**case, "name": "oci", "program": "oci", "runtimes": ["podman-runc", "charliecloud"]},
        runtimes=["apptainer"],
    )
    project.snakemake("results/test/tables/overhead.tsv")

    rows = [row for row in project.table() if row["metric"] == "rate"]
    whole = 2 * 3 * 5 * 7
    assert {(r["case"], r["runtime"], float(r["native"]), float(r["value"])) for r in rows} == {
        ("sif", "apptainer", whole, whole),
        ("oci", "podman-runc", whole, whole),
        ("oci", "charliecloud", whole, whole),
        ("vendor", "apptainer", 11 * 5 * 7, whole),
    }
    for record in project.records():
        name = record["case"]
        assert ("different-binaries" in record["flags"]) == (name == "vendor")
        assert record["software"]["source_digest"] == before[name]
        assert digest(project.root / programs[name]["image"]) == before[name]
        if name != "oci":
            # What Apptainer was started on is the user's file, byte for byte.
            command = next(r["command"] for r in record["runs"] if r["side"] == "runtime")
            staged = next(Path(word).name for word in command if "/images/sif-" in word)
            assert digest(project.stage / "images" / staged) == before[name]
