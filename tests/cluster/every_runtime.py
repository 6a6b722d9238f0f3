"""What docs/support.md says of MPI, for the runtimes that `make test` spares itself.

pytest tests/cluster/every_runtime.py
"""

import os

from support import custom_runtimes, direct, podman_hpc
from support.own_mpi import FABRIC
from support.project import BIN

OSU = {"benchmark": "osu", "max_size": "1k", "iterations": 10, "rounds": 1}
RUNTIMES = [
    *("apptainer-unsquash", "apptainer-sandbox", "singularity", "singularity-sandbox"),
    *("podman-crun", "charliecloud-squashfs", "namespaces", "bwrap"),
]


def test_mpi_on_two_nodes(on_cluster):
    project = on_cluster("tare-test")
    project.site(custom_runtimes=custom_runtimes.documented(), mpi={"variables": FABRIC})
    project.study({**OSU, "nodes": 2}, runtimes=RUNTIMES)
    output = direct.measure_in_job(project, nodes=2)
    assert [r["mpi"]["runtime"]["size"] for r in project.records()] == [2] * len(RUNTIMES), output


def test_podman_hpc_with_two_ranks_on_a_node_and_in_its_layer(on_cluster, cluster):
    project = on_cluster("tare-test")
    cluster.give_each_node_a_cpu(own=False)
    podman_hpc.provide(project, f"{BIN}:{os.environ['PATH']}")
    project.site(mpi={"variables": FABRIC})
    in_layer = {"benchmark": "osrates", "storage": "layer", "rounds": 1}
    project.study({**OSU, "ranks_per_node": 2}, in_layer, runtimes=["podman-hpc"])
    project.write("config/config.yaml", {"study": "test", "scale": "smoke"})
    output = direct.measure_in_job(project, nodes=1)
    assert len(project.records()) == 2, output
