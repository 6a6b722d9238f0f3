"""The answer: for each kind of workload, what the verdicts allow one to say of each runtime."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import pandas as pd

from tare.present import phrases, selection, typeset
from tare.present.phrases import Row, grouped

_WORKLOADS = {
    "Applications": ("gromacs", "lsdyna", "calculix", "lammps", "python", "command"),
    "Computation": ("hpcc", "hpcc_node", "dgemm", "sysbench", "openssl", "sevenzip"),
    "Memory bandwidth": ("stream",),
    "GPU": ("gpu",),
    "Communication": ("osu", "mpibench", "sockperf"),
    "Storage": ("fio", "ior", "mdtest", "iozone", "sqlite", "fileserver"),
    "Servers": ("apache", "nginx", "redis", "postgres"),
    "System calls": ("syscalls", "osrates"),
    "Start-up and footprint": ("startup", "lifecycle", "imports", "deploy"),
}
HEADINGS = {
    "equivalent": "Equivalent to native",
    "no-worse": "No worse than native",
    "slower": "Costs more",
    "faster": "Costs less",
    "undecided": "Undecided",
}


@dataclass(frozen=True)
class Claim:
    runtime: str
    verdict: str
    detail: str
    flags: list[str]
    # Findings in metrics other than the primary one, which the verdict does not cover.
    others: str


@dataclass(frozen=True)
class CaseAnswer:
    name: str
    metric: str
    claims: list[Claim]


def workload_of(row: Row) -> str:
    if row["benchmark"] == "sysbench":
        for prefix, kind in (("fileio", "Storage"), ("memory", "Memory bandwidth")):
            if row["metric"].startswith(prefix):
                return kind
    if row["benchmark"] == "syscalls" and selection.coordinates(row).get("work") == "compute":
        return "Computation"
    return next((k for k, names in _WORKLOADS.items() if row["benchmark"] in names), "Other")


def size_of(row: Row) -> float:
    estimate = phrases.estimate_and_limits(row)[0]
    return 0 if math.isnan(estimate) else abs(estimate)


def _detail(row: Row) -> str:
    if not row["n"]:
        return "no result"
    text = f"{typeset.result(row)}, {phrases.blocks(row)}"
    if phrases.verdict(row) == "inconclusive":
        text += f"; rules out more than {typeset.overhead(row, row['ruled_out'])}"
    return text + ("; too few for a verdict" if row["verdict"] == "too-few" else "")


def _claim(rows: list[Row]) -> Claim:
    """A sweep is equivalent only if every point is, and costs more if any point does."""
    primary = [row for row in rows if row["primary"]] or rows
    order = ("slower",), ("faster",), phrases.UNDECIDED, (phrases.NO_WORSE,), ("equivalent",)
    for verdicts in order:
        if deciding := [row for row in primary if phrases.verdict(row) in verdicts]:
            break
    largest = max(deciding, key=size_of)
    detail = _detail(largest)
    if len(primary) > 1:
        where = largest["point"] or largest["metric"]
        detail = f"{phrases.verdict_counts(primary)}; at {where}: {detail}"
    others = dict.fromkeys(
        f"{row['metric']} {row['verdict']}"
        for row in rows
        if row["verdict"] in ("slower", "faster") and not row["primary"] and primary is not rows
    )
    return Claim(
        rows[0]["runtime"],
        "undecided" if verdicts == phrases.UNDECIDED else verdicts[0].replace(" ", "-"),
        detail,
        sorted({flag for row in primary for flag in row["flags"].split(",") if flag}),
        phrases.shortened(", ".join(others), 120),
    )


def choices(overhead: pd.DataFrame, arms: Collection[tuple[str, str]]) -> pd.DataFrame:
    """The judged rows of the runtimes that a user can choose between."""
    rows = selection.judged(overhead[~selection.is_emulated(overhead)])
    is_arm = rows.set_index(["case", "runtime"]).index.isin(list(arms))
    return rows[~rows["runtime"].isin(["control", "native"]) & ~is_arm]


def answer(chosen: pd.DataFrame) -> dict[str, list[CaseAnswer]]:
    rows: list[Row] = list(chosen.to_dict("records"))
    found: dict[str, list[CaseAnswer]] = {}
    for case in grouped(rows, "benchmark", "case"):
        lead = max(case, key=lambda row: (bool(row["metric"]), row["primary"]))
        claims = [_claim(comparison) for comparison in grouped(case, "runtime")]
        name = phrases.case_title(lead, with_site=False)
        found.setdefault(workload_of(lead), []).append(CaseAnswer(name, lead["metric"], claims))
    return found


def overview(cases: list[CaseAnswer]) -> Iterator[tuple[str, list[str]]]:
    """For each verdict, the runtimes that have it; with a count where their cases disagree."""
    verdicts: dict[str, list[str]] = {}
    for claim in (claim for case in cases for claim in case.claims):
        verdicts.setdefault(claim.runtime, []).append(claim.verdict)
    for verdict in HEADINGS:
        names = [
            name if len(set(own)) == 1 else f"{name} ({own.count(verdict)} of {len(own)} cases)"
            for name, own in verdicts.items()
            if verdict in own
        ]
        if names:
            yield verdict, names
