"""Turns inside a Slurm job, where srun's ranks are no children of the driver."""

import pytest

from support import direct

pytestmark = pytest.mark.slow


def test_ranks_that_srun_starts_take_turns_without_root(on_cluster, cluster):
    project = on_cluster("tare-test")
    cluster.give_each_node_a_cpu(own=False)
    work = ["bash", "-c", "for ((i = 0; i < 50000; i++)); do :; done"]
    case = {"benchmark": "command", "command": work, "rounds": 1, "pairing": "turns"}
    project.study(case, {**case, "ranks_per_node": 2, "pmi": "none"}, runtimes=["charliecloud"])
    print(direct.measure_in_job(project, nodes=1))
    # Whether the timed pairs take turns too depends on what the trial measured.
    trials = [[r for r in record["runs"] if r["role"] == "trial"] for record in project.records()]
    assert [[(run["exit_code"], "turn_ns" in run) for run in pair] for pair in trials] == [
        [(0, True)] * 2
    ] * 2
