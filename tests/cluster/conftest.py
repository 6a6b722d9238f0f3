import os

import pytest

from support.cluster import NODES, Cluster, ClusterProject
from support.project import need, need_programs, remove_staged_images


@pytest.fixture(scope="package")
def cluster(open_folder):
    need(os.geteuid() == 0, "root, to start the test cluster")
    need_programs("slurmctld", "slurmdbd", "munged", "mariadbd", "ip")
    cluster = Cluster(open_folder / "cluster")
    cluster.control("up")
    yield cluster
    cluster.control("down")


@pytest.fixture
def on_cluster(cluster, new_project):
    """Makes a project whose commands run on the login node."""
    cluster.give_each_node_a_cpu()
    yield lambda user="root": new_project(user, cluster.login(user), ClusterProject)
    if left := cluster.jobs():
        cluster.run("scancel", *left)
        cluster.await_idle()
    for node in NODES:
        remove_staged_images(cluster.stage(node).parent)
