"""How the study was done, from its records: the set-up table and the methods paragraph."""

from collections.abc import Iterator

import pandas as pd

from tare.analysis.intervals import LOOK_TAILS, SEQUENTIAL
from tare.analysis.results import Results
from tare.analysis.verdicts import MIN_BLOCKS, SIGNIFICANCE
from tare.looks import LOOKS
from tare.present import selection
from tare.present.paper.markup import Table, TableRow
from tare.present.phrases import listed, one_host_note

_MACHINE = {
    "cpu": "CPU",
    "architecture": "Architecture",
    "cpus": "CPUs per node",
    "memory_gib": "Memory per node (GiB)",
    "kernel": "Linux kernel",
    "governor": "Frequency governor",
    "privilege": "Privilege",
}
_INTERVALS = {
    "bootstrap": "an expanded percentile bootstrap over blocks",
    "t": "Student's t over blocks",
    "welch": "Welch's t over jobs",
    "two-stage": "a two-stage t interval, where the number of blocks was chosen from a pilot",
    "hosts": "a random-effects t interval, where the overhead differed between hosts",
    "sequential": "repeated t intervals that allow for stopping early",
}


def _span(numbers: "pd.Series[int]") -> str:
    return " to ".join(dict.fromkeys(map(str, (numbers.min(), numbers.max()))))


def _counted(count: str, noun: str) -> str:
    return f"{count} {noun}{'' if count == '1' else 's'}"


def _ids(table: pd.DataFrame) -> str:
    return ",".join(sorted(set(table["record"])))


def _version(part: pd.DataFrame) -> str:
    return listed((v for v in part["runtime_version"] if v != "none"), "or")


def _rounds(results: Results) -> str:
    return _span(results.runs.groupby("record")["round"].nunique())


def _compared(results: Results) -> pd.DataFrame:
    rows = selection.judged(results.overhead)
    return rows[rows["n"] > 0]


def _facts(results: Results) -> Iterator[tuple[str, str, str]]:
    made, rows, every = results.provenance, _compared(results), _ids(results.measurements)
    yield "Site", listed(results.overhead["site"]), every
    if len(made):
        yield from ((label, listed(made[name], "or"), every) for name, label in _MACHINE.items())
        yield "Nodes used", str(len(set(",".join(made["hosts"]).split(",")))), every
        for part in selection.split(made, ["runtime"]):
            if version := _version(part):
                yield selection.first(part)["runtime"], version, _ids(part)
        yield "Tare", listed(made["tare"], "or"), every
        days = made["started"].min()[:10], made["finished"].max()[:10]
        yield "Measured (UTC)", " to ".join(dict.fromkeys(days)), every
        yield "Design", "blocks paired with native, in random order", every
        yield "Rounds per block", _rounds(results), every
    elif len(rows):
        yield "Design", "separate jobs, unpaired (imported logs)", every
    if len(rows):
        yield "n per case and runtime", _span(rows["n"]), every
        yield "Equivalence margin", selection.margins(rows), every


def setup_table(results: Results) -> Table:
    facts = list(_facts(results))
    rows = [TableRow([name, value]) for name, value, _ in facts]
    data = pd.DataFrame(facts, columns=["item", "value", "records"])
    return Table(["Item", "Value"], ["l", r"p{0.55\linewidth}"], rows, "", data)


def _design(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    made, runtimes = results.provenance, [r for r in rows["runtime"].unique() if r != "control"]
    if made.empty:
        yield (
            f"We compared {listed(runtimes)} with native execution, from the logs of separate jobs "
            f"({_span(rows['n'])} on each side). The jobs were not paired, so differences between "
            "nodes and over time are part of each estimate."
        )
        return
    named = [f"{name} {_version(made[made['runtime'] == name])}".strip() for name in runtimes]
    cpu, cpus, memory, kernel = (
        listed(made[name], "or") for name in ("cpu", "cpus", "memory_gib", "kernel")
    )
    yield (
        f"We compared {listed(named) or 'a control'} with native execution using Tare "
        f"{listed(made['tare'])}, on {cpu} nodes with {cpus} CPUs and {memory} GiB of memory "
        f"(Linux {kernel}; privilege: {listed(made['privilege'])})."
    )
    yield f"We ran {listed(rows['benchmark'])}."
    yield (
        f"Each case and runtime was measured in {_counted(_span(rows['n']), 'block')}. A block ran "
        "the runtime and native on the same nodes: a warm-up, then "
        f"{_counted(_rounds(results), 'round')} of both in a seeded random order."
    )
    differing = rows.loc[rows["flags"].str.contains("different-binaries"), "case"]
    if len(differing):
        yield f"The two sides ran different binaries in {listed(differing)}."
    else:
        yield "Both sides ran the same binaries and libraries."
    if (rows["runtime"] == "control").any():
        yield "A control, native against itself, shows the noise."


def _statistics(rows: pd.DataFrame) -> Iterator[str]:
    if (rows["scale"] == "ratio").any():
        yield (
            "Overhead is the geometric mean of the cost under the runtime relative to the native "
            "cost, minus one, where cost is a time or the inverse of a rate."
        )
    if (rows["scale"] == "difference").any():
        yield "Costs that are near zero natively are given as mean differences."
    if kinds := [text for kind, text in _INTERVALS.items() if (rows["interval"] == kind).any()]:
        yield f"Pointwise 95% intervals come from {listed(kinds, 'or')}; no outlier was dropped."
        yield (
            "A runtime is called equivalent to native if its 90% interval lies within a margin of "
            f"{selection.margins(rows)}; otherwise slower or faster if a t-test gives p below "
            f"{SIGNIFICANCE} after Holm's adjustment over the primary metrics of that case and "
            "runtime (for another metric, over all of them); and otherwise inconclusive. It is no "
            "worse than native if the upper end of that interval is under the margin."
        )
    if (rows["interval"] == SEQUENTIAL).any():
        yield (
            f"Comparisons could stop after {listed(LOOKS, 'or')} blocks, once decided or unlikely "
            f"to be; each look had a two-sided level of {2 * LOOK_TAILS[0]:g} for a difference and "
            f"a one-sided level of {LOOK_TAILS[2]:g} for the margin."
        )
    yield from one_host_note(list(rows[rows["primary"]].to_dict("records")))
    if (rows["n"] < MIN_BLOCKS).any():
        yield f"Estimates from fewer than {MIN_BLOCKS} observations have no interval or verdict."
    if rows["flags"].str.contains("topped-up").any():
        yield "Some comparisons were given more blocks after a look at the first (topped-up)."


def methods_paragraph(results: Results) -> str:
    rows = _compared(results)
    if rows.empty:
        return "No runtime has been compared with native yet."
    sentences = [*_design(results, rows), *_statistics(rows)]
    planned = results.overhead.groupby(["case", "runtime"])[["n", "n_planned", "n_failed"]].max()
    if missing := (planned["n_planned"] - planned["n"]).clip(lower=0).sum():
        sentences.append(
            f"Of {planned['n_planned'].sum()} planned observations, {missing} gave no result "
            f"({planned['n_failed'].sum()} failed)."
        )
    if selection.is_emulated(results.overhead).any():
        sentences.append("Runs under emulation were left out of the comparison.")
    return " ".join(sentences)
