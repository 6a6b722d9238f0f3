"""What `tare try` prints of its round."""

import shlex
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import yaml

from tare.cli._study import print_columns
from tare.flags import FLAGS
from tare.measure.one_round import Round
from tare.measure.traits import traits_between
from tare.measure.witness import software_differences
from tare.study.plan import Comparison
from tare.units import format_duration

_TAIL_LINES = 10
_LONGEST_LINE = 300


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
    for key in ("library", "transport") if len(worlds) == 2 else ():
        if worlds[0][key] != worlds[1][key]:
            yield f"MPI {key}: {worlds[1][key]}, natively {worlds[0][key]}"


def print_round(comparison: Comparison, result: Round, study: Mapping[str, Any]) -> None:
    names = {"native": "native", "runtime": comparison.runtime.name}
    print(f"{comparison}: one round on {', '.join(result.hosts) or 'no node'}; nothing is stored")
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
    print("\n# For a study, such as config/studies/mine.yaml:")
    print(
        yaml.safe_dump(study, sort_keys=False, default_flow_style=None, allow_unicode=True), end=""
    )
