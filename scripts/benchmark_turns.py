"""What turns gain and whether they hide anything, on real runs under Apptainer.

Run it on a quiet machine with two cores or more, in a folder outside /tmp that may hold its images
and inputs. It needs gcc, xz, python3 and hyperfine, Charliecloud for FUSE, and root for the CPU
quota. It measures as `tare try` does, stores no record, and prints the tables of docs/method.md.

  programs    GROMACS, LAMMPS, xz and Python: turns against whole runs and hyperfine
  neighbour   xz and Python beside a process that sweeps memory on another core
  bias        the same programs against `control`
  control     false alarms, in many trials of a short program
  planted     +5% of work
  hidden      costs of 3% that turns could hide
"""

import argparse
import contextlib
import json
import math
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tare.analysis.verdicts import DECIDED, REASSURING
from tare.base.errors import TareError
from tare.base.looks import LOOKS
from tare.base.subprocesses import run
from tare.cli._try.building import built
from tare.cli._try.command_study import command_study
from tare.cli._try.until_decided import Measuring, table_of
from tare.measure.command_line import SIDES
from tare.measure.driver import Driver
from tare.measure.processes import stop_on_signals
from tare.records.shapes import Paired
from tare.study.document import Document
from tare.study.load import load_plan
from tare.study.plan import Comparison

_FILES = Path("benchmark-turns").absolute()
_PYTHON = """\
import collections, json, random, re
random.seed(1)
counts = collections.Counter()
for _ in range(22):
    rows = [{"id": n, "name": f"w{random.random():.4f}", "x": n / 7} for n in range(20_000)]
    counts.update(re.findall(r"w0\\.\\d\\d", json.dumps(sorted(rows, key=lambda row: row["name"]))))
print(len(counts))
"""
_NEIGHBOUR = "a = bytearray(2**28)\nwhile True: a[: 2**27] = a[2**27 :]"
_HELPER = """\
import os, sys, time
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
while os.getppid() == int(sys.argv[1]):
    time.sleep(0.0097)
    end = time.thread_time() + 0.0003
    while time.thread_time() < end: pass
"""
_COST = 0.03
# Loading a program from a .sif costs some milliseconds, which would add to what is planted.
_PLAIN = "apptainer-sandbox"
# By kind, a dose that costs much more than 3%. Whole runs then tell which one costs that.
_LARGE_DOSES = {"fsync": 200, "fuse": 30_000, "cache": 0.5}
_HIDDEN = (
    *("poll", "poll, own clock", "sleep", "sleep, own clock", "stall", "helper", "quota"),
    *("cache", "fuse", "fsync", "syscalls"),
)

_Row = dict[Any, Any]


def _make_files() -> None:
    (_FILES / "planted/bin").mkdir(parents=True, exist_ok=True)
    source = Path(__file__).with_name("planted_costs.c")
    run(["gcc", "-O2", "-Wall", "-Wextra", "-Werror", source, "-o", _FILES / "planted/bin/planted"])
    dice = random.Random(1)
    words = [dice.randbytes(dice.randint(1, 5)).hex() for _ in range(5000)]
    (_FILES / "text").write_text(" ".join(dice.choices(words, k=300_000)))
    (_FILES / "planted/data").write_text(" ".join(dice.choices(words, k=4_600_000)))
    (_FILES / "script.py").write_text(_PYTHON)
    (_FILES / "helper.py").write_text(_HELPER)


def _comparison(study: dict[str, Any], runtime: str = "apptainer") -> Comparison:
    document = Document("benchmark", {**study, "runtimes": [runtime], "blocks": 1})
    return load_plan({}, document).comparisons[0]


def _study(name: str) -> dict[str, Any]:
    built_in = {
        "gromacs": {"benchmark": "gromacs", "atoms": 6000, "steps": 600, "threads": 2},
        "lammps": {"benchmark": "lammps", "atoms": 32_000, "steps": 200, "ranks_per_node": 2},
    }
    commands = {
        "xz": ["xz", "-T1", "-k", str(_FILES / "text")],
        "python": ["/usr/bin/python3", str(_FILES / "script.py")],
    }
    if name in built_in:
        return {"cases": [{**built_in[name], "name": name}]}
    return command_study(commands[name], [], {"name": name}, {})


def _whole(comparison: Comparison) -> Comparison:
    case = replace(comparison.case, pairing="whole")
    vars(case)["input_folder"] = comparison.case.input_folder
    return replace(comparison, case=case)


def _primary(comparison: Comparison, records: Sequence[Paired]) -> _Row:
    table = table_of(comparison, records)
    return table[table["primary"]].to_dict("records")[0]


@dataclass
class _Timed(Measuring):
    """Notes the time of its first verdict, and goes on unless it `stops`."""

    stops: bool = False
    decided_at: float = math.nan

    def is_enough(self) -> bool:
        is_look = len(self.records) in LOOKS and math.isnan(self.decided_at)
        if is_look and _primary(self.comparison, self.records)["verdict"] in DECIDED:
            self.decided_at = time.monotonic()
        return self.stops and super().is_enough()


