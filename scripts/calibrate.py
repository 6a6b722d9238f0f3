"""How often Tare is right on this machine: false alarms, and planted slowdowns, on real runs.

Run it in a project's root, on a quiet machine. It calls the workflow's own driver and stopping
rule on a short loop, keeps its records in a temporary folder, and prints the table of
docs/method.md.
Exits 1 if the control's intervals miss zero too often to be 5%.
"""

import argparse
import contextlib
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from unittest import mock

import pandas as pd
from scipy.stats import binomtest

from tare import layout, machine
from tare.analysis.overhead import overhead_table
from tare.analysis.rows.case_rows import case_rows
from tare.analysis.rows.frames import frames
from tare.analysis.stopping import decisions
from tare.analysis.verdicts import MIN_BLOCKS
from tare.base.errors import TareError
from tare.base.looks import LOOKS
from tare.benchmarks.contract import Workload
from tare.images.recipe import Image
from tare.measure.allocation import Allocation
from tare.measure.command_line import SIDES, CommandLines, Side
from tare.measure.driver import measure_block
from tare.measure.sides import Sides
from tare.records.progress import ComparisonProgress
from tare.run.building import ensure_built
from tare.runtimes.contract import Runtime
from tare.runtimes.native import Control
from tare.study.case import AUTO, Case
from tare.study.plan import Block, Comparison
from tare.study.settings import load_settings, load_site
from tare.study.site import RuntimeChoice

PLANTED_PCT = (1, 3, 5)
_PROMISED_MISSES = 0.05
# The planted arms get one trial for each so many of the control's.
_CONTROLS_PER_PLANTED = 4
_BACK_TO_BACK_RUNS = 30
# Iterations of a few milliseconds, which run whole. scripts/benchmark_turns.py does turns.
_ONE_RUN = 2_000_000


class Planted(Control):
    """Native, doing as many percent more work as its one flag says."""

    name = "planted"


def _planted_pct(runtime: Runtime) -> int:
    return int(runtime.flags[0]) if isinstance(runtime, Planted) else 0


class PlantingLines(CommandLines):
    """Gives the planted side its further iterations."""

    def program_words(self, side: Side, argv: Sequence[str]) -> list[str]:
        if argv[0] == "bin/tare-loop":
            iterations = int(argv[-1]) * (100 + _planted_pct(self.runtimes[side])) // 100
            argv = [*argv[:-1], str(iterations)]
        return super().program_words(side, argv)


@dataclass(frozen=True)
class PlantedChoice(RuntimeChoice):
    @property
    def kind(self) -> type[Runtime]:
        return Planted


def _measure(block: Block) -> None:
    """Without the check, a slowdown that was never planted would count as one that was missed."""
    content: dict[str, Any] = {}
    measure_block(block, content)
    timed = (run for run in content["runs"] if run.get("round") == 1)
    done = {run["side"]: int(run["stdout"].split()[0]) for run in timed}
    percent = _planted_pct(block.comparison.runtime.on(block.comparison.site))
    if done["runtime"] != done["native"] * (100 + percent) // 100:
        raise TareError(
            f"the runtime's side did {done['runtime']} iterations and native {done['native']}, "
            f"which is not {percent}% more.",
            "use the script from the same version of Tare as the workflow.",
        )


def _tables(comparisons: Sequence[Comparison]) -> tuple[pd.DataFrame, pd.DataFrame]:
    tables = frames(case_rows(map(ComparisonProgress.of, comparisons), {}))
    measurements = tables["measurements"]
    return measurements[measurements["primary"]], tables["comparisons"]


def paired_trials(trials: Sequence[Comparison]) -> pd.DataFrame:
    """Their overhead rows. As in the workflow, they take turns, and each goes from look to look."""
    rows = []
    while trials:
        for block in sorted((b for t in trials for b in t.blocks), key=lambda b: b.number):
            if not block.record.exists():
                _measure(block)
        measurements, comparisons = _tables(trials)
        further = {(d.case, d.runtime): d.next_look for d in decisions(measurements, comparisons)}
        table = overhead_table(measurements, comparisons)
        rows.append(
            table[[not further.get(key) for key in zip(table.case, table.runtime, strict=True)]]
        )
        looks = ((t, further.get((t.case.name, t.runtime.name))) for t in trials)
        trials = [replace(trial, n_blocks=look) for trial, look in looks if look]
    return pd.concat(rows)


def back_to_back_trial(comparison: Comparison) -> pd.DataFrame:
    """All runs of one side first. Not flagged, to show the verdicts that Tare withholds."""
    allocation, case = Allocation(comparison, secrets.token_hex(6)), comparison.case
    rows: list[dict[str, Any]] = []
    with allocation.held():
        allocation.on_each("set_up")
        sides = Sides(allocation, allocation.on_each("facts"))
        workload = Workload({"work": "compute", "iterations": _ONE_RUN})
        command = case.benchmark.command(workload, sides.setting)
        for side in SIDES:
            sides.run(side, command, "warm-up")
            for _ in range(_BACK_TO_BACK_RUNS):
                reading = case.benchmark.read(workload, sides.run(side, command, "timed"))
                rows.append({"side": side, "block": len(rows), "value": reading.readings[0].value})
    table = pd.DataFrame(rows).assign(site=comparison.site.label, runtime="back-to-back")
    return table.assign(better="lower", scale="ratio", primary=True, paired=False)


