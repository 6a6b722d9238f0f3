"""How often each word comes on timings with a known answer, through Tare's own analysis.

Seeded. Prints the tables of docs/method.md, and exits 1 if a rate misses its target.
"""

import argparse
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from tare.analysis.changes import changes_between, exit_status
from tare.analysis.contrasts import Row
from tare.analysis.intervals import Floats
from tare.analysis.overhead import overhead_rows
from tare.analysis.stopping import decisions
from tare.analysis.verdicts import REASSURING
from tare.base.looks import LOOKS

_SHARED = {"site": "s", "benchmark": "b", "runtime": "r"}
_METRIC = {"metric": "time", "unit": "s", "better": "lower", "scale": "ratio", "margin": 2.0}
_DIFF_ROWS = 20


@dataclass(frozen=True)
class Timings:
    """A row is a trial, and a column a launch."""

    native: Floats
    runtime: Floats
    # How often each launch of the runtime hung before it succeeded.
    hangs: Floats


@dataclass(frozen=True)
class Truth:
    """Native takes 1 s. The noise is normal, and a share of that."""

    name: str
    cost: float = 0.0
    noise: float = 0.01
    # The mean of an exponential delay.
    delay: float = 0.0
    # By this factor, in one launch in ten.
    stall: float = 1.0
    hang_rate: float = 0.0
    tick: float = 0.0
    # By this factor, in the first launch.
    once: float = 1.0

    def draw(self, trials: int, launches: int, seed: str) -> Timings:
        rng = np.random.default_rng(zlib.crc32(f"{self} {seed}".encode()))
        shape = trials, launches
        native, runtime = np.abs(1 + self.noise * rng.standard_normal((2, *shape)))
        runtime *= (1 + self.cost) * np.where(rng.random(shape) < 0.1, self.stall, 1)
        runtime += rng.exponential(self.delay, shape)
        runtime[:, 0] *= self.once
        if self.tick:
            # Each trial's run lies elsewhere between two ticks.
            length = 1 + self.tick * rng.random((trials, 1))
            native, runtime = np.round(np.array([native, runtime]) * length / self.tick) * self.tick
        hangs = rng.geometric(1 - self.hang_rate, shape) - 1
        return Timings(native, runtime, hangs.astype(float))


