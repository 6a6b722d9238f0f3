"""Faults in the middle of a batch end in bounded time, lose no record and leave no rank."""

import os
import signal

import pytest

from support.cluster import PROFILE
from support.hanging import TABLE, HangingStudy
from support.project import wait_until


@pytest.fixture
def study(on_cluster, cluster):
    return lambda **keys: HangingStudy(on_cluster(), cluster, **keys)


def test_scancel_a_time_limit_and_a_node_going_down(study, cluster):
    study = study()
    job = study.start()
    status = study.project.tare("status")
    assert f"running as job {job}" in status and f"queued as job {job}" in status
    cluster.run("scancel", job)
    study.assert_failed_cleanly("Slurm stopped the job: it was cancelled", done=1)

    job = study.start()
    # Slurm looks at time limits every half minute.
    cluster.run("scontrol", "update", f"JobId={job}", "EndTime=now+1seconds")
    study.assert_failed_cleanly("Slurm stopped the job: its time ran out", done=2)
    assert "JobState=TIMEOUT" in cluster.run("scontrol", "show", "job", job)

    job = study.start()
    cluster.control("stop-node", "n2")
    try:
        wait_until(lambda: "block 1 failed" in study.log, "the failure to be shown")
        study.disarm()
    finally:
        cluster.control("start-node", "n2")
    assert study.snakemake.wait(240) == 1
    assert study.first_record in study.project.records()
    cluster.await_nodes()
    study.finish()
    assert not list(cluster.stage("n2").glob("tare-scratch-*"))


def test_a_batch_cancelled_in_the_queue_does_not_hold_back_the_rest(study, cluster):
    study = study(blocks=3, runtime="namespaces")
    study.start()
    wait_until(lambda: len(cluster.jobs("PENDING")) == 2, "the other batches")
    cluster.run("scancel", min(cluster.jobs("PENDING"), key=int))
    study.release()
    assert study.snakemake.wait(240) == 1
    assert "it was cancelled" in study.log.partition("Tare: study")[2]
    assert sorted(each["spec"]["block"] for each in study.project.records()) == [1, 1, 1, 3, 3, 3]


def test_one_hanging_rank(study):
    study = study(timeout="8s")
    study.start()
    study.assert_failed_cleanly("timed out after 8 s", done=2)
    study.write()
    study.finish()


def test_a_second_snakemake_submits_a_duplicate(study, cluster):
    study = study(runtime="namespaces")
    first_job = study.start()
    os.killpg(study.snakemake.pid, signal.SIGKILL)
    study.snakemake.wait()

    # The second call sees two blocks missing, and queues behind the job that then publishes them.
    second = study.project.start_snakemake(*PROFILE, TABLE)
    wait_until(lambda: cluster.jobs("PENDING"), "the second call's job")
    study.release()
    assert second.wait(240) == 0, study.log

    assert [each["allocation"]["slurm_job"] for each in study.project.records()] == [first_job] * 3
    assert "Measure one block each of 2 cases" in study.log


def test_ctrl_c_cancels_the_jobs(study, cluster):
    study = study(blocks=2, runtime="namespaces")
    study.start()
    os.killpg(study.snakemake.pid, signal.SIGINT)
    assert study.snakemake.wait(60) != 0
    wait_until(lambda: "Finished blocks are kept" in study.log, "Snakemake's last words", 60)
    cluster.await_idle()
    assert "Traceback" not in study.log
    assert study.project.records() == [study.first_record]
    assert not study.project.evidence() and not study.hanging_ranks()
