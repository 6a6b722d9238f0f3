"""Which runtime to use for what. Each sentence says only what rows of the tables show."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from tare.analysis.verdicts import REASSURING
from tare.base.figure_spec import FigureSpec
from tare.present import phrases, selection, typeset
from tare.present.phrases import Row, grouped, listed
from tare.present.report.answer import work_title, worst

# More names than these are counted, since the picture has them all.
_MOST_NAMED = 3


@dataclass(frozen=True)
class Advice:
    work: str
    # What stands for that kind of work here.
    cases: str
    sentences: list[str]


def _named(runtimes: list[str], spec: FigureSpec) -> str:
    is_few = len(runtimes) <= _MOST_NAMED
    return listed(map(spec.label, runtimes)) if is_few else f"{len(runtimes)} runtimes"


def _cheapest(rows: list[Row], pairs: list[Row]) -> str:
    """The runtime, if there is one, that beats every other in every case and at every point."""
    for name in dict.fromkeys(row["runtime"] for row in rows):
        rivals = {(row["case"], row["runtime"]) for row in rows if row["runtime"] != name}
        met = set()
        for pair in (pair for pair in pairs if name in (pair["runtime"], pair["against"])):
            is_first = pair["runtime"] == name
            if pair["verdict"] != ("faster" if is_first else "slower"):
                break
            met.add((pair["case"], pair["against" if is_first else "runtime"]))
        else:
            if rivals and met == rivals:
                return str(name)
    return ""


def _sentences(rows: list[Row], pairs: list[Row], spec: FigureSpec) -> Iterator[str]:
    cases, runtimes = {row["case"] for row in rows}, grouped(rows, "runtime")
    words = {own[0]["runtime"]: worst(own).word for own in runtimes}
    ran_all = [own[0]["runtime"] for own in runtimes if {row["case"] for row in own} == cases]
    fine = [name for name in ran_all if words[name] in REASSURING]
    slower = [name for name in words if words[name] == "slower"]
    if fine:
        margins = listed((phrases.margin(row) for row in rows if row["runtime"] in fine), "or")
        yield f"Use {listed(map(spec.label, fine), 'or')}: at most {margins} slower than native."
    if cheapest := _cheapest(rows, pairs):
        yield f"{spec.label(cheapest)} costs the least."
    if slower:
        row = worst([row for row in rows if row["runtime"] in slower]).row
        cost = typeset.overhead(row, phrases.estimate_and_limits(row)[0])
        how = "is slower, by" if len(slower) == 1 else "are slower, the worst by"
        yield f"{_named(slower, spec)} {how} {cost.lstrip('+')}."
    if unknown := [name for name in words if name not in (*fine, *slower)]:
        yield f"Not known yet for {_named(unknown, spec)}."


def advice(choices: pd.DataFrame, contrasts: pd.DataFrame, spec: FigureSpec) -> list[Advice]:
    """`choices` are the rows of the runtimes that a user can choose between."""
    found = []
    for kind in grouped(list(choices[choices["primary"]].to_dict("records")), "work"):
        is_own = contrasts["primary"] & contrasts["case"].isin({row["case"] for row in kind})
        pairs: list[Row] = list(contrasts[is_own].to_dict("records"))
        work, cases = work_title(kind[0], spec), {selection.case_title(r, spec): 0 for r in kind}
        named = listed(cases) if len(cases) <= _MOST_NAMED else f"{len(cases)} cases"
        is_repeated = named.lower() == work.lower().replace("-", "")
        found.append(Advice(work, "" if is_repeated else named, [*_sentences(kind, pairs, spec)]))
    return found


def cures(explanation: pd.DataFrame, spec: FigureSpec) -> Iterator[str]:
    cured: list[Row] = [r for r in explanation.to_dict("records") if r["cure"] and r["primary"]]
    for rows in grouped(cured, "runtime", "factor"):
        row = max(rows, key=lambda each: phrases.estimate_and_limits(each)[0])
        yield (
            f"Under {spec.label(row['runtime'])}, {row['factor']} accounts for "
            f"{typeset.result(row)} in {selection.panel_title(row, spec)}. To remove it, "
            f"{row['cure']}."
        )
