"""Finds a site's queue rules with `sbatch --test-only`, which needs no accounting."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from tare.base.errors import TareError
from tare.run.slurm.sbatch import NotNow, SubmitLimit, refusal
from tare.study.requests import Request, job_length, preflight_request
from tare.study.site import Site
from tare.units import format_duration

# Slurm counts each task of an array against a submit limit.
_MOST_PROBED_JOBS = 64


def lasting_refusal(site: Site, request: Request, what: str) -> TareError | None:
    """A full queue and an outage are no reasons to give up: the executor waits them out."""
    error = refusal(site, request, what)
    return None if isinstance(error, NotNow) else error


def _largest(low: int, high: int, is_accepted: Callable[[int], bool]) -> int:
    """`low` is known to be accepted."""
    if is_accepted(high):
        return high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if is_accepted(middle) else (low, middle)
    return low


def _lasting(site: Site, minutes: int) -> Request:
    return replace(preflight_request(site), minutes=minutes)


def longest_job(site: Site) -> int:
    """The minutes that a job may ask for, up to `job_length`."""
    longest = max(1, int(job_length(site) // 60))
    return _largest(1, longest, lambda n: not lasting_refusal(site, _lasting(site, n), "a job"))


def check_site(site: Site) -> None:
    """Whether Slurm takes a job of ours at all. Some sites have a shortest time limit too."""
    requests = (preflight_request(site), _lasting(site, 1))
    if not lasting_refusal(site, requests[0], "a job"):
        return
    if not (error := lasting_refusal(site, requests[1], "a job")):
        return
    without_memory = replace(site, request_memory=False)
    if site.request_memory and any(not refusal(without_memory, r, "a job") for r in requests):
        raise TareError(error.cause, "set `request_memory: false` in config/site.yaml.")
    raise error


def queue_rules(site: Site) -> Iterator[str]:
    """In plain words, for a site that takes our jobs."""
    minutes = longest_job(site)

    def has_room_for(jobs: int) -> bool:
        error = refusal(site, _lasting(site, minutes), "a job", f"--array=1-{jobs}")
        return not isinstance(error, SubmitLimit)

    if minutes < job_length(site) // 60:
        limit = format_duration(60 * minutes)
        yield f"A job may last {limit}. Set `walltime: {limit}`, so that batches are cut to fit."
    if (room := _largest(0, _MOST_PROBED_JOBS, has_room_for)) < _MOST_PROBED_JOBS:
        yield (
            f"A submit limit leaves you room for {room} more jobs now. Tare waits when it is "
            "reached; `max_queued` keeps room for your other work."
        )
