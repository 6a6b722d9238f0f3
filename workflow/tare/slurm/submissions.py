"""Sees jobs through a queue that refuses, preempts, forgets and goes silent now and then."""

import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tare.errors import TareError
from tare.slurm import queue
from tare.slurm.sbatch import OUTAGE, SUBMIT_LIMIT, says, sbatch
from tare.study.site import Site

REFUSED = "REFUSED"


class Work(Protocol):
    """What one Snakemake job has to do. It may take no Slurm job, one, or several in turn."""

    name: str
    # Lower ones are submitted first.
    place: int
    script: str
    log: Path

    def flags(self) -> list[str] | None:
        """For `sbatch`; None once there is nothing left to submit."""

    def ended(self, state: str, refusal: TareError | None = None) -> None:
        """Its Slurm job is over."""


@dataclass
class _Submission:
    work: Work
    finish: Callable[[], None]
    attempt: int = 1
    job: str = ""

    @property
    def name(self) -> str:
        return f"{self.work.name}-{self.attempt}"


class Submissions:
    def __init__(self, site: Site, tell: Callable[[str], None]) -> None:
        self.site, self.tell = site, tell
        self._open: list[_Submission] = []
        self._obstacle = ""

    def add(self, work: Work, finish: Callable[[], None]) -> None:
        self._open.append(_Submission(work, finish))
        self._open.sort(key=lambda each: each.work.place)

    def _wait_for(self, obstacle: str) -> None:
        if obstacle != self._obstacle:
            self.tell(f"waiting for Slurm: {obstacle}")
        self._obstacle = obstacle

    def _end(self, each: _Submission, state: str, refusal: TareError | None = None) -> None:
        if state not in ("COMPLETED", REFUSED, queue.FORGOTTEN):
            self.tell(f"job {each.job} ended as {state}; its log is {each.work.log}")
        if state != "COMPLETED":
            with suppress(OSError), each.work.log.open("a") as log:
                print(f"tare: {refusal or f'job {each.job} ended as {state}.'}", file=log)
        each.work.ended(state, refusal)
        each.job, each.attempt = "", each.attempt + 1

    def _follow(self, jobs: list[queue.QueuedJob]) -> None:
        by_id, by_name = {job.id: job for job in jobs}, {job.name: job for job in jobs}
        for each in self._open:
            # An `sbatch` that got no answer may have submitted its job all the same.
            if not each.job and each.name in by_name:
                each.job = by_name[each.name].id
            if not each.job:
                continue
            if (job := by_id.get(each.job)) is None:
                self._end(each, queue.accounted_state(self.site, each.job))
            elif job.has_ended:
                self._end(each, job.state)
            elif job.will_never_start:
                queue.cancel(self.site, [job.id])
                remedy = "set `walltime` in config/site.yaml, or choose another `partition`."
                error = TareError(f"Slurm would never start the job: {job.reason}.", remedy)
                self._end(each, REFUSED, error)

    def _submit(self, each: _Submission, flags: list[str]) -> bool:
        """False if Slurm takes no job for now."""
        log = each.work.log
        log.parent.mkdir(parents=True, exist_ok=True)
        ours = ["--parsable", "--no-requeue", "--export=ALL", f"--job-name={each.name}"]
        ours += [f"--output={str(log).replace('%', '%%')}", "--open-mode=append"]
        script = f"cd {shlex.quote(str(Path.cwd()))} && {each.work.script}"
        try:
            answer = sbatch([*ours, *flags], script)
        except TareError as error:
            if says(error, f"{SUBMIT_LIMIT}|{OUTAGE}"):
                self._wait_for(error.cause)
                return False
            self._end(each, REFUSED, TareError(f"Slurm refused it: {error.cause}", error.remedy))
        else:
            # A site's wrapper may print more. Then the job is found by its name.
            ids = re.findall(r"^(\d+)(?:;\S+)?$", answer, re.MULTILINE)
            each.job = ids[-1] if ids else ""
        return True

    def advance(self) -> None:
        """Takes note of the jobs that have ended, and submits as many as there is room for."""
        try:
            self._follow(queue.own_jobs(self.site))
        except TareError as error:
            if not says(error, OUTAGE):
                raise
            self._wait_for(error.cause)
            return
        has_room = True
        for each in [each for each in self._open if not each.job]:
            queued = sum(bool(other.job) for other in self._open)
            has_room = has_room and queued != self.site.max_queued
            # One that is over must be reported, even while no other can be submitted.
            if not has_room and each.attempt == 1:
                continue
            if (flags := each.work.flags()) is None:
                self._open.remove(each)
                each.finish()
            elif has_room:
                has_room = self._submit(each, flags)

    def cancel(self) -> None:
        jobs, self._open = [each.job for each in self._open if each.job], []
        with suppress(TareError):
            queue.cancel(self.site, jobs)
