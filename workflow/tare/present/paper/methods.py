"""How the study was done, from its records: the set-up table and the methods paragraph."""

from collections.abc import Iterator

import pandas as pd

from tare import __version__
from tare.analysis.intervals import FIXED_LEVEL, LOOK_LEVEL, RESAMPLES
from tare.analysis.results import Results
from tare.analysis.verdicts import MIN_BLOCKS, MIN_LAUNCHES
from tare.base.looks import LOOKS
from tare.present import selection
from tare.present.about import About
from tare.present.paper.markup import Table, TableRow
from tare.present.phrases import listed, one_host_note

BIBLIOGRAPHY = rf"""@misc{{tare,
  author = {{{{The Tare authors}}}},
  title = {{Tare}},
  note = {{Version {__version__}. Software under the MIT licence}},
}}

@article{{snakemake,
  author = {{M{{\"o}}lder, Felix and others}},
  title = {{Sustainable data analysis with {{Snakemake}}}},
  journal = {{F1000Research}},
  volume = {{10}},
  pages = {{33}},
  year = {{2021}},
}}
"""
_MACHINE = {
    "cpu": "CPU",
    "architecture": "Architecture",
    "cpus": "CPUs per node",
    "memory_gib": "Memory per node (GiB)",
    "kernel": "Linux kernel",
    "governor": "Frequency governor",
    "privilege": "Privilege",
}


def _span(numbers: "pd.Series[int]") -> str:
    return " to ".join(dict.fromkeys(map(str, (numbers.min(), numbers.max()))))


def _counted(count: str, noun: str) -> str:
    return f"{count} {noun}{'' if count == '1' else 's'}"


def _ids(table: pd.DataFrame) -> str:
    return ",".join(sorted(set(table["record"])))


def version_of(part: pd.DataFrame) -> str:
    return listed((v for v in part["runtime_version"] if v != "none"), "or")


def _rounds(results: Results) -> str:
    return _span(results.runs.groupby("record")["round"].nunique())


def _compared(results: Results) -> pd.DataFrame:
    rows = selection.judged(results.overhead)
    return rows[rows["n"] > 0]


def _work(rows: pd.DataFrame, about: About) -> dict[str, str]:
    """By benchmark: the versions of its programs, and its sizes."""
    return {about.spec.label(n): about.work.get(n, "") for n in rows["benchmark"].unique()}


def _facts(results: Results, about: About) -> Iterator[tuple[str, str, str]]:
    made, rows, every = results.provenance, _compared(results), _ids(results.measurements)
    yield "Site", listed(map(about.spec.label, results.overhead["site"])), every
    if len(made):
        yield from ((label, listed(made[name], "or"), every) for name, label in _MACHINE.items())
        yield "Nodes used", str(len(set(",".join(made["hosts"]).split(",")))), every
        for part in selection.split(made, ["runtime"]):
            if version := version_of(part):
                yield about.spec.label(selection.first(part)["runtime"]), version, _ids(part)
        yield from ((name, text, every) for name, text in _work(rows, about).items() if text)
        yield "Tare", listed(made["tare"], "or"), every
        days = made["started"].min()[:10], made["finished"].max()[:10]
        yield "Measured (UTC)", " to ".join(dict.fromkeys(days)), every
        yield "Design", "blocks paired with native, in random order", every
        yield "Rounds per block", _rounds(results), every
    elif len(rows):
        yield "Design", "separate jobs, unpaired (imported logs)", every
    if len(rows):
        yield "n per case and runtime", _span(rows["n"]), every
        yield "Margin", selection.margins(rows), every


def setup_table(results: Results, about: About) -> Table:
    facts = list(_facts(results, about))
    rows = [TableRow([name, value]) for name, value, _ in facts]
    data = pd.DataFrame(facts, columns=["item", "value", "records"])
    return Table(["Item", "Value"], [r"p{0.36\linewidth}", r"p{0.58\linewidth}"], rows, "", data)


