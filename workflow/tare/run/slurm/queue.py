"""What became of the user's jobs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tare.base.errors import BlockLost, TareError
from tare.base.subprocesses import run
from tare.run.slurm.sbatch import Outage, refused
from tare.study.site import Site

# `squeue` forgets a job `MinJobAge` seconds after its end.
FORGOTTEN = "FORGOTTEN"
_ENDS = (
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY"),
    *("PREEMPTED", "SPECIAL_EXIT", "TIMEOUT"),
)
# Unless `EnforcePartLimits` or `DenyOnLimit` is set, Slurm takes such a job and never starts it.
_NEVER_STARTS = {
    r"PartitionTimeLimit|(QOS|Assoc)MaxWall\w+": "set `walltime`",
    r"PartitionConfig": "set `walltime` or another `partition`",
    r"PartitionNodeLimit|MaxMemPerLimit|BadConstraints": "set another `partition`",
    r"(QOS|Assoc)Max\w+Per(Job|Node)\w*": "ask for less, or set another `qos`",
    r"QOSMin\w+": "ask for what the QOS demands with `gres` or `sbatch_flags`",
    r"QOSNotAllowed|InvalidQOS": "set another `qos`",
    r"AccountNotAllowed|InvalidAccount": "set another `account`",
    r"ReservationDeleted|DependencyNeverSatisfied": "correct `reservation` or `sbatch_flags`",
}
STOPPED = {
    "CANCELLED": ("it was cancelled", "run snakemake again."),
    "TIMEOUT": ("its time ran out", "give the case a `run_time`."),
    "OUT_OF_MEMORY": ("it was out of memory", "give the case a `memory`."),
    "NODE_FAIL": ("one of its nodes failed", "run snakemake again."),
}
_ANSWER_SECONDS = 120


def stopped(state: str, log: Path | None = None) -> TareError:
    if state in STOPPED:
        kind = BlockLost if state in ("CANCELLED", "NODE_FAIL") else TareError
        return kind(f"Slurm stopped the job: {STOPPED[state][0]}.", STOPPED[state][1])
    return TareError(f"its Slurm job ended as {state}.", f"read {log}." if log else "")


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
    def never_starts(self) -> TareError | None:
        for reasons, remedy in _NEVER_STARTS.items():
            if self.state == "PENDING" and re.fullmatch(reasons, self.reason):
                cause = f"Slurm would never start the job: {self.reason}."
                return TareError(cause, f"{remedy} in config/site.yaml.")
        return None


def _ask(*argv: str, timeout: float = _ANSWER_SECONDS) -> str:
    try:
        return run(argv, timeout=timeout)
    except TareError as error:
        known = refused(error.cause)
        raise known if isinstance(known, Outage) else error from None


def _cluster_flags(site: Site) -> list[str]:
    """Jobs that `sbatch_flags` sends to another cluster are only known there."""
    found = re.search(r"(?:^| )(?:--clusters?[= ]|-M ?)(\S+)", " ".join(site.sbatch_flags))
    return [f"--clusters={found[1]}"] if found else []


def own_jobs(site: Site) -> list[QueuedJob]:
    """Also in hidden partitions, and also those that have just ended."""
    flags = ["--me", "--all", "--states=all", "--noheader", "--format=%i\t%T\t%r\t%j"]
    listing = _ask("squeue", *flags, *_cluster_flags(site))
    rows = (line.split("\t", 3) for line in listing.splitlines())
    return [QueuedJob(*row) for row in rows if len(row) == 4]


def accounted_state(site: Site, job: str) -> str:
    """Of a job that `squeue` has forgotten. Many clusters keep no accounts."""
    flags = ["--allocations", "--noheader", "--parsable2", "--format=State", f"--jobs={job}"]
    with suppress(TareError, IndexError):
        state = _ask("sacct", *flags, *_cluster_flags(site), timeout=20).split()[0]
        if state in _ENDS:
            return state
    return FORGOTTEN


def cancel(site: Site, jobs: Sequence[str]) -> None:
    if jobs:
        _ask("scancel", *_cluster_flags(site), *jobs)
