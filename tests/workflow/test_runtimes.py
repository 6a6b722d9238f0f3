"""Every runtime really runs, as root and rootless."""

import pytest

from support import direct
from support.project import BIN, REPOSITORY, need_programs

pytestmark = pytest.mark.slow

RUNTIMES = [
    "control",
    "apptainer",
    "apptainer-unsquash",
    "apptainer-sandbox",
    "podman-crun",
    "podman-runc",
    "charliecloud",
    "charliecloud-squashfs",
    "namespaces",
]


@pytest.fixture(scope="module", params=["root", "tare-test"])
def measured(request, new_project):
    need_programs("podman", "crun", "runc", "ch-run", "ch-convert", "mksquashfs")
    project = new_project(request.param)
    project.study({"benchmark": "startup", "rounds": 1}, runtimes=RUNTIMES)
    if request.param == "root":
        direct.measure(project)
    else:
        project.snakemake("results/test/tables/overhead.tsv")
    return project


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_record_shows_what_the_process_got(measured, runtime):
    (record,) = [r for r in measured.records() if r["spec"]["runtime"]["name"] == runtime]
    (native,), (other,) = record["witness"]["native"], record["witness"]["runtime"]
    privilege = "root" if measured.user == "root" else "rootless"

    assert record["allocation"]["nodes"][0]["privilege"] == privilege
    assert record["software"]["image_digest"].startswith("sha256:")
    assert other["sha256.lib/libc.so.6"] == native["sha256.lib/libc.so.6"]
    assert other["inode.scratch"] == native["inode.scratch"]
    assert other["status.Cpus_allowed_list"] == native["status.Cpus_allowed_list"]
    assert (other["namespace.mnt"] == native["namespace.mnt"]) == (runtime == "control")
    assert (other["status.Seccomp"] == "2") == runtime.startswith("podman")
    assert "different-limits" not in record["flags"]


def test_all_runtimes_ran_one_image(measured):
    assert len({record["software"]["image_digest"] for record in measured.records()}) == 1


def test_a_container_starts_later_than_native(measured):
    records = {record["spec"]["runtime"]["name"]: record for record in measured.records()}
    assert set(records) == set(RUNTIMES)
    took = {run["side"]: run["wall_ns"] for run in records["podman-crun"]["runs"]}
    assert took["runtime"] > took["native"] > 0
    if measured.user != "root":
        rows = {row["runtime"]: row for row in measured.table() if row["metric"] == "start"}
        assert set(rows) == set(RUNTIMES)
        assert float(rows["podman-crun"]["value"]) > float(rows["podman-crun"]["native"]) > 0


def test_doctor_gives_cause_and_remedy_where_fuse_is_denied(new_project):
    project = new_project("tare-test")
    project.environment["TARE_TEST_FUSE_MODE"] = "600"
    names = ["apptainer", "apptainer-unsquash", "charliecloud-squashfs"]
    report = project.tare("doctor", *names, status=1)
    verdicts = {line.split()[0]: line for line in report.splitlines()}

    assert "does not work  1." in verdicts["apptainer"]
    assert "does not work" in verdicts["charliecloud-squashfs"]
    assert " works " in verdicts["apptainer-unsquash"]
    assert report.count("Remedy: ask the admin to open /dev/fuse") == 2


def test_the_witness_fails_a_container_that_reads_the_hosts_files(project):
    project.study({"benchmark": "startup"}, runtimes=["apptainer-sandbox"])
    project.site(runtime_flags={"apptainer-sandbox": ["--bind", "/var/tmp"]})
    assert "the container reads the host's copy of bin/" in direct.measure(project)
    assert not project.records()


def test_the_witness_fails_a_runtime_that_is_no_container(project):
    skip_to_payload = 'until [[ $1 == */tare-enter ]]; do shift; done; exec "$@"'
    fake = project.write(
        "fake", f"#!/bin/bash\n[ $1 != --version ] || exec echo 1.0\n{skip_to_payload}"
    )
    fake.chmod(0o755)
    project.site(variants={"fake": {"runtime": "namespaces", "binary": str(fake)}})
    assert "did not run in a container" in project.tare("doctor", "fake", status=1)


@pytest.mark.parametrize("user", ["root", "tare-test"])
def test_writing_to_the_own_layer_is_a_labelled_case(new_project, user):
    project = new_project(user)
    runtimes = ["podman-runc", "apptainer-sandbox", "charliecloud"]
    case = {"benchmark": "fio", "name": "w", "size": "4M", "storage": "layer", "rounds": 1}
    project.study(case, runtimes=runtimes)
    direct.measure(project)

    assert len(project.records()) == len(runtimes)
    for record in project.records():
        assert record["case"] == "w storage=layer"
        assert "own-layer" in record["flags"]
        (native,), (other,) = record["witness"]["native"], record["witness"]["runtime"]
        assert other["inode.scratch"] != native["inode.scratch"]


@pytest.mark.parametrize("runtime", ["apptainer-sandbox", "charliecloud-squashfs"])
def test_a_rank_that_ends_early_takes_no_other_ranks_container_with_it(new_project, runtime):
    script = "[ $TARE_RANK = {value} ] || { sleep 0.2 && factor 91; }"
    case = {"benchmark": "command", "command": ["bash", "-c", script], "pmi": "none", "rounds": 1}
    project = new_project("tare-test")
    project.study({**case, "ranks_per_node": 2, "value": [0, 1]}, runtimes=[runtime])
    output = direct.measure(project)
    assert [r["runs"][-1]["stdout"] for r in project.records()] == ["91: 7 13\n"] * 2, output


def test_many_podman_ranks_start_at_once_on_one_storage(new_project):
    project = new_project("tare-test")
    project.tare("doctor", "podman-runc")
    output = project.run(BIN / "python", REPOSITORY / "tests/workflow/many_ranks.py")
    assert output.count("running at") == 16
