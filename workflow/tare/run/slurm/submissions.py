"""Sees jobs through a queue that refuses, preempts, forgets and goes silent now and then."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tare.base.errors import TareError
from tare.run.slurm import queue
from tare.run.slurm.sbatch import NotNow
from tare.study.site import Site

REFUSED = "REFUSED"
# Such an end says nothing about the work, and neither does a lost state.
BLAMELESS = ("PREEMPTED", queue.FORGOTTEN)
_MOST_PREEMPTIONS = 20
# As in Snakemake's plugin: each idle look at the queue adds a quarter of the first pause.
_PAUSE_GROWTH, _LONGEST_PAUSE = 0.25, 180
_SHORT_JOB_SECONDS = 120
_LONG_WAIT_SECONDS = 60


class Work:
    """What one Snakemake job has to do. It may take no Slurm job, one, or several in turn."""

    # Lower ones are submitted first.
    place = 0
    # Of a rule of Tare's, where Slurm's own words go too.
    log: Path | None = None
    # After other ends, whether to try again is for the rule's `retries` to say.
    most_failures = 1

    def __init__(self, name: str, outputs: list[Path], seconds: float) -> None:
        self.name, self.outputs, self.seconds = name, outputs, seconds
        self.failure: TareError | None = None
        self._is_over = False
        self._fruitless_ends = 0

    def is_over(self) -> bool:
        return self._is_over

    def give_up(self, error: TareError) -> None:
        self.failure = error

    def has_outputs(self) -> bool:
        # Listing a folder renews what an NFS client remembers of it.
        return all(file.parent.is_dir() and file in file.parent.iterdir() for file in self.outputs)

    def ended(self, state: str, refusal: TareError | None = None) -> None:
        self._fruitless_ends += 1
        most = _MOST_PREEMPTIONS if state in BLAMELESS else self.most_failures
        if state == "COMPLETED" or (state == queue.FORGOTTEN and self.has_outputs()):
            self._is_over = True
        elif refusal or state == "CANCELLED" or self._fruitless_ends >= most:
            self._is_over = True
            self.give_up(refusal or queue.stopped(state, self.log))


@dataclass
class _Submission:
    work: Work
    # Takes the job's name, and gives its id.
    submit: Callable[[Work, str], str]
    finish: Callable[[TareError | None], None]
    attempt: int = 1
    job: str = ""
    since: float = 0
    told: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return f"{self.work.name}-{self.attempt}"


class Submissions:
    def __init__(
        self, site: Site, tell: Callable[[str], None], short_pause: float, long_pause: float
    ) -> None:
        self.site, self.tell = site, tell
        self._short_pause, self._long_pause = short_pause, long_pause
        self._open: list[_Submission] = []
        self._obstacle = ""
        self._is_held_up = False
        self._last_look, self._idle_looks = time.monotonic(), 0

    def add(
        self,
        work: Work,
        submit: Callable[[Work, str], str],
        finish: Callable[[TareError | None], None],
    ) -> None:
        self._open.append(_Submission(work, submit, finish))
        self._open.sort(key=lambda each: each.work.place)

    def _wait_for(self, obstacle: NotNow) -> None:
        if obstacle.cause != self._obstacle:
            self.tell(f"waiting for Slurm: {obstacle.cause}")
        self._obstacle, self._is_held_up = obstacle.cause, True

    def _end(self, each: _Submission, state: str, refusal: TareError | None = None) -> None:
        log = each.work.log
        if state not in ("COMPLETED", REFUSED, queue.FORGOTTEN):
            self.tell(f"job {each.job} ended as {state}" + (f"; its log is {log}" if log else ""))
        if log and state != "COMPLETED":
            with suppress(OSError), log.open("a") as file:
                print(f"tare: {refusal or f'job {each.job} ended as {state}.'}", file=file)
        each.work.ended(state, refusal)
        each.job, each.attempt, self._idle_looks = "", each.attempt + 1, 0

    def _follow(self, jobs: list[queue.QueuedJob]) -> None:
        by_id, by_name = {job.id: job for job in jobs}, {job.name: job for job in jobs}
        reasons: dict[str, str] = {}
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
            elif hopeless := job.never_starts:
                queue.cancel(self.site, [job.id])
                self._end(each, REFUSED, hopeless)
            elif job.state == "PENDING" and time.monotonic() - each.since > _LONG_WAIT_SECONDS:
                if job.reason not in each.told:
                    reasons.setdefault(job.reason, job.id)
                each.told.add(job.reason)
        # Jobs that wait behind running ones of ours are no news.
        if not any(by_id[each.job].state == "RUNNING" for each in self._open if each.job):
            for reason, first in reasons.items():
                self.tell(f"job {first} is still waiting; Slurm's reason is {reason}")

    def _submit(self, each: _Submission) -> None:
        if each.work.log:
            each.work.log.parent.mkdir(parents=True, exist_ok=True)
        try:
            each.job, each.since = each.submit(each.work, each.name), time.monotonic()
            self._idle_looks = 0
        except NotNow as obstacle:
            self._wait_for(obstacle)
        except TareError as error:
            self._end(each, REFUSED, TareError(f"Slurm refused it: {error.cause}", error.remedy))

    def _pause(self) -> float:
        is_short = any(each.work.seconds < _SHORT_JOB_SECONDS for each in self._open)
        first = min(self._short_pause, self._long_pause) if is_short else self._long_pause
        return min(first * (1 + _PAUSE_GROWTH * self._idle_looks), max(first, _LONGEST_PAUSE))

    def _look(self) -> None:
        self._last_look, self._idle_looks = time.monotonic(), self._idle_looks + 1
        self._is_held_up = False
        try:
            self._follow(queue.own_jobs(self.site))
        except NotNow as obstacle:
            self._wait_for(obstacle)

    def advance(self) -> None:
        """Asks Slurm if that is due, and submits as many jobs as there is room for."""
        if time.monotonic() - self._last_look >= self._pause():
            self._look()
        for each in [each for each in self._open if not each.job]:
            queued = sum(bool(other.job) for other in self._open)
            has_room = not self._is_held_up and queued != self.site.max_queued
            # One that is over must be reported, even while no other can be submitted.
            if not has_room and each.attempt == 1:
                continue
            if each.work.is_over():
                self._open.remove(each)
                each.finish(each.work.failure)
            elif has_room:
                self._submit(each)

    def cancel(self) -> None:
        jobs, self._open = [each.job for each in self._open if each.job], []
        with suppress(TareError):
            queue.cancel(self.site, jobs)
