"""What `tare try` prints: its answers, or its one round."""

import math
import shlex
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import yaml

from tare.base.columns import FALLS_BACK
from tare.benchmarks.command import START_TIME
from tare.cli._study import print_columns
from tare.cli._try.one_round import Round
from tare.flags import FLAGS
from tare.measure.traits import traits_between
from tare.measure.witness import software_differences
from tare.present import causes
from tare.present.phrases import Row, shortened
from tare.study.plan import Comparison
from tare.units import format_duration

if TYPE_CHECKING:
    import pandas as pd

_TAIL_LINES = 10
_LONGEST_LINE = 300
_WIDTH = 116


def _section(title: str, lines: Iterable[str]) -> None:
    print(f"\n{title}")
    for line in lines:
        print(textwrap.indent(line, "  "))


def _run_lines(run: Mapping[str, Any]) -> Iterator[str]:
    for command in (run["command"], *run.get("further_commands", ())):
        yield f"$ {shlex.join(command)}"
    texts = {"standard output": run["stdout"], "standard error": run["stderr"], **run["files"]}
    for name, text in texts.items():
        if lines := text.rstrip().splitlines():
            yield f"{name}, its last {_TAIL_LINES} lines:" if lines[_TAIL_LINES:] else f"{name}:"
            yield from (f"| {line[:_LONGEST_LINE]}" for line in lines[-_TAIL_LINES:])
    end = "timed out" if run["exit_code"] is None else f"exit status {run['exit_code']}"
    yield f"{end} after {format_duration(run['wall_ns'] / 1e9)}"


def _print_metrics(result: Round, names: Mapping[str, str]) -> None:
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for side, readings in result.readings.items():
        for reading in readings:
            metric = f"{reading.metric.name} {reading.point}".strip()
            rows.setdefault((metric, reading.unit), {})[side] = f"{reading.value:.6g}"
    if rows:
        print("\nMetrics (one run a side and no warm-up, so a difference is no overhead yet)")
        cells = ([f"  {m}", u, *(v.get(side, "-") for side in names)] for (m, u), v in rows.items())
        print_columns(["  metric", "unit", *names.values()], cells)


def _differences(result: Round) -> Iterator[str]:
    native, other = (ranks[0] for ranks in result.seen["witness"].values())
    yield from (f"{name}: {told}" for name, told in traits_between(native, other).items())
    yield from software_differences(native, other)
    worlds = [world for world in result.seen.get("mpi", {}).values() if world]
    if len(worlds) == 2:
        libraries = [world["library"] for world in worlds]
        transports = [" and ".join(world["transport"]) for world in worlds]
        for what, (ours, theirs) in {"library": libraries, "transport": transports}.items():
            if ours != theirs:
                yield f"MPI {what}: {theirs}, natively {ours}"


def print_round(comparison: Comparison, result: Round) -> None:
    names = {"native": "native", "runtime": comparison.runtime.name}
    print(f"{comparison}: one round on {', '.join(result.hosts) or 'no node'}")
    for side, world in result.seen.get("mpi", {}).items():
        if fall_backs := world.get("fall_backs"):
            print(f"{FALLS_BACK} ({names[side]}: {' and '.join(fall_backs)}).")
    for side, run in result.runs.items():
        _section(names[side], _run_lines(run))
    _print_metrics(result, names)
    if "witness" in result.seen:
        _section("What the witness saw differ from native", [*_differences(result)] or ["nothing"])
    if result.flags:
        told = (f"{flag}: {' '.join(FLAGS.get(flag, ()))}" for flag in sorted(result.flags))
        _section("Flags that its rows would carry", told)
    if result.problems:
        _section("Why a study would fail this block", map(str, result.problems))


def estimate_words(row: "pd.Series[Any]") -> str:
    """With enough digits to tell an end from the margin."""
    estimate, low, high = row["overhead_pct"], row["ci_low"], row["ci_high"]
    if math.isnan(low):
        return f"{estimate:+.1f}%"
    digits = 2 if min(abs(abs(end) - row["margin"]) for end in (low, high)) < 0.1 else 1
    return f"{estimate:+.{digits}f}% [{low:+.{digits}f}, {high:+.{digits}f}]"


def heading(table: "pd.DataFrame") -> str:
    row = table[table["primary"]].iloc[0]
    native = f"{row['native']:.3g} {row['unit']}".rstrip()
    return (
        f"{row['case']}: {row['metric']} is {native} natively. "
        f"What each runtime adds, against a margin of {row['margin']:g}%:"
    )


def answer(table: "pd.DataFrame") -> str:
    """One runtime's line."""
    row = table[table["primary"]].iloc[0]
    starts = table.loc[table["metric"] == START_TIME, "diff"].dropna()
    start = f"start {round(starts.iloc[0]):+d} ms, then " if len(starts) else ""
    how = "pairs in turns" if row["pairing"] == "turns" else f"whole pairs: {row['pairing_reason']}"
    reason = f" {row['reason']}" if row["verdict"] == "withheld" else ""
    return f"{start}{estimate_words(row)}  {row['verdict']}  ({row['n_runs']} {how}){reason}"


def _print_wrapped(lines: Iterable[str], indent: str = "") -> None:
    wrapper = textwrap.TextWrapper(_WIDTH, indent, f"{indent}  ", break_on_hyphens=False)
    wrapper.break_long_words = False
    for line in lines:
        print(wrapper.fill(line))


def print_answer(
    tables: Mapping[str, "pd.DataFrame"], width: int, is_first: bool, in_full: bool
) -> None:
    """One runtime's. `in_full` adds the causes, where the time went, and what differs."""
    rows: dict[str, list[Row]] = {name: list(t.to_dict("records")) for name, t in tables.items()}
    _print_wrapped(causes.fall_back_lines(rows["differences"]))
    if is_first:
        print(heading(tables["overhead"]))
    print(f"  {rows['overhead'][0]['runtime']:<{width}}  {answer(tables['overhead'])}", flush=True)
    if parts := [row for row in rows.get("explanation", ()) if row["primary"]]:
        _print_wrapped(causes.cause_lines(parts), "    ")
        if command := causes.command_in(parts):
            print(f"    To run it so:\n      {command}")
        if not rows["time_spent"]:
            print(
                "    Its processes were not seen: a run is under 30 ms, or they are out of reach."
            )
    if in_full and rows["time_spent"]:
        _section(
            "Where the time went, in one untimed run of each side",
            causes.time_lines(rows["time_spent"]),
        )
    # Every container has its namespaces.
    differing = [row for row in rows["differences"] if row["value"] != "its own"]
    if in_full and differing:
        print("\nWhat differs, which need not be a cause")
        cells = (
            [f"  {r['what']}", *(shortened(r[s], 44) for s in ("native", "value"))]
            for r in differing
        )
        print_columns(["  what", "native", differing[0]["runtime"]], cells)


def print_study(study: Mapping[str, Any], cached: str, in_project: bool) -> None:
    print("", *textwrap.wrap(cached, 100, break_on_hyphens=False), sep="\n")
    where = "" if in_project else ", in a project that `tare init FOLDER` has made"
    print(f"\n# For a study on Slurm, save this as config/studies/mine.yaml{where}.")
    print("# Then run: snakemake --profile slurm --config study=mine")
    text = yaml.safe_dump(
        {"blocks": "auto", **study}, sort_keys=False, default_flow_style=None, allow_unicode=True
    )
    print(text, end="")
