"""The smoke study of Debian 13's stack. run.sh names this file, which `make test` passes over."""

import pytest

from support import custom_runtimes, direct
from support.cluster import NODES, Cluster, ClusterProject

RUNTIMES = ["apptainer", "charliecloud", "podman-crun"]
TWO_NODES = {"nodes": 2, "rounds": 1}


@pytest.fixture
def cluster(open_folder):
    cluster = Cluster(open_folder / "cluster")
    cluster.control("up")
    cluster.give_each_node_a_cpu()
    yield cluster
    cluster.control("down")


def test_an_ordinary_user_measures_mpi_on_two_nodes(cluster, new_project):
    project = new_project("tare-test", cluster.login("tare-test"), ClusterProject)
    project.study(
        {"benchmark": "osu", **TWO_NODES},
        {"benchmark": "lammps", "runtimes": ["charliecloud"], **TWO_NODES},
        runtimes=RUNTIMES,
    )
    project.measure("--config", "scale=smoke")

    records = project.records()
    assert len(records) == len(RUNTIMES) + 1
    for record in records:
        assert record["allocation"]["hosts"] == list(NODES)
        assert record["mpi"]["runtime"]["size"] == 2
    assert list(project.root.glob("results/*/figures/heatmap.pdf"))
    print(cluster.run("sinfo", "--version"))
    print(*sorted({record["software"]["runtime_version"] for record in records}), sep="\n")


def test_ranks_in_slurms_own_containers(cluster, new_project):
    """On one node: between two, this Slurm's PMIx plug-in loses its way under `--container`."""
    cluster.give_each_node_a_cpu(own=False)
    project = new_project("tare-test", cluster.login("tare-test"), ClusterProject)
    custom_runtimes.provide_slurm_container(project, cluster, "crun")
    hpcc = {"benchmark": "hpcc", "order": 300, "block": 50, "ranks_per_node": 2, "rounds": 1}
    project.study(hpcc, runtimes=["slurm-container"])
    output = direct.measure_in_job(project, nodes=1)
    assert [record["mpi"]["runtime"]["size"] for record in project.records()] == [2], output
