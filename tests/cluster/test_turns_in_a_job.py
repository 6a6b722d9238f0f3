"""Turns inside a Slurm job, where srun's ranks are no children of the driver."""

import pytest

from support import direct

pytestmark = pytest.mark.slow


def test_ranks_that_srun_starts_take_turns_without_root(on_cluster, cluster):
    project = on_cluster("tare-test")
    cluster.give_each_node_a_cpu(own=False)
    work = ["bash", "-c", "for ((i = 0; i < 200000; i++)); do :; done"]
    case = {"benchmark": "command", "command": work, "rounds": 1, "margin": "50%"}
    project.study(case, {**case, "ranks_per_node": 2, "pmi": "none"}, runtimes=["charliecloud"])
    print(direct.measure_in_job(project, nodes=1))
    assert [record["pairing"]["reason"] for record in project.records()] == ["", ""]
    for record in project.records():
        assert all("turn_ns" in run for run in record["runs"] if run["role"] == "timed")
