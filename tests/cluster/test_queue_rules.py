"""Strict queues: each ends with all blocks measured once, and none failed."""

import time

from support.cluster import PROFILE
from support.hanging import TABLE, HangingStudy
from support.project import wait_until

STARTUP = {"benchmark": "startup", "rounds": 1}


def test_a_submit_limit_preemption_a_forgotten_job_and_an_outage(on_cluster, cluster):
    project = on_cluster("tare-test")
    study = HangingStudy(project, cluster, "namespaces", {"account": "physics"}, blocks=3)
    cluster.run("sacctmgr", "-i", "add", "account", "physics,closed")
    cluster.run("sacctmgr", "-i", "add", "user", "tare-test", "account=closed,physics")
    limits = ("DefaultAccount=closed", "MaxSubmitJobs=2")
    for limit in limits:
        cluster.run("sacctmgr", "-i", "modify", "user", "tare-test", "set", limit)
    strict = "MaxTime=10 AllowAccounts=physics State=UP\nAccountingStorageEnforce=limits\n"
    strict += "EnforcePartLimits=ALL"

    def change(text):
        return text.replace("MaxTime=INFINITE State=UP", strict).replace("Age=600", "Age=2")

    with cluster.reconfigured(change):
        project.write("none.yaml", "")
        refused = project.snakemake(*PROFILE, "--config", "site_file=none.yaml", status=2)
        assert "set `account` in config/site.yaml" in refused
        rules = project.tare("doctor", "slurm")
        assert "A job may last 10 min" in rules and "room for 2 more jobs" in rules

        job = study.start()
        wait_until(lambda: "AssocMaxSubmitJobLimit" in study.log, "the submit limit")
        study.disarm()
        cluster.run("srun", "--partition=urgent", "--nodes=2", "--exclusive", "true")
        assert job not in cluster.jobs("RUNNING")

        wait_until(lambda: len(project.records()) > 3, "more records")
        cluster.control("stop-controller")
        wait_until(lambda: "Unable to contact slurm controller" in study.log, "the outage")
        cluster.control("start-controller")
        assert study.snakemake.wait(300) == 0, study.log
    assert len(project.records()) == 9
    assert study.first_record in project.records()
    assert not project.evidence()


def test_no_accounting_forgotten_jobs_and_one_job_at_a_time(on_cluster, cluster):
    project = on_cluster()
    project.study(STARTUP, blocks=3)
    project.site(account="physics", max_queued=1, request_memory=False)
    project.build()

    def change(text):
        return text.replace("storage/slurmdbd", "storage/none").replace("Age=600", "Age=2")

    with cluster.reconfigured(change):
        assert "sacct" not in project.tare("doctor", "slurm")
        snakemake, most = project.start_snakemake(*PROFILE, TABLE), 0
        while snakemake.poll() is None:
            most = max(most, len(cluster.jobs("PENDING,RUNNING")))
            time.sleep(0.2)
    assert (snakemake.returncode, most) == (0, 1)
    assert len(project.records()) == 3
