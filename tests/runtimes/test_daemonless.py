"""Singularity's two modes and Podman's defaults really run."""

import pytest

from support import direct
from support.project import need_programs

pytestmark = pytest.mark.slow

RUNTIMES = ["singularity", "singularity-oci", "podman-default"]


@pytest.fixture(scope="module")
def project(new_project, private_network):
    need_programs("podman", "crun", "slirp4netns")
    project = new_project("tare-test", private_network("tare-test"))
    project.study({"benchmark": "startup", "rounds": 1}, runtimes=RUNTIMES)
    assert not direct.measure(project)
    return project


def record_of(project, runtime):
    (record,) = [r for r in project.records() if r["spec"]["runtime"]["name"] == runtime]
    return record


def test_the_record_says_which_program_stood_for_singularity(project):
    version = record_of(project, "singularity")["software"]["runtime_version"]
    assert version.startswith(("apptainer ", "singularity"))


@pytest.mark.parametrize("runtime", ["singularity", "singularity-oci"])
def test_only_the_oci_mode_converts_and_does_so_at_each_start(project, runtime):
    runs = [run for run in record_of(project, runtime)["runs"] if run["side"] == "runtime"]
    converted = ["Creating SIF file" in run["stderr"] for run in runs]
    assert converted == [runtime == "singularity-oci"] * 3


def test_rootless_podman_default_has_a_network_and_ipc_of_its_own(project):
    witness = record_of(project, "podman-default")["witness"]
    for namespace in ("namespace.net", "namespace.ipc"):
        assert witness["runtime"][0][namespace] != witness["native"][0][namespace]


def test_doctor_runs_podman_default_as_root_and_compares_the_engines(new_project, private_network):
    project = new_project("root", private_network("root"))
    report = project.tare("doctor", "podman-default", "apptainer", "charliecloud", "control")
    rows = [" ".join(line.split()) for line in report.splitlines()]

    assert "Feature podman apptainer ch-run" in rows
    assert "Ran Tare's OCI image yes yes yes" in rows
    assert "Runs without root ? ? ?" in rows
    assert "Compressed images (SquashFS) no yes yes" in rows
    for start in ("Images from definition files no yes", "Images from Containerfiles yes no"):
        assert any(row.startswith(start) for row in rows)