def _measure(comparison: Comparison, seconds: float, stops: bool) -> _Row:
    """Its primary row, with `seconds` of node time in all and until the first verdict."""
    began, timed = time.monotonic(), _Timed(comparison, stops=stops)
    records, decided = timed.run(seconds).records, timed.decided_at - began
    row = _primary(comparison, records) | {"seconds": time.monotonic() - began}
    if math.isnan(decided) and row["verdict"] in DECIDED:
        decided = row["seconds"]
    with (_FILES / "pairs.jsonl").open("a") as log:
        pairs = [pair for each in records for pair in each.content["pairing"]["pairs"]]
        print(json.dumps({"row": row, "pairs": pairs}), file=log)
    return row | {"decided": decided, "price": (100 * row["se"]) ** 2 * row["seconds"]}


def _hyperfine(comparison: Comparison, seconds: float, run_seconds: float) -> float:
    """Variance times time, by the spread that hyperfine itself reports, which leaves out drift."""
    driver, count = Driver(comparison, {}), max(5, int(seconds / 2 / run_seconds))
    with driver.held():
        driver.set_up()
        sides, report = driver.sides, _FILES / "hyperfine.json"
        sides.node.reset(sides.command.files)
        lines = [shlex.join(sides.lines.argv(side, sides.command)) for side in SIDES]
        options = ["-N", "--warmup=1", f"--runs={count}", f"--export-json={report}"]
        options += ["--prepare", "rm -f text.xz md.log ener.edr state.cpt"]
        began, environment = time.monotonic(), sides.lines.environment("runtime")
        run(["hyperfine", *options, *lines], env=environment, cwd=sides.lines.folder)
        took = time.monotonic() - began
    results = json.loads(report.read_text())["results"]
    return sum(float(100 * each["stddev"] / each["mean"]) ** 2 for each in results) / count * took


def _line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def _heading(*cells: str) -> None:
    print()
    _line(*cells)
    print("|---" * len(cells) + "|")


def _shown(row: _Row) -> str:
    how = row["pairing"] + (f" ({row['pairing_reason']})" if row["pairing_reason"] else "")
    return (
        f"{row['overhead_pct']:+.2f}% [{row['ci_low']:+.2f}, {row['ci_high']:+.2f}] "
        f"`{row['verdict']}`, {row['n_runs']} pairs in {row['seconds']:.0f} s, {how}"
    )


def _spread(row: _Row) -> str:
    return f"{100 * row['se'] * math.sqrt(row['n_runs']):.2f}%"


def programs(args: argparse.Namespace) -> None:
    _heading(
        *("Program", "Default", "Verdict after", "Whole runs", "Spread of a pair, default / whole"),
        *("Gain over whole runs", "Gain over hyperfine"),
    )
    gains = []
    for name in args.only or ("gromacs", "lammps", "xz", "python"):
        with built(comparison := _comparison(_study(name))):
            row = _measure(comparison, args.seconds, stops=False)
            whole = _measure(_whole(comparison), args.seconds / 3, stops=False)
            theirs = _hyperfine(comparison, args.seconds / 3, whole["seconds"] / whole["n"] / 2)
        gains.append((whole["price"] / row["price"], theirs / row["price"]))
        spreads = f"{_spread(row)} / {_spread(whole)}"
        cells = (_shown(row), f"{row['decided']:.0f} s", _shown(whole), spreads)
        _line(name, *cells, *(f"{gain:.1f}" for gain in gains[-1]))
    means = (f"{statistics.geometric_mean(each):.1f}" for each in zip(*gains, strict=True))
    _line("geometric mean", "", "", "", "", *means)


def neighbour(args: argparse.Namespace) -> None:
    _heading("Program, beside a neighbour", "Default", "Spread of a pair")
    for name in args.only or ("xz", "python"):
        words = ["taskset", "-c", str(max(os.sched_getaffinity(0))), sys.executable, "-c"]
        with built(comparison := _comparison(_study(name))):
            sweeping = subprocess.Popen([*words, _NEIGHBOUR])
            try:
                row = _measure(comparison, args.seconds, stops=True)
            finally:
                sweeping.kill()
                sweeping.wait()
        _line(name, _shown(row), _spread(row))


def bias(args: argparse.Namespace) -> None:
    _heading("Program, against `control`", "Default", "Standard error")
    for name in args.only or ("gromacs", "lammps", "xz", "python"):
        with built(comparison := _comparison(_study(name), "control")):
            row = _measure(comparison, args.seconds, stops=False)
        _line(name, _shown(row), f"{100 * row['se']:.2f}%")


def _planted(kind: str, dose: float, args: argparse.Namespace) -> dict[str, Any]:
    words = ["planted", kind.partition(",")[0], str(dose), str(args.steps)]
    case = {"benchmark": "command", "name": kind, "program": "planted"}
    metrics = [{"name": "took", "pattern": r"took (\S+)"}] if "own clock" in kind else []
    return {
        "programs": {"planted": {"prefix": str(_FILES / "planted")}},
        "cases": [{**case, "command": [*words, str(_FILES / "planted/data")], "metrics": metrics}],
    }


