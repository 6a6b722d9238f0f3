"""A node as most clusters have one: cgroup v2 under systemd, a home on NFS, and Lmod.

run.sh runs this file as a program to build the images, and then as tests inside the guest.
"""

import tempfile
from pathlib import Path

import pytest

from support import direct
from support.project import BIN, Project
from tare import machine
from tare.base.subprocesses import remove_tree, run

USER = "tare-test"
RUNTIMES = ["apptainer", "charliecloud", "podman-crun", "podman-runc"]
PREFIX = Path("/opt/answer")
# Emulation makes everything slow.
ONE_ROUND = {"rounds": 1, "timeout": "10m"}
STARTUP = {"benchmark": "startup", **ONE_ROUND}
FROM_MODULE = {
    "benchmark": "command",
    "name": "answer",
    "program": "answer",
    "command": "answer",
    "metrics": [{"name": "answer", "pattern": r"answer: (\d+)"}],
    **ONE_ROUND,
}
MODULE = f"""
prepend_path("PATH", "{PREFIX}/bin")
prepend_path("LD_LIBRARY_PATH", "{PREFIX}/lib")
setenv("ANSWER_PART", "2")
"""
PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
int part(void);
int main(void) { printf("answer: %d\n", part() + atoi(getenv("ANSWER_PART"))); }
"""


def install_module():
    """Its program needs the module's library path and its variable."""
    modules = Path("/etc/lmod/modules/answer")
    for folder in (PREFIX / "bin", PREFIX / "lib", modules):
        folder.mkdir(parents=True, exist_ok=True)
    library = ["-shared", "-fPIC", "-o", PREFIX / "lib/libpart.so"]
    run(["gcc", "-xc", "-", *library], stdin="int part(void) { return 40; }")
    linked = [f"-L{PREFIX}/lib", "-lpart", "-o", PREFIX / "bin/answer"]
    run(["gcc", "-xc", "-", *linked], stdin=PROGRAM)
    (modules / "1.0.lua").write_text(MODULE)


def new_project(user, wrapper=None):
    root = Path(tempfile.mkdtemp(dir="/home" if user == "root" else f"/home/{user}"))
    project = Project(root, user, wrapper)
    project.site(programs={"answer": {"module": "answer/1.0"}})
    if user == "root":
        project.study(STARTUP, runtimes=["podman-crun"])
    else:
        project.study(STARTUP, FROM_MODULE, runtimes=RUNTIMES)
    return project


def build_images():
    install_module()
    for user in (USER, "root"):
        project = new_project(user)
        project.snakemake("images")
        direct.build(project)
        remove_tree(project.root)


@pytest.fixture
def project():
    become = ["setpriv", "--reuid", USER, "--regid", USER, "--init-groups"]
    project = new_project(USER, [*become, "env", f"HOME=/home/{USER}", f"USER={USER}"])
    assert machine.filesystem_type(project.root) == "nfs4"
    assert machine.filesystem_type(Path("/sys/fs/cgroup")) == "cgroup2"
    return project


def give_subuid_range(text):
    for file in ("/etc/subuid", "/etc/subgid"):
        Path(file).write_text(text)


def check_records(project, output):
    records = project.records()
    assert len(records) == 2 * len(RUNTIMES), output
    for record in records:
        native, contained = (record["witness"][side][0] for side in ("native", "runtime"))
        assert native["cgroup"] == contained["cgroup"] == "0::/slurmstepd.scope/job_1/step_0"
        assert "outside-job-cgroup" not in record["flags"]
        if record["case"] == "answer":
            assert {run["stdout"] for run in record["runs"][-2:]} == {"answer: 42\n"}
    print(*sorted({record["software"]["runtime_version"] for record in records}), sep="\n")


def test_a_user_without_a_subuid_range(project):
    give_subuid_range("")
    check_records(project, direct.measure(project))


def test_a_user_with_one_who_has_the_module_loaded_and_calls_snakemake(project):
    give_subuid_range(f"{USER}:100000:65536\n")
    loaded = ["bash", "-lc", 'module load answer && PATH=$0:$PATH exec "$@"', BIN]
    output = project.run(*loaded, "snakemake", "results/test/tables/overhead.tsv", timeout=3600)
    check_records(project, output)
    assert {row["runtime"] for row in project.table()} == set(RUNTIMES)


def test_roots_podman_is_seen_to_leave_the_job():
    project = new_project("root", wrapper=[])
    output = direct._call(project, "measure", "scheduler=slurm")
    assert ["outside-job-cgroup" in record["flags"] for record in project.records()] == [True], (
        output
    )


if __name__ == "__main__":
    build_images()