def tables(
    timings: Timings, trials: Sequence[int], blocks: int, rounds: int, **plan: object
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Measurements and comparisons, with a case for each trial.

    A hang counts only as a failed launch. Its time would make a false reassurance rarer still.
    """
    launches, cases = blocks * rounds, [str(trial) for trial in trials]
    values = np.stack([side[trials, :launches] for side in (timings.native, timings.runtime)], 2)
    levels = [cases, [str(number + 1) for number in range(blocks)], range(rounds)]
    index = pd.MultiIndex.from_product([*levels, ["native", "runtime"]])
    columns = {
        name: pd.Categorical.from_codes(codes, index.levels[at])
        for at, (name, codes) in enumerate(
            zip(("case", "block", "round", "side"), index.codes, strict=True)
        )
    }
    constant = {
        name: pd.Categorical([text]).repeat(values.size)
        for name, text in (_SHARED | _METRIC).items()
    }
    measurements = pd.DataFrame(columns | constant).assign(
        value=values.ravel(), primary=True, paired=True
    )
    failed = timings.hangs[trials, :launches].sum(axis=1)
    planned = {"case": cases, "n_planned": blocks, "n_failed_launches": failed}
    return measurements, pd.DataFrame(_SHARED | planned | plan)


def fixed(blocks: int, rounds: int, truth: Truth, trials: int) -> list[Row]:
    timings = truth.draw(trials, blocks * rounds, f"fixed {blocks}")
    return list(overhead_rows(*tables(timings, range(trials), blocks, rounds)))


def auto(rounds: int, truth: Truth, trials: int) -> list[Row]:
    timings = truth.draw(trials, LOOKS[-1] * rounds, "auto")
    going, rows = list(range(trials)), list[Row]()
    for look in LOOKS:
        found = decisions(*tables(timings, going, look, rounds, auto=True)) if going else []
        going = [int(each.case) for each in found if each.next_look]
        if stopped := [int(each.case) for each in found if not each.next_look]:
            rows += overhead_rows(*tables(timings, stopped, look, rounds, auto=True))
    return rows


def topped_up(first: int, rounds: int, truth: Truth, trials: int) -> list[Row]:
    """By a user who adds blocks until the word is `slower` or reassures."""
    timings = truth.draw(trials, LOOKS[-1] * rounds, f"topped up {first}")
    going, rows = list(range(trials)), dict[str, Row]()
    for size in (first, *(size for size in sorted((*LOOKS, 45)) if size > first)):
        if going:
            before = first if size > first else 0
            found = overhead_rows(*tables(timings, going, size, rounds, n_first=before))
            rows |= {row["case"]: row for row in found}
            going = [int(r["case"]) for r in found if r["verdict"] not in ("slower", *REASSURING)]
    return list(rows.values())


DESIGNS: dict[str, Callable[[Truth, int], list[Row]]] = {
    "5x1": partial(fixed, 5, 1),
    "5x6": partial(fixed, 5, 6),
    "10x1": partial(fixed, 10, 1),
    "10x3": partial(fixed, 10, 3),
    "30x1": partial(fixed, 30, 1),
    "60x1": partial(fixed, 60, 1),
    "auto x1": partial(auto, 1),
    "auto x3": partial(auto, 3),
    "5x6 up": partial(topped_up, 5, 6),
    "30x1 up": partial(topped_up, 30, 1),
}


@dataclass(frozen=True)
class Target:
    counted: str
    truths: Sequence[Truth]
    # In percent.
    least: float = 0
    most: float = 100
    designs: Sequence[str] = tuple(DESIGNS)

    def counts(self, row: Row, truth: Truth) -> bool:
        if self.counted == "covered":
            return bool(row["ci_low"] <= 100 * truth.cost <= row["ci_high"])
        return row["verdict"] in (REASSURING if self.counted == "reassuring" else [self.counted])


TARGETS = [
    Target(
        "reassuring",
        [
            Truth("+2%, 2% noise", 0.02, 0.02),
            Truth("an exponential delay of 2%", noise=0.003, delay=0.02),
            Truth("one launch in ten takes 1.2 times as long", stall=1.2),
            Truth("one launch in ten takes twice as long", stall=2),
            Truth("one launch in ten hangs", hang_rate=0.1),
            Truth("+2% on a tick of 3%", 0.02, 0.003, tick=0.03),
            Truth("+3% on a tick of 10%", 0.03, 0.003, tick=0.1),
        ],
        most=6,
    ),
    Target("slower", [Truth(f"no cost, {n:.0%} noise", noise=n) for n in (0.01, 0.05)], most=1),
    # Of five single launches the stall is a fifth, and even Student's interval holds the margin.
    Target(
        "slower",
        [Truth("+30%, and one launch twice as long", 0.3, once=2)],
        least=95,
        designs=list(DESIGNS)[1:],
    ),
    Target("covered", [Truth("+1%, 3% noise", 0.01, 0.03)], least=93, designs=list(DESIGNS)[2:]),
    Target("reassuring", [Truth("no cost, 1% noise")], least=90, designs=["30x1"]),
]


def diff_statuses(after: Truth, rows: int, design: str, trials: int) -> Floats:
    """The exit statuses of diffs on one host, against a site with the same noise and no cost."""
    sites = [
        sorted(DESIGNS[design](truth, trials * rows), key=lambda row: int(row["case"]))
        for truth in (Truth("before", noise=after.noise), after)
    ]
    spans = (slice(start, start + rows) for start in range(0, trials * rows, rows))
    return np.array([exit_status(changes_between(*(site[at] for site in sites))) for at in spans])


# The cost, the noise, the rows, the design, the exit status, and its least and most percentage.
DIFF_TARGETS = [
    *((0.05, 0.05, 1, design, 0, 0, 5) for design in ("5x6", "30x1", "auto x1", "30x1 up")),
    *((0.05, 0.2, 1, design, 0, 0, 5) for design in ("30x1", "60x1")),
    *((0, 0.05, _DIFF_ROWS, design, 1, 0, 6) for design in ("10x1", "auto x1", "30x1 up")),
    *((0, 0.3, _DIFF_ROWS, design, 1, 0, 6) for design in ("5x1", "30x1")),
    (0, 0.01, _DIFF_ROWS, "30x1", 0, 90, 100),
]


def _line(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _goal(least: float, most: float) -> str:
    return f"{least:g}% or more" if least else f"{most:g}% or less"


def _checks(trials: int) -> Iterator[bool]:
    _line("Truth", "Counted", "Target", *DESIGNS)
    _line(*["---"] * (3 + len(DESIGNS)))
    for target in TARGETS:
        for truth in target.truths:
            cells = []
            for name, design in DESIGNS.items():
                rate = 100 * np.mean([target.counts(row, truth) for row in design(truth, trials)])
                is_met = name not in target.designs or bool(target.least <= rate <= target.most)
                cells.append(f"{rate:.1f}" if name in target.designs else f"({rate:.1f})")
                cells[-1] += "" if is_met else " MISSED"
                yield is_met
            _line(truth.name, target.counted, _goal(target.least, target.most), *cells)
    print()


def _diff_checks(trials: int) -> Iterator[bool]:
    _line("True change", "Noise", "Rows", "Design", "Exit status", "Target", "Trials")
    _line(*["---"] * 7)
    for cost, noise, rows, design, status, least, most in DIFF_TARGETS:
        rate = 100 * np.mean(
            diff_statuses(Truth("after", cost, noise), rows, design, trials) == status
        )
        yield (is_met := bool(least <= rate <= most))
        found = f"{rate:.1f}" + " MISSED" * (not is_met)
        _line(f"{cost:+.0%}", f"{noise:.0%}", rows, design, status, _goal(least, most), found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=4000, help="an eighth as many for a diff")
    if (trials := parser.parse_args().trials) < 8:
        parser.error("give at least 8 trials")
    missed = [*_checks(trials), *_diff_checks(trials // 8)].count(False)
    print(f"\n{missed} targets missed." if missed else "\nAll targets met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