def _trials(comparison: Comparison, args: argparse.Namespace) -> pd.DataFrame:
    with built(comparison):
        rows = [_measure(comparison, args.seconds, stops=True) for _ in range(args.trials)]
    return pd.DataFrame(rows)


def _counts(column: "pd.Series[str]") -> str:
    return ", ".join(f"{count} {word}" for word, count in Counter(column).most_common())


def _trial_table(name: str, rows: pd.DataFrame, truth: float) -> None:
    _heading("Trials of", "Verdicts", "Pairing", "Interval holds the truth", "Mean estimate")
    holds = ((rows["ci_low"] <= truth) & (truth <= rows["ci_high"])).sum()
    estimates = rows["overhead_pct"]
    mean = f"{estimates.mean():+.2f}% (se {estimates.std() / math.sqrt(len(rows)):.2f})"
    _line(name, _counts(rows["verdict"]), _counts(rows["pairing"]), f"{holds} of {len(rows)}", mean)


def control(args: argparse.Namespace) -> None:
    _trial_table("`control`", _trials(_comparison(_planted("none", 0, args), "control"), args), 0)


def planted(args: argparse.Namespace) -> None:
    # By the program's own clock, which leaves out what loading it from the image costs.
    comparison = _comparison(_planted("work, own clock", 0.05, args))
    _trial_table("+5% of work", _trials(comparison, args), 5)


@contextlib.contextmanager
def _cgroup_with_quota() -> Iterator[Path]:
    top = Path("/sys/fs/cgroup")
    folder = (top / "cpu" if (top / "cpu").is_dir() else top) / f"tare-benchmark-{os.getpid()}"
    folder.mkdir()
    try:
        quota = str(round(100_000 / (1 + _COST)))
        (folder / ("cpu.max" if folder.parent == top else "cpu.cfs_quota_us")).write_text(quota)
        yield folder
    finally:
        folder.rmdir()


def _wrapped(study: dict[str, Any], first: str) -> Comparison:
    """Under an Apptainer that does this before each launch of the program."""
    plain = _comparison(study)
    (runtime := plain.runtime.on(plain.site)).install()
    real, wrapper = Path(runtime.program()), _FILES / "apptainer"
    wrapper.write_text(
        f"#!/bin/bash\nif [[ $* == *tare-watch* ]]; then {first}\nfi\nPATH={real.parent}:$PATH\n"
        f'exec {real} "$@"\n'
    )
    wrapper.chmod(0o755)
    variant = {"runtime": _PLAIN, "binary": str(wrapper)}
    return _comparison({**study, "variants": {"wrapped": variant}}, "wrapped")


@contextlib.contextmanager
def _costing_3_percent(kind: str, args: argparse.Namespace) -> Iterator[Comparison]:
    # For root, Apptainer has the kernel mount its image. Charliecloud always goes through FUSE.
    dose, runtime = _COST, "charliecloud-squashfs" if kind == "fuse" else _PLAIN
    if large := _LARGE_DOSES.get(kind):
        with built(probe := _comparison(_planted(kind, large, args), runtime)):
            cost = _measure(_whole(probe), 12, stops=False)["overhead_pct"] / 100
        if cost < 2 * _COST:
            raise TareError(f"a large dose of {kind} costs only {cost:.1%}.", "leave it out.")
        dose = large * _COST / cost
    study = _planted(kind, dose, args)
    if kind == "helper":
        yield _wrapped(study, f"{sys.executable} -IS {_FILES}/helper.py $$ &")
    elif kind == "quota":
        with _cgroup_with_quota() as cgroup:
            yield _wrapped(study, f"echo $$ >{cgroup}/cgroup.procs")
    else:
        yield _comparison(study, runtime)


def hidden(args: argparse.Namespace) -> None:
    _heading("Cost of 3%", "Verdicts", "Pairing", "Estimates", "Upper ends", "Whole runs")
    for kind in args.only or _HIDDEN:
        with _costing_3_percent(kind, args) as comparison:
            rows, whole = _trials(comparison, args), "not needed"
            # No share of reassuring verdicts is lower than none.
            if rows["verdict"].isin(REASSURING).any():
                theirs = _trials(_whole(comparison), args)
                whole = f"{_counts(theirs['verdict'])}; {theirs['overhead_pct'].mean():+.1f}%"
        numbers = (", ".join(f"{x:+.1f}" for x in rows[n]) for n in ("overhead_pct", "ci_high"))
        _line(kind, _counts(rows["verdict"]), _counts(rows["pairing"]), *numbers, whole)


def main() -> None:
    parts = {each.__name__: each for each in (programs, neighbour, bias, control, planted, hidden)}
    raw = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=raw)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seconds", type=float, default=240, help="for a program, or a trial")
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--steps", type=int, default=400, help="millions, of the planted program")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these programs or costs")
    args = parser.parse_args()
    if missing := [name for name in ("gcc", "xz", "hyperfine") if not shutil.which(name)]:
        raise TareError(f"there is no {missing[0]}.", "install it.")
    stop_on_signals()
    _make_files()
    parts[args.part](args)
    print(f"\nLoad: {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    try:
        main()
    except TareError as error:
        sys.exit(f"benchmark_turns: {error}")
