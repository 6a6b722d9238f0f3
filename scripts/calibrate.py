"""How often Tare is right on this machine: false alarms, and planted slowdowns, on real runs.

Run it in a project's root, on a quiet machine. It calls the workflow's own driver on a loop of a
few milliseconds, keeps its records in a temporary folder, and prints the table of docs/method.md.
Exits 1 if the control's false alarms are too many to be 5%.
"""

import argparse
import contextlib
import secrets
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.stats import binomtest

from tare import layout, machine
from tare.analysis.overhead import overhead_table
from tare.analysis.verdicts import MIN_BLOCKS, SIGNIFICANCE
from tare.benchmarks.contract import Workload
from tare.errors import TareError
from tare.flow.building import ensure_image
from tare.images.recipe import Image
from tare.measure.allocation import Allocation
from tare.measure.command_line import SIDES
from tare.measure.driver import measure_block
from tare.measure.sides import Sides
from tare.parse.measurements import ComparisonRecords, paired_tables
from tare.runtimes.contract import Launch, Runtime
from tare.runtimes.native import Control
from tare.study.case import Case
from tare.study.plan import Comparison
from tare.study.settings import load_settings, load_site
from tare.study.site import RuntimeChoice

PLANTED_PCT = (3, 5, 10)
# The planted arms get one trial for each so many of the control's.
_CONTROLS_PER_PLANTED = 4
# The loop's last argument is its number of iterations; the witness's is a path.
_MORE_WORK = """
if [[ ${!#} != /* ]]; then set -- "${@:1:$#-1}" $((${!#} * (100 + $0) / 100)); fi
exec "$@"
"""


class Planted(Control):
    """Native, doing as many percent more work as its one flag says."""

    name = "planted"

    def command(self, image: Image, staged: Path, launch: Launch) -> list[str]:
        return [str(image.prefix / "bin/bash"), "-c", _MORE_WORK, self.flags[0]]


@dataclass(frozen=True)
class PlantedChoice(RuntimeChoice):
    @property
    def kind(self) -> type[Runtime]:
        return Planted


def paired_trial(comparison: Comparison) -> pd.DataFrame:
    for block in comparison.blocks:
        measure_block(block, {})
    paths = [block.record for block in comparison.blocks]
    return paired_tables([ComparisonRecords(comparison, paths)])[0]


def back_to_back_trial(comparison: Comparison) -> pd.DataFrame:
    """As many runs as in a paired trial, but all of one side first, and each an observation."""
    allocation, case = Allocation(comparison, secrets.token_hex(6)), comparison.case
    rows: list[dict[str, Any]] = []
    with allocation.held():
        allocation.on_each("set_up")
        sides = Sides(allocation, allocation.on_each("facts"))
        command = case.benchmark.command(sides.workload, sides.setting)
        for side in SIDES:
            sides.run(side, command, "warm-up")
            for _ in range(comparison.n_blocks * case.rounds):
                reading = case.benchmark.read(sides.workload, sides.run(side, command, "timed"))
                rows.append({"side": side, "block": len(rows), "value": reading.readings[0].value})
    table = pd.DataFrame(rows).assign(site=comparison.site.label, runtime="back-to-back")
    return table.assign(better="lower", scale="ratio", primary=True, paired=False)


def _trials(control: Comparison, count: int, seconds: float) -> Iterator[pd.DataFrame]:
    """All kinds in turn, so that they meet the same noise. Each trial is a site of its own."""
    start = time.monotonic()
    for number in range(count):
        trial = replace(control, site=replace(control.site, label=f"trial-{number}"))
        yield paired_trial(trial)
        yield back_to_back_trial(trial)
        is_on_time = time.monotonic() - start < seconds * (number + 1) / count
        if number == 0 or (number % _CONTROLS_PER_PLANTED == 0 and is_on_time):
            for percent in PLANTED_PCT:
                runtime = PlantedChoice(f"planted-{percent}", Planted.name, (str(percent),))
                yield paired_trial(replace(trial, runtime=runtime))


def _share(hits: "pd.Series[bool]") -> str:
    limits = binomtest(int(hits.sum()), len(hits)).proportion_ci()
    return f"{hits.mean():.0%} [{100 * limits.low:.0f}, {100 * limits.high:.0f}]"


def report(rows: pd.DataFrame) -> bool:
    """Whether the control's false alarms are consistent with the promised rate."""
    print("| Design | True overhead | Trials | p under 0.05 | Called `slower` or `faster` ", end="")
    print("| Interval covers the truth | Median estimate |\n" + "|---" * 7 + "|")
    kinds = {"control": ("paired `control`", 0), "back-to-back": ("back to back", 0)}
    kinds |= {f"planted-{percent}": ("paired, planted", percent) for percent in PLANTED_PCT}
    for runtime, (design, true) in kinds.items():
        own = rows[rows["runtime"] == runtime]
        called = own["verdict"].isin(["slower"] if true else ["slower", "faster"])
        covers = (own["ci_low"] <= true) & (true <= own["ci_high"])
        shares = " | ".join(map(_share, (own["p_adjusted"] < SIGNIFICANCE, called, covers)))
        print(f"| {design} | {true}% | {len(own)} | {shares} | {own.overhead_pct.median():+.1f}% |")
    alarms = rows.loc[rows["runtime"] == "control", "p_adjusted"] < SIGNIFICANCE
    test = binomtest(int(alarms.sum()), len(alarms), SIGNIFICANCE, alternative="greater")
    return bool(test.pvalue >= SIGNIFICANCE)


def _control(args: argparse.Namespace) -> Comparison:
    site, runtimes = load_site(load_settings({}))
    workload = Workload({"work": "compute", "iterations": args.iterations})
    case = Case("syscalls", workload, name="loop", chosen_rounds=args.rounds)
    image = Image(case.benchmark.recipe, site.anchor_folder)
    ensure_image(image)
    return Comparison(site, case, runtimes["control"], image, args.blocks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100, help="of the control")
    parser.add_argument("--blocks", type=int, default=MIN_BLOCKS, help="in a trial")
    parser.add_argument("--rounds", type=int, default=2, help="in a block")
    parser.add_argument("--iterations", type=int, default=2_000_000, help="in a run")
    parser.add_argument("--seconds", type=float, default=170, help="plant less to end by then")
    args = parser.parse_args()
    if min(args.trials, args.rounds, args.seconds) < 1 or args.blocks < MIN_BLOCKS:
        parser.error(f"give at least 1 trial, 1 round, 1 second and {MIN_BLOCKS} blocks")
    if args.iterations < 1000:
        parser.error("give at least 1000 iterations")
    control, resources, start = _control(args), layout.RESOURCES.resolve(), time.monotonic()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        layout.RESOURCES.symlink_to(resources)
        rows = overhead_table(pd.concat(_trials(control, args.trials, args.seconds)))
    rows = rows[rows["primary"]]
    is_calibrated = report(rows)
    print(
        f"\n{args.blocks} blocks of {args.rounds} rounds a trial, {rows['native'].median():.1f} ms "
        f"a run, {time.monotonic() - start:.0f} s in all, on {machine.identity()['cpu']}. "
        "Brackets are exact 95% intervals."
    )
    print(f"The control's false alarms are {'' if is_calibrated else 'NOT '}consistent with 5%.")
    return 0 if is_calibrated else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except TareError as error:
        sys.exit(f"calibrate: {error}")
