"""What the executor makes of Slurm's answers. tests/cluster has the real queue."""

from types import SimpleNamespace

import pytest

from tare.base.subprocesses import run
from tare.run.slurm import queue, submissions
from tare.run.slurm.queue import QueuedJob
from tare.run.slurm.resources import JobAtSite
from tare.run.slurm.sbatch import Outage, SubmitLimit, refused
from tare.run.slurm.submissions import Submissions, Work
from tare.study.site import Site


class Slurm:
    def __init__(self, monkeypatch, seconds):
        self.now, self.looks, self.news, self.ends, self.cancelled = 0, [], [], [], []
        self.state, self.submitted = ("PENDING", "Priority"), 0
        monkeypatch.setattr(submissions, "time", SimpleNamespace(monotonic=lambda: self.now))
        monkeypatch.setattr(queue, "own_jobs", self.look)
        monkeypatch.setattr(queue, "cancel", lambda site, jobs: self.cancelled.extend(jobs))
        self.submissions = Submissions(Site(), self.news.append, 5, 40)
        self.submissions.add(Work("job", [], seconds), self.submit, self.ends.append)

    def submit(self, work, name):
        self.submitted += 1
        return "7"

    def look(self, site):
        self.looks.append(self.now)
        return [QueuedJob("7", *self.state, "job-0")]

    def wait(self, seconds):
        for self.now in range(self.now, self.now + seconds):  # noqa: B020
            self.submissions.advance()


@pytest.mark.parametrize(("seconds", "first"), [(3600, [40, 90, 150]), (10, [5, 12, 20])])
def test_slurm_is_asked_ever_less_often_and_a_long_wait_gets_its_reason(
    monkeypatch, seconds, first
):
    (slurm := Slurm(monkeypatch, seconds)).wait(7200)
    assert slurm.looks[:3] == first
    assert slurm.news == ["job 7 is still waiting; Slurm's reason is Priority"]


@pytest.mark.parametrize("reason", ["QOSMinGRES", "PartitionConfig", "QOSNotAllowed"])
def test_a_wait_that_never_clears_ends_with_its_reason(monkeypatch, reason):
    (slurm := Slurm(monkeypatch, 1)).state = ("PENDING", reason)
    slurm.wait(10)
    assert slurm.cancelled == ["7"]
    assert reason in slurm.ends[0].cause


@pytest.mark.parametrize(("state", "submitted"), [("PREEMPTED", 20), ("FAILED", 1)])
def test_any_rules_job_is_sent_again_if_preempted_but_not_for_ever(monkeypatch, state, submitted):
    (slurm := Slurm(monkeypatch, 1)).state = (state, "None")
    slurm.wait(200)
    assert slurm.submitted == submitted
    assert state in slurm.ends[0].cause


def test_refusals_that_pass_are_told_from_the_others():
    assert isinstance(refused("error: Slurm backup controller in standby mode"), Outage)
    assert isinstance(refused("error: AssocMaxSubmitJobLimit"), SubmitLimit)
    assert "`account`" in refused("Invalid account or account/partition combination").remedy


def test_no_command_of_ours_sees_the_users_queue_filters(monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "other")
    assert "SQUEUE_" not in run(["env"])


def test_the_sites_rules_hold_for_every_job():
    site = Site(account="a", request_memory=False, sbatch_flags=["--comment=a b", "--qos=q"])
    given = {"mem_mb": 1000, "qos": "mine", "gres": "gpu:1,nvme:9", "slurm_extra": "--hint=x"}
    job = JobAtSite(SimpleNamespace(resources=given), site, "name", None)
    assert job.resources == {"slurm_account": "a"}
    assert job.flags.endswith("--gres=gpu:1,nvme:9 '--comment=a b' --qos=q --hint=x")
