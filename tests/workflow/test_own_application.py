"""The user's own command, supplied programs and own images."""

import json
import shutil
import socket
import subprocess

import pytest

from support.project import PROGRAMS, need_programs, wait_until
from support.tools import installed_tool

pytestmark = pytest.mark.slow

TABLE = "results/test/tables/overhead.tsv"
SOLVER = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    int mesh = 0;
    FILE *input = fopen("mesh.txt", "r");
    if (!input || fscanf(input, "%d", &mesh) != 1) return 3;
    printf("rate 1 cells/s\nrate %d cells/s from %s\n", mesh * atoi(argv[1]), getenv("WHO"));
}
"""
RATE = {"name": "rate", "pattern": r"rate (\S+) cells/s", "unit": "cells/s", "better": "higher"}
CASE = {
    "benchmark": "command",
    "name": "solve",
    "program": "solver",
    "command": "solver {value} '$(not a shell)'",
    "value": 2,
    "input": "mesh.txt",
    "metrics": [RATE],
    "rounds": 1,
}


@pytest.fixture(scope="module")
def prefix():
    need_programs("gcc")
    folder = PROGRAMS / "solver"
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    compiler = ["gcc", "-x", "c", "-", "-o", folder / "bin/solver"]
    subprocess.run(compiler, input=SOLVER, text=True, check=True)
    return folder


@pytest.fixture
def project(project):
    project.write("mesh.txt", "21\n")
    return project


def rates(project):
    return {(r["case"], r["runtime"]): r for r in project.table() if r["metric"] == "rate"}


def test_a_prefix_and_a_module_give_both_sides_the_same_bytes(project, prefix):
    project.write(
        "modules/solver/1.0", f"#%Module\nprepend-path PATH {prefix}/bin\nsetenv WHO mod\n"
    )
    project.environment["MODULEPATH"] = str(project.root / "modules")
    programs = {
        "solver": {"prefix": str(prefix), "version": "1.0"},
        "mod": {"module": "solver/1.0"},
    }
    by_module = {**CASE, "name": "module", "program": "mod", "runtimes": ["namespaces"]}
    project.study({**CASE, "value": [2, 3]}, by_module, runtimes=["charliecloud"])
    project.site(programs=programs)
    project.snakemake(TABLE)

    values = {case: (row["native"], row["value"]) for (case, _), row in rates(project).items()}
    assert {case: tuple(map(float, pair)) for case, pair in values.items()} == {
        "solve value=2": (42, 42),
        "solve value=3": (63, 63),
        "module": (42, 42),
    }
    for record in project.records():
        assert "different-binaries" not in record["flags"]
        assert record["runs"][-1]["command"][-1] == "$(not a shell)"
        assert ("from mod" in record["runs"][-1]["stdout"]) == (record["case"] == "module")

    # A pattern only says how to read the output, so changing it measures nothing again.
    project.study(
        {**CASE, "metrics": [{**RATE, "pattern": r"rate (\d) cells"}]}, runtimes=["charliecloud"]
    )
    measured = project.record_files()
    project.snakemake(TABLE)
    assert project.record_files() == measured
    assert float(rates(project)["solve", "charliecloud"]["value"]) == 1

    project.write("mesh.txt", "22\n")
    assert "input mesh.txt hash was" in project.snakemake(TABLE)
    programs["solver"]["version"] = "1.1"
    project.site(programs=programs)
    assert project.planned_jobs() == 1


def test_a_conda_package_is_a_payload(project):
    case = {"benchmark": "command", "program": "zip", "command": "gzip mesh.txt", "rounds": 1}
    project.study({**case, "input": "mesh.txt"}, runtimes=["namespaces"])
    project.site(programs={"zip": {"conda": "gzip"}})
    project.snakemake(TABLE)
    (record,) = project.records()
    assert record["witness"]["runtime"][0]["program"] == "bin/gzip"
    assert not record["flags"]


@pytest.fixture
def registry(tmp_path):
    need_programs("docker-registry")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = "{}:{}".format(*free.getsockname())
    settings = {
        "storage": {"filesystem": {"rootdirectory": str(tmp_path)}},
        "http": {"addr": address},
    }
    (tmp_path / "config.yml").write_text(json.dumps({"version": "0.1", **settings}))
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen(
            ["docker-registry", "serve", tmp_path / "config.yml"], stderr=log, stdout=log
        )
    wait_until(lambda: "listening on" in (tmp_path / "log").read_text(), "the registry", 30)
    yield address
    server.terminate()
    server.wait()


def test_every_kind_of_own_image_runs_against_a_native_prefix(project, prefix, registry):
    need_programs("podman", "runc")
    (project.root / "app").mkdir()
    static = ["gcc", "-static", "-x", "c", "-", "-o", project.root / "app/solver"]
    subprocess.run(static, input=SOLVER, text=True, check=True)
    project.write("app/Containerfile", "FROM scratch\nCOPY solver /opt/\nENV PATH=/opt WHO=image\n")
    project.write(
        "app/solver.def",
        "Bootstrap: scratch\n%files\n  solver /opt/solver\n"
        "%environment\n  export PATH=/opt WHO=image\n",
    )

    # A .sif and an OCI archive are in test_as_is.py.
    (project.root / "root/opt").mkdir(parents=True)
    shutil.copy(project.root / "app/solver", project.root / "root/opt")
    (project.root / "root/usr").mkdir()
    (project.root / "root/usr/bin").symlink_to("../opt")
    project.run("tar", "-cf", "layer.tar", "-C", "root", "opt", "usr")
    skopeo = [installed_tool(project, "skopeo") / "bin/skopeo", "--insecure-policy", "copy"]
    project.run(*skopeo, "tarball:layer.tar", "docker-archive:app/docker.tar:solver:1")
    reference = f"docker://{registry}/solver:1"
    push = ["--dest-tls-verify=false", "--digestfile=pushed", "tarball:layer.tar"]
    project.run(*skopeo, *push, reference)
    programs = {
        "containerfile": {"image": "app/Containerfile"},
        "definition": {"image": "app/solver.def"},
        "docker": {"image": "app/docker.tar"},
        "pulled": {"image": reference, "as_is": True},
    }
    project.site(programs={k: {"prefix": str(prefix), **v} for k, v in programs.items()})
    project.study({**CASE, "program": list(programs)}, runtimes=["namespaces"])
    project.snakemake(TABLE)

    records = {record["spec"]["program"]["name"]: record for record in project.records()}
    assert records.keys() == programs.keys()
    assert records["pulled"]["software"]["source_digest"] == (project.root / "pushed").read_text()
    for name, record in records.items():
        assert "different-binaries" in record["flags"]
        assert record["witness"]["runtime"][0]["program"] == "/opt/solver"
        contained = next(run for run in reversed(record["runs"]) if run["side"] == "runtime")
        assert ("from image" in contained["stdout"]) == (name in ("containerfile", "definition"))
