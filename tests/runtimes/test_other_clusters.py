"""What other clusters' Slurm, networks and error messages look like to a block."""

import os
from pathlib import Path

import pytest

from tare.benchmarks.contract import Workload
from tare.measure import host_mpi, witness
from tare.measure.launchers import choose_launcher, step_environment
from tare.runtimes.catalog import runtime_types
from tare.study.site import Site

FUSE_WARNING = "INFO:    squashfuse not found, will not be able to mount SIF\n"


def test_our_steps_get_the_sites_variables_but_not_the_shape_of_the_job(monkeypatch):
    kept = ["SLURM_CONF", "SLURM_NETWORK", "SLURM_TMPDIR", "SLURM_JOB_ID", "PMIX_MCA_psec"]
    dropped = ["SLURM_NTASKS_PER_NODE", "SLURM_TRES_PER_TASK", "SLURM_MEM_PER_CPU", "PMIX_RANK"]
    for name in kept + dropped:
        monkeypatch.setenv(name, "1")
    assert [name for name in kept + dropped if name in step_environment()] == kept


def test_pmix_gets_a_folder_that_containers_see_and_a_ring_unless_the_user_chose(monkeypatch):
    def variables():
        return choose_launcher(Site(uses_slurm=True), Workload({}), "pmix", ["n1"], "").variables

    monkeypatch.delenv("SLURM_PMIX_FENCE", raising=False)
    assert variables().items() >= {("SLURM_PMIX_TMPDIR", "/dev/shm"), ("SLURM_PMIX_FENCE", "ring")}
    monkeypatch.setenv("SLURM_PMIX_FENCE", "tree")
    assert variables()["SLURM_PMIX_FENCE"] == "tree"


@pytest.mark.parametrize(
    "job",
    [
        "4:cpuset:/slurm/uid_7/job_12",
        "0::/system.slice/slurmstepd.scope/job_12",
        "0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500",
    ],
)
def test_a_container_is_in_the_job_however_slurm_names_its_cgroup(job):
    native = {"cgroup": f"{job}/step_0/user/task_0"}
    assert not witness._left_the_job(native, {"cgroup": f"{job}/step_1/user/task_0"})
    assert witness._left_the_job(native, {"cgroup": f"{job}3/step_1"})
    assert witness._left_the_job(native, {"cgroup": "0::/libpod_parent/libpod-1"})


def test_the_hosts_mpi_brings_the_libraries_of_its_rpath_but_no_c_library(monkeypatch):
    folders = ("/opt/cray/libfabric.so.1", "/opt/cray/libm.so.6", "/lib64/libz.so.1")
    listing = "".join(f"\t{Path(file).name} => {file} (0x1)\n" for file in folders)
    monkeypatch.setattr(host_mpi, "run", lambda *argv, **options: listing)
    preloaded = host_mpi.preloaded_libraries("/opt/cray/libmpi.so", ["/opt/cray"])
    assert preloaded == ["/opt/cray/libmpi.so", "/opt/cray/libfabric.so.1"]


@pytest.mark.parametrize(
    ("name", "messages", "remedy"),
    [
        ("apptainer", f"{FUSE_WARNING}Segmentation fault", ""),
        ("apptainer", f"{FUSE_WARNING}FATAL:   could not open proc directory /proc/7", ""),
        ("apptainer", "FATAL:   fuse: failed to open /dev/fuse", "open /dev/fuse"),
        ("apptainer", "ERROR  : Failed to create user namespace", "user namespaces"),
        ("podman-crun", 'level=warning msg="no subuid ranges"\nSegmentation fault', ""),
        ("podman-crun", "Error: crun: unknown version specified", "newer crun"),
        ("charliecloud-squashfs", "solver: cannot read /dev/fuse", ""),
    ],
)
def test_a_remedy_needs_its_cause_among_the_runtimes_errors(monkeypatch, name, messages, remedy):
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    given = runtime_types()[name](Path("/S")).remedy(messages)
    assert remedy in given
    assert bool(given) == bool(remedy)
