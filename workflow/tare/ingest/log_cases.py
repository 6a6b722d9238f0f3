"""Sorting the runs of imported logs into cases, and deciding what may be compared with native."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tare.base.ids import spec_id
from tare.benchmarks.differences import differences
from tare.benchmarks.parsing import ABOUT, ParsedRun
from tare.ingest.job_logs import programs_in
from tare.ingest.log_records import BASELINE, JobLog

Settings = Mapping[str, str]


@dataclass(frozen=True)
class JobRun:
    record: str
    runtime: str
    parsed: ParsedRun


@dataclass
class Case:
    """Runs of one test of one program whose logs disagree on no setting."""

    site: str
    benchmark: str
    test: str
    name: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    runs: list[JobRun] = field(default_factory=list)

    def good(self, runtime: str) -> list[JobRun]:
        return [run for run in self.runs if run.runtime == runtime and not run.parsed.error]

    def jobs(self, runtime: str) -> set[str]:
        return {run.record for run in self.runs if run.runtime == runtime}

    def failed_jobs(self, runtime: str) -> set[str]:
        return self.jobs(runtime) - {run.record for run in self.good(runtime)}


@dataclass(frozen=True)
class Comparison:
    case: Case
    runtime: str
    # Each flag, and what it means here.
    doubts: Mapping[str, str]

    @property
    def note(self) -> str:
        return "; ".join(self.doubts.values())


def _agree(ours: str, theirs: str) -> bool:
    if not (ours.startswith(ABOUT) and theirs.startswith(ABOUT)):
        return ours == theirs
    numbers = (map(float, re.findall(r"\d+\.\d+", text)) for text in (ours, theirs))
    return all(
        math.isclose(a, b, rel_tol=0.05, abs_tol=0.3) for a, b in zip(*numbers, strict=False)
    )


def _differing(ours: Settings, theirs: Settings) -> list[str]:
    return [key for key in ours if key in theirs and not _agree(ours[key], theirs[key])]


def _describe_difference(key: str, ours: str, native: str) -> str:
    if key == "options":
        only_ours = [word for word in ours.split() if word not in (*native.split(), "none")]
        only_native = [word for word in native.split() if word not in (*ours.split(), "none")]
        parts = (("adds", only_ours), ("lacks", only_native))
        return " and ".join(
            f"{verb} the options {' '.join(words)}" for verb, words in parts if words
        )
    return f"{key.replace('_', ' ')} {ours} against native's {native}"


def _fits(run: ParsedRun, case: Case) -> bool:
    same_test = run.test == case.test or (bool(run.error) and not run.test)
    return same_test and not _differing(run.settings, case.settings)


def _cases(site: str, benchmark: str, runs: list[JobRun]) -> list[Case]:
    cases: list[Case] = []
    # Good native runs that tell the most go first and define the cases.
    for run in sorted(
        runs, key=lambda r: (bool(r.parsed.error), r.runtime != BASELINE, -len(r.parsed.settings))
    ):
        case = next((case for case in cases if _fits(run.parsed, case)), None)
        if case is None:
            cases.append(case := Case(site, benchmark, run.parsed.test))
        if not (run.parsed.error and case.runs):
            case.settings.update(run.parsed.settings)
        case.runs.append(run)
    cases.sort(
        key=lambda case: (case.test, -len(case.jobs(BASELINE)), sorted(case.settings.items()))
    )
    named = set()
    for case in cases:
        name = f"{benchmark}-{case.test}" if case.test else benchmark
        case.name = f"{name}-{spec_id(case.settings)[:8]}" if name in named else name
        named.add(name)
    return cases


def _why_not_compared(case: Case, cases: Sequence[Case]) -> str:
    if case.jobs(BASELINE):
        return f"no {BASELINE} job of this case has a good run"
    natives = [other for other in cases if other.test == case.test and other.good(BASELINE)]
    if not natives:
        return f"no {BASELINE} job of this test is imported"
    nearest = min(natives, key=lambda other: len(_differing(case.settings, other.settings)))
    return ", ".join(
        _describe_difference(key, case.settings[key], nearest.settings[key])
        for key in _differing(case.settings, nearest.settings)
    )


def _versions(runs: Iterable[JobRun]) -> list[str]:
    return sorted({run.parsed.version for run in runs} - {""})


def _doubts(case: Case, runtime: str, cases: Sequence[Case]) -> dict[str, str]:
    doubts = {}
    native, ours = case.good(BASELINE), case.good(runtime)
    if runtime == BASELINE:
        doubts["not-compared"] = "not compared: no other runtime's job did the same work"
    elif not native:
        doubts["not-compared"] = f"not compared: {_why_not_compared(case, cases)}"
    elif ours:
        both = native + ours
        if len(_versions(both)) > 1:
            theirs, own = (", ".join(_versions(side)) or "unknown" for side in (native, ours))
            doubts["different-version"] = f"version {own} against native's {theirs}"
        if untold := [k for k in case.settings if any(k not in r.parsed.settings for r in both)]:
            words = ", ".join(untold).replace("_", " ")
            doubts["unknown-settings"] = f"not every log tells its {words}"
        doubts |= differences(*([run.parsed for run in side] for side in (native, ours)))
    failed = [run for run in case.runs if run.parsed.error and run.runtime in (runtime, BASELINE)]
    if failed:
        first = failed[0]
        doubts["failed-runs"] = (
            f"{len(failed)} failed run(s) left out, the first of {first.runtime} "
            f"in record {first.record}: {first.parsed.error}"
        )
    return doubts


def compare_logs(logs: Iterable[JobLog]) -> list[Comparison]:
    """One comparison for each site, case and runtime. Native alone stands as its own runtime."""
    runs: dict[tuple[str, str], list[JobRun]] = defaultdict(list)
    for log in logs:
        for benchmark, parsed_runs in programs_in(log.text).items():
            runs[log.site, benchmark] += [JobRun(log.id, log.runtime, run) for run in parsed_runs]
    comparisons = []
    for site, benchmark in sorted(runs):
        cases = _cases(site, benchmark, runs[site, benchmark])
        for case in cases:
            for runtime in sorted({run.runtime for run in case.runs} - {BASELINE}) or [BASELINE]:
                comparisons.append(Comparison(case, runtime, _doubts(case, runtime, cases)))
    return comparisons
