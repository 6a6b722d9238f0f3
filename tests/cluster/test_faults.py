"""A cluster's faults each end in bounded time, lose no record and leave no rank running."""

import os
import signal

import pytest

from support.cluster import PROFILE
from support.project import wait_until

TABLE = "results/test/tables/overhead.tsv"
NAP = "sleep 271.828"


class Study:
    """A block whose second rank hangs in its container until mended."""

    def __init__(self, project, cluster, **keys):
        self.project, self.cluster, self.switch = project, cluster, project.write("switch/hang", "")
        script = f"[[ $TARE_RANK$PWD != 1/scratch || ! -e {self.switch} ]] || {NAP} || :"
        two_nodes = {"benchmark": "command", "nodes": 2, "pmi": "none", "rounds": 1}
        self.case = {**two_nodes, "name": "naps", "command": ["bash", "-c", script]}
        project.study({**self.case, **keys}, runtimes=["podman-runc"])
        folder = self.switch.parent
        project.site(runtime_flags={"podman-runc": [f"--volume={folder}:{folder}"]})
        project.build()

    def hanging_ranks(self):
        return self.cluster.processes(f"^{NAP}")

    def start(self):
        self.snakemake = self.project.start_snakemake(*PROFILE, TABLE)
        wait_until(self.hanging_ranks, "the hanging rank")
        (job,) = self.cluster.jobs("RUNNING")
        return job

    def release(self):
        self.switch.unlink()
        for rank in self.hanging_ranks():
            rank.terminate()

    def assert_failed_cleanly(self, cause, nodes=("n1", "n2")):
        assert self.snakemake.wait(240) != 0
        log = (self.project.root / "background.log").read_text()
        assert cause in log.partition("Tare: study")[2], log
        assert self.project.table()[0]["n_failed"] == "1"
        wait_until(lambda: not self.hanging_ranks(), "the rank to end", 30)
        for node in nodes:
            wait_until(
                lambda n=node: not list(self.cluster.stage(n).glob("tare-scratch-*")), node, 30
            )

    def finish(self):
        self.switch.unlink(missing_ok=True)
        self.project.snakemake(*PROFILE, TABLE)
        assert len(self.project.records()) == 1
        assert not self.hanging_ranks()


@pytest.fixture
def study(on_cluster, cluster):
    return lambda **keys: Study(on_cluster(), cluster, **keys)


def test_scancel_a_time_limit_and_a_node_going_down(study, cluster):
    study = study()
    job = study.start()
    assert f"running as job {job}" in study.project.tare("status")
    cluster.run("scancel", job)
    study.assert_failed_cleanly("Slurm stopped the job")

    job = study.start()
    # Slurm looks at time limits every half minute.
    cluster.run("scontrol", "update", f"JobId={job}", "EndTime=now+1seconds")
    study.assert_failed_cleanly("Slurm stopped the job")
    assert "JobState=TIMEOUT" in cluster.run("scontrol", "show", "job", job)

    study.start()
    cluster.control("stop-node", "n2")
    try:
        study.assert_failed_cleanly("1 failed", nodes=["n1"])
    finally:
        cluster.control("start-node", "n2")
    wait_until(lambda: cluster.run("sinfo", "-h", "-o", "%T") == "idle", "the node's return", 90)
    study.finish()
    assert not list(cluster.stage("n2").glob("tare-scratch-*"))


def test_a_first_block_cancelled_in_the_queue_does_not_hold_back_the_rest(study, cluster):
    study = study(blocks=3)
    study.start()
    (queued,) = wait_until(lambda: cluster.jobs("PENDING"), "the second block's job")
    cluster.run("scancel", queued)
    study.release()
    study.assert_failed_cleanly("the job did not get to measure")
    assert sorted(record["spec"]["block"] for record in study.project.records())[1:] == [3]


def test_one_hanging_rank(study):
    study = study(timeout="8s")
    study.start()
    study.assert_failed_cleanly("timed out after 8 s")
    study.project.study(study.case, runtimes=["podman-runc"])
    study.finish()


def test_a_second_snakemake_submits_a_duplicate(study, cluster):
    study = study()
    first_job = study.start()
    os.killpg(study.snakemake.pid, signal.SIGKILL)
    study.snakemake.wait()

    # The second call sees no record and queues behind the first job, which then publishes one.
    second = study.project.start_snakemake(*PROFILE, TABLE)
    wait_until(lambda: cluster.jobs("PENDING"), "the second call's job")
    study.release()
    assert second.wait(240) == 0, (study.project.root / "background.log").read_text()

    (record,) = study.project.records()
    assert record["allocation"]["slurm_job"] == first_job
    assert "rule measure:" in (study.project.root / "background.log").read_text()
