"""Turns inside a Slurm job, where srun's ranks are no children of the driver."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from support import direct
from support.project import BIN, ENTER, wait_until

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


def test_a_try_under_salloc_leaves_nothing_stopped_when_its_job_is_cancelled(on_cluster, cluster):
    project = on_cluster()
    work = ["bash", "-c", "for ((i = 0; i < 200000; i++)); do :; done # in turns"]
    asked = ["try", "--runtime=charliecloud", "--set=pairing=turns", "--", *work]
    login, project.wrapper = project.wrapper, ["bash", ENTER, project.user]
    project.tare(*asked[:2], "--once", *asked[3:])
    project.wrapper = login

    def stopped():
        with suppress(psutil.Error):
            return any(p.status() == "stopped" for p in cluster.processes("^bash .* in turns"))

    with ThreadPoolExecutor() as pool:
        call = pool.submit(project.run, "salloc", "--exclusive", BIN / "tare", *asked, status=None)
        wait_until(lambda: stopped() or call.done(), "a side that waits for its turn")
        assert not call.done(), call.result()
        cluster.run("scancel", *cluster.jobs())
        call.result()
    cluster.await_idle()
    assert not cluster.processes("in turns|tare-watch")