def _trials(control: Comparison, count: int, seconds: float) -> Iterator[pd.DataFrame]:
    """All kinds in turn, so that they meet the same noise. Each trial is a site of its own."""
    start = time.monotonic()
    for first in range(0, count, _CONTROLS_PER_PLANTED):
        names = [f"trial-{n}" for n in range(first, min(count, first + _CONTROLS_PER_PLANTED))]
        controls = [
            replace(
                control, site=replace(control.site, label=n), case=replace(control.case, name=n)
            )
            for n in names
        ]
        is_on_time = time.monotonic() - start <= seconds * (first + 1) / count
        planted = [
            replace(controls[0], runtime=PlantedChoice(f"planted-{pct}", Planted.name, (str(pct),)))
            for pct in (PLANTED_PCT if is_on_time or not first else ())
        ]
        yield paired_trials([*controls, *planted])
        yield overhead_table(pd.concat(map(back_to_back_trial, controls)))
        for name in names:
            shutil.rmtree(layout.RAW / name)
        print(f"{first + len(names)} of {count} trials", end="\r", file=sys.stderr, flush=True)


def _share(hits: "pd.Series[bool]") -> str:
    limits = binomtest(int(hits.sum()), len(hits)).proportion_ci()
    # One trial in 200 must not round to none.
    percent = round(100 * hits.mean(), 1)
    return f"{percent:g}% [{100 * limits.low:.0f}, {100 * limits.high:.0f}]"


def report(rows: pd.DataFrame) -> bool:
    """Whether the control's intervals miss zero no more often than promised."""
    headings = (
        *("Design", "True overhead", "Trials", "Called `slower` or `faster`"),
        *("Called no worse", "Interval covers the truth", "Median estimate", "Mean n"),
    )
    print("| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")
    kinds = {"control": ("paired `control`", 0), "back-to-back": ("back to back", 0)}
    kinds |= {f"planted-{percent}": ("paired, planted", percent) for percent in PLANTED_PCT}
    for runtime, (design, true) in kinds.items():
        own = rows[rows["runtime"] == runtime]
        hits = (
            own["verdict"].isin(["slower"] if true else ["slower", "faster"]),
            own["no_worse"] == "true",
            (own["ci_low"] <= true) & (true <= own["ci_high"]),
        )
        cells = (design, f"{true}%", str(len(own)), *map(_share, hits))
        print(f"| {' | '.join(cells)} | {own.overhead_pct.median():+.1f}% | {own.n.mean():.1f} |")
    control = rows[rows["runtime"] == "control"]
    alarms = (control["ci_low"] > 0) | (control["ci_high"] < 0)
    test = binomtest(int(alarms.sum()), len(alarms), _PROMISED_MISSES, alternative="greater")
    return bool(test.pvalue >= 0.05)


def _control(args: argparse.Namespace) -> Comparison:
    site, runtimes = load_site(load_settings({}))
    iterations = args.iterations or _ONE_RUN
    workload = Workload({"work": "compute", "iterations": iterations})
    case = Case("syscalls", workload, chosen_rounds=args.rounds, auto_rounds=not args.rounds)
    image = Image(case.benchmark.recipe, site.anchor_folder)
    ensure_built(site, image)
    design = {} if args.blocks else {"auto": True}
    return Comparison(site, case, runtimes["control"], image, args.blocks or LOOKS[0], design)


def count_or_auto(text: str) -> int | None:
    if text != AUTO and int(text) < 1:
        raise ValueError(text)
    return None if text == AUTO else int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=40, help="of the control")
    parser.add_argument("--blocks", type=count_or_auto, help="in a trial (default: auto)")
    parser.add_argument("--rounds", type=count_or_auto, help="in a block (default: auto)")
    parser.add_argument("--iterations", type=int, help="in a run")
    parser.add_argument("--seconds", type=float, default=1200, help="plant less to end by then")
    args = parser.parse_args()
    if min(args.trials, args.seconds) < 1 or (args.blocks or MIN_BLOCKS) < MIN_BLOCKS:
        parser.error(f"give at least 1 trial, 1 second and {MIN_BLOCKS} blocks")
    if args.iterations is not None and args.iterations < 1000:
        parser.error("give at least 1000 iterations")
    control, resources, start = _control(args), layout.RESOURCES.resolve(), time.monotonic()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        mock.patch("tare.measure.sides.CommandLines", PlantingLines),
    ):
        layout.RESOURCES.symlink_to(resources)
        rows = pd.concat(_trials(control, args.trials, args.seconds))
    is_calibrated, paired = report(rows), rows[rows["runtime"] == "control"]
    print(
        f"\nblocks: {args.blocks or AUTO}, rounds: {args.rounds or AUTO}, "
        f"{paired['native'].median():.1f} ms a run, {time.monotonic() - start:.0f} s in all, on "
        f"{machine.identity()['cpu']} at a load of {os.getloadavg()[1]:.1f}. "
        "Brackets are exact 95% intervals."
    )
    print(f"The control's misses are {'' if is_calibrated else 'NOT '}consistent with 5%.")
    return 0 if is_calibrated else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except TareError as error:
        sys.exit(f"calibrate: {error}")