def _design(results: Results, rows: pd.DataFrame, about: About) -> Iterator[str]:
    made, runtimes = results.provenance, [r for r in rows["runtime"].unique() if r != "control"]
    label, tool = about.spec.label, listed(made["tare"]) if len(made) else __version__
    tool = f"Tare {tool} (The Tare authors), a Snakemake workflow (Mölder et al., 2021)"
    if made.empty:
        yield (
            f"We compared {listed(map(label, runtimes))} with native execution using {tool}, from "
            f"the logs of separate jobs ({_span(rows['n'])} on each side). The jobs were not "
            "paired, so differences between nodes and over time are part of each estimate."
        )
        return
    versions = {name: version_of(made[made["runtime"] == name]) for name in runtimes}
    named = [f"{label(name)} ({text})" if text else label(name) for name, text in versions.items()]
    cpu, cpus, memory, kernel = (
        listed(made[name], "or") for name in ("cpu", "cpus", "memory_gib", "kernel")
    )
    yield (
        f"We compared {listed(named) or 'a control'} with native execution using "
        f"{tool}, on {cpu} nodes with {cpus} CPUs and {memory} GiB of memory "
        f"(Linux {kernel}; privilege: {listed(made['privilege'])})."
    )
    ran = (f"{name} ({text})" if text else name for name, text in _work(rows, about).items())
    yield f"We ran {listed(ran)}."
    yield (
        f"Each case and runtime was measured in {_counted(_span(rows['n']), 'block')}. A block ran "
        "the runtime and native on the same nodes: a warm-up, then "
        f"{_counted(_rounds(results), 'round')} of both in a seeded random order."
    )
    if "turns" in set(rows.get("pairing", ())):
        yield (
            "Where it was valid, both sides were started together and took turns on the same cores "
            "every 20 to 200 ms; upper ends were widened for what turns could hide, and absolute "
            "values come from whole runs."
        )
    differing = rows.loc[rows["flags"].str.contains("different-binaries"), "case"]
    if len(differing):
        yield f"The two sides ran different binaries in {listed(map(about.spec.case, differing))}."
    else:
        yield "Both sides ran the same binaries and libraries."
    if (rows["runtime"] == "control").any():
        yield "A control, native against itself, shows the noise."


def _statistics(rows: pd.DataFrame) -> Iterator[str]:
    if (rows["scale"] == "ratio").any():
        yield (
            "Overhead is the runtime's total cost over native's total cost, minus one, where cost "
            "is a time or the inverse of a rate."
        )
    if (rows["scale"] == "difference").any():
        yield "Costs that are near zero natively are given as differences of means."
    if rows["level"].notna().any():
        units = listed(sorted(rows.loc[rows["level"].notna(), "resampled"]), "or")
        yield (
            f"Intervals come from a symmetric studentized bootstrap over {units}, with "
            f"{RESAMPLES:,} resamples; no outlier was dropped."
        )
        yield (
            f"Against a margin of {selection.margins(rows)}, a runtime is called slower if its "
            "whole interval is above the margin, faster if it is below minus the margin, "
            "equivalent if it lies between the two, and no worse if its upper end is below the "
            f"margin. The last three need {MIN_LAUNCHES} fresh launches a side, of which at most "
            "1% failed."
        )
    if (rows["level"] == FIXED_LEVEL).any():
        yield f"The level is {FIXED_LEVEL:g}% where the number of blocks was fixed in advance."
    if (rows["level"] == LOOK_LEVEL).any():
        yield (
            "Where the number of blocks depended on the results, a comparison was judged after "
            f"{listed(LOOKS, 'or')} blocks, at a level of {LOOK_LEVEL:g}%."
        )
    primary = rows[rows["primary"]]
    yield from one_host_note(list(primary.to_dict("records")))
    if (rows["n"] < MIN_BLOCKS).any():
        yield f"Estimates from fewer than {MIN_BLOCKS} observations have no interval or verdict."
    if withheld := (primary["verdict"] == "withheld").sum():
        yield f"The verdict was withheld for {withheld} of {_counted(str(len(primary)), 'result')}."


def methods_paragraph(results: Results, about: About) -> str:
    rows = _compared(results)
    if rows.empty:
        return "No runtime has been compared with native yet."
    sentences = [*_design(results, rows, about), *_statistics(rows)]
    overhead = results.overhead.assign(is_short=results.overhead["flags"].str.contains("missing-"))
    planned = overhead.groupby(["case", "runtime"])[
        ["n", "n_planned", "n_failed", "is_short"]
    ].max()
    if missing := (planned["n_planned"] - planned["n"])[planned["is_short"]].clip(lower=0).sum():
        sentences.append(
            f"Of {planned['n_planned'].sum()} planned observations, {missing} gave no result "
            f"({planned['n_failed'].sum()} failed)."
        )
    if selection.is_emulated(results.overhead).any():
        sentences.append("Runs under emulation were left out of the comparison.")
    return " ".join(sentences)
