"""What became of the user's jobs."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from tare.errors import TareError
from tare.study.site import Site
from tare.subprocesses import run

# `squeue` forgets a job `MinJobAge` seconds after its end.
FORGOTTEN = "FORGOTTEN"
_ENDS = (
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY"),
    *("PREEMPTED", "SPECIAL_EXIT", "TIMEOUT"),
)
# Unless `EnforcePartLimits` or `DenyOnLimit` is set, Slurm takes such a job and never starts it.
_NEVER_STARTS = r"Partition(Time|Node)Limit|(QOS|Assoc)Max\w+Per(Job|Node)\w*|BadConstraints"
_ANSWER_SECONDS = 120


@dataclass(frozen=True)
class QueuedJob:
    id: str
    state: str
    reason: str
    name: str

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDS

    @property
    def will_never_start(self) -> bool:
        return self.state == "PENDING" and bool(re.fullmatch(_NEVER_STARTS, self.reason))


def _cluster_flags(site: Site) -> list[str]:
    """Jobs that `sbatch_flags` sends to another cluster are only known there."""
    found = re.search(r"(?:^| )(?:--clusters?[= ]|-M ?)(\S+)", " ".join(site.sbatch_flags))
    return [f"--clusters={found[1]}"] if found else []


def own_jobs(site: Site) -> list[QueuedJob]:
    """Also in hidden partitions, and also those that have just ended."""
    flags = ["--me", "--all", "--states=all", "--noheader", "--format=%i\t%T\t%r\t%j"]
    # People set filters such as SQUEUE_PARTITION in their shells, which would hide our jobs.
    filters = [f"--unset={name}" for name in os.environ if name.startswith("SQUEUE_")]
    listing = run(
        ["env", *filters, "squeue", *flags, *_cluster_flags(site)], timeout=_ANSWER_SECONDS
    )
    rows = (line.split("\t", 3) for line in listing.splitlines())
    return [QueuedJob(*row) for row in rows if len(row) == 4]


def accounted_state(site: Site, job: str) -> str:
    """Of a job that `squeue` has forgotten. Many clusters keep no accounts."""
    flags = ["--allocations", "--noheader", "--parsable2", "--format=State", f"--jobs={job}"]
    with suppress(TareError, IndexError):
        state = run(["sacct", *flags, *_cluster_flags(site)], timeout=20).split()[0]
        if state in _ENDS:
            return state
    return FORGOTTEN


def cancel(site: Site, jobs: Sequence[str]) -> None:
    if jobs:
        run(["scancel", *_cluster_flags(site), *jobs], timeout=_ANSWER_SECONDS)
