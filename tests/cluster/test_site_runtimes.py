"""podman-hpc with ranks on two nodes, and Slurm's own `--container` as a custom runtime."""

import os

import pytest

from support import custom_runtimes, direct, podman_hpc
from support.own_mpi import FABRIC
from support.project import BIN, need_programs

pytestmark = pytest.mark.slow

ON_TWO_NODES = {"nodes": 2, "rounds": 1}
PMI2 = {"benchmark": "osu", "max_size": "1k", "iterations": 10, **ON_TWO_NODES}
PMIX = {"benchmark": "hpcc", "order": 300, "block": 50, **ON_TWO_NODES}
STARTUP = {"benchmark": "startup", "rounds": 1}


def measured(project, *cases):
    output = direct.measure_in_job(project, nodes=2)
    records = project.records()
    assert len(records) == len(cases), output
    for record in (record for record in records if "mpi" in record):
        assert sorted(rank["host"] for rank in record["witness"]["runtime"]) == ["n1", "n2"]
        assert record["mpi"]["runtime"]["size"] == 2
    return records


def test_podman_hpc_runs_squashed_images_with_both_kinds_of_pmi(on_cluster):
    need_programs("podman", "fuse-overlayfs", "squashfuse", "inotifywait")
    project = on_cluster("tare-test")
    podman_hpc.provide(project, f"{BIN}:{os.environ['PATH']}")
    project.site(mpi={"variables": FABRIC})
    project.study(PMI2, PMIX, runtimes=["podman-hpc"])

    for record in measured(project, PMI2, PMIX):
        assert record["software"]["runtime_version"].startswith(f"{podman_hpc.VERSION}, podman ")
        assert "untested" not in record["flags"]
        assert record["witness"]["runtime"][0]["status.Seccomp"] == "0"
    assert len(list(project.root.glob("squashed/overlay/l/*.squash"))) == 2


def test_slurms_own_container_as_the_manual_describes_it(on_cluster, cluster):
    """With ranks only in tests/trixie: Slurm 22.05 tells a container nothing of its task."""
    need_programs("runc")
    project = on_cluster("tare-test")
    custom_runtimes.provide_slurm_container(project, cluster, "runc")
    project.study(STARTUP, runtimes=["slurm-container"])

    [record] = measured(project, STARTUP)
    native, contained = (record["witness"][side][0] for side in ("native", "runtime"))
    assert native["namespace.mnt"] != contained["namespace.mnt"]
