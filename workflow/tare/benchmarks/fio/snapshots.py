"""With `--status-interval`, fio reports its totals so far again and again. The last counts."""

from tare.benchmarks.json_reports import Json

# With `exitall`, this is what a finished job gives as its time left.
_NO_ESTIMATE = 2**31 - 1


def jobs_of(report: Json) -> list[Json]:
    return list(report.get("jobs") or report.get("client_stats") or [])


def is_unfinished(report: Json) -> bool:
    return any(0 < float(job.get("eta", 0)) < _NO_ESTIMATE for job in jobs_of(report))


def _progress(report: Json, key: str) -> float:
    sides = (
        job.get(name, {}) for job in jobs_of(report) for name in ("read", "write", "trim", "mixed")
    )
    return sum(float(side.get(key, 0)) for side in sides)


def continues(later: Json, earlier: Json) -> bool:
    """Whether two reports are of one run, and the later has got at least as far."""
    ours, theirs = jobs_of(later), jobs_of(earlier)
    work = [[(job["jobname"], job.get("job options")) for job in jobs] for jobs in (ours, theirs)]
    if not ours or work[0] != work[1]:
        return False
    if any(_progress(later, key) < _progress(earlier, key) for key in ("io_bytes", "runtime")):
        return False
    between = (float(later.get("timestamp_ms", 0)) - float(earlier.get("timestamp_ms", 0))) / 1000
    starts = [float(jobs[0].get("job_start", 0)) for jobs in (ours, theirs)]
    if all(starts):
        # Copies that started in the same millisecond also end together.
        return starts[0] == starts[1] and (is_unfinished(earlier) or between > 0)
    # Older versions tell only the whole seconds since fio started.
    grown = float(ours[0].get("elapsed", 0)) - float(theirs[0].get("elapsed", 0))
    if is_unfinished(earlier):
        return abs(grown - between) <= 2
    # In its last second a snapshot has no time left. A new run would need longer than this.
    return 0 < between <= 1 < _progress(earlier, "runtime") / 1000 / len(theirs) and grown <= 1
