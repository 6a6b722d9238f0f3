"""The sentences that open the report. Each says only what a row of the tables shows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from tare.analysis.verdicts import AWAITING_RUNS, ENOUGH_RUNS, MIN_BLOCKS, blocks_to_decide
from tare.present import phrases, selection, typeset
from tare.present.phrases import Row, grouped, listed
from tare.present.report.answer import size_of, workload_of

_MOST_NAMED = 3
_MOST_SENTENCES = 6
# Beyond this, more blocks are no advice.
_MOST_BLOCKS = 1000


@dataclass(frozen=True)
class Topic:
    heading: str
    sentences: list[str]


def _case(row: Row) -> str:
    return phrases.case_title(row, with_site=False)


def _where(row: Row) -> str:
    point = selection.point_text(row["point"]) if "=" in row["point"] else ""
    return f"{_case(row)} at {point}" if point else _case(row)


def _some(items: Sequence[str]) -> str:
    more = len(items) - _MOST_NAMED
    rest = [f"{more} more case{'s' * (more > 1)}"] if more > 0 else []
    return listed([*items[:_MOST_NAMED], *rest])


def _is_no_worse(rows: Sequence[Row]) -> bool:
    return all(row["no_worse"] == "true" for row in rows)


def _no_worse(rows: list[Row]) -> Iterator[str]:
    """A kind of work is named only if all of its cases agree. Otherwise those cases are."""
    runtimes_by_work: dict[str, list[str]] = {}
    for own in grouped(rows, "runtime"):
        kinds, cases = [], []
        for kind in grouped(own, "workload"):
            if _is_no_worse(kind) and kind[0]["workload"] != "Other":
                kinds.append(kind[0]["workload"].lower())
            else:
                cases += [_case(case[0]) for case in grouped(kind, "case") if _is_no_worse(case)]
        work = [f"for {listed(kinds)}"] * bool(kinds) + [f"in {_some(cases)}"] * bool(cases)
        if work:
            runtimes_by_work.setdefault(", and ".join(work), []).append(own[0]["runtime"])
    for text, runtimes in runtimes_by_work.items():
        yield f"{listed(runtimes)} {'are' if runtimes[1:] else 'is'} no worse than native {text}."


def _costs(rows: list[Row]) -> Iterator[str]:
    for own in grouped([row for row in rows if row["verdict"] == "slower"], "runtime"):
        worst = [max(case, key=size_of) for case in grouped(own, "case")]
        worst.sort(key=lambda row: -size_of(row) / row["margin"] if row["margin"] > 0 else 0)
        costs = [f"{typeset.result(row)} in {_where(row)}" for row in worst]
        yield f"{own[0]['runtime']} costs {_some(costs)}."


def _cheapest(rows: list[Row], contrasts: pd.DataFrame) -> Iterator[str]:
    """The runtime, if there is one, that beats every other of its case at every point."""
    pairs: list[Row] = list(contrasts[contrasts["primary"]].to_dict("records"))
    rivals = {case[0]["case"]: {row["runtime"] for row in case} for case in grouped(rows, "case")}
    won: dict[str, list[str]] = {}
    for case in grouped(pairs, "case"):
        names = rivals[case[0]["case"]]
        for name in sorted(names):
            own = [row for row in case if name in (row["runtime"], row["against"])]
            met = {row[side] for row in own for side in ("runtime", "against")}
            if met == names and all(
                row["verdict"] == ("faster" if row["runtime"] == name else "slower") for row in own
            ):
                won.setdefault(name, []).append(_case(case[0]))
    for name, cases in won.items():
        yield f"{name} costs less than every other runtime in {_some(cases)}."


def _cures(explanation: pd.DataFrame) -> Iterator[str]:
    cured: list[Row] = [row for row in explanation.to_dict("records") if row["cure"]]
    for rows in grouped([row for row in cured if row["primary"]], "runtime", "factor"):
        row = max(rows, key=size_of)
        yield (
            f"Under {row['runtime']}, {row['factor']} accounts for {typeset.result(row)} in "
            f"{_where(row)}. To remove it, {row['cure']}."
        )


def _need(rows: list[Row]) -> str:
    if (n := min(row["n"] for row in rows)) < MIN_BLOCKS:
        return f"has {n} of the {MIN_BLOCKS} blocks that a verdict needs"
    if any(AWAITING_RUNS in row["flags"] for row in rows):
        return f"needs {ENOUGH_RUNS} runs a side"
    if any(row["interval"] == "hosts" for row in rows):
        return "differs between hosts, so it needs more hosts"
    if math.isnan(blocks := max(row["needed"] for row in rows)):
        return "has no margin"
    if blocks > _MOST_BLOCKS:
        return "is too noisy for its margin"
    return f"has {n} blocks, and may need {max(blocks, n + 1):.0f}"


def _undecided(rows: list[Row]) -> Iterator[str]:
    for own in grouped([row for row in rows if phrases.is_undecided(row)], "runtime"):
        needs = [f"{_case(case[0])} ({_need(case)})" for case in grouped(own, "case")]
        yield f"{own[0]['runtime']} in {_some(needs)}."


def _limits(rows: list[Row]) -> Iterator[str]:
    yield from phrases.one_host_note(rows)
    if bounds := [row["stall_bound"] for row in rows if "few-runs" in row["flags"]]:
        yield (
            f"Some answers of no worse rest on under {ENOUGH_RUNS} runs, which cannot rule out "
            f"that {max(bounds):.0f}% of runs stall."
        )


def _shortened(sentences: list[str]) -> list[str]:
    more = len(sentences) - _MOST_SENTENCES
    return sentences[:_MOST_SENTENCES] + [f"The tables below hold {more} more."] * (more > 0)


def advice(
    choices: pd.DataFrame, contrasts: pd.DataFrame, explanation: pd.DataFrame
) -> list[Topic]:
    """`choices` are the overhead rows of the runtimes that a user can choose between."""
    primary = choices[choices["primary"]]
    records = primary.assign(needed=blocks_to_decide(primary)).to_dict("records")
    rows: list[Row] = []
    for case in grouped(list(records), "case"):
        kind = workload_of(max(case, key=lambda row: bool(row["metric"])))
        rows += [{**row, "workload": kind} for row in case]
    margins = selection.margins(primary[primary["no_worse"] == "true"])
    topics = {
        f"At most {margins} worse": _no_worse(rows),
        "Measured costs": _costs(rows),
        "Runtime against runtime": _cheapest(rows, contrasts),
        "What removes a cost": _cures(explanation),
        "Still undecided": _undecided(rows),
        "Limits": _limits(rows),
    }
    found = [Topic(heading, _shortened(list(each))) for heading, each in topics.items()]
    return [topic for topic in found if topic.sentences]
