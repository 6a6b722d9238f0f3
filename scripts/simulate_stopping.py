"""What `blocks: auto` gains over 30 blocks each, on seeded timings whose truth is known.

Every look goes through the workflow's own `decisions`, `next_looks` and `overhead_table`, for all
comparisons at once. Prints the tables of docs/method.md, and exits 1 if a promise is missed.
"""

import argparse
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tare.analysis.intervals import Floats
from tare.analysis.overhead import overhead_table
from tare.analysis.stopping import Decision, decisions
from tare.analysis.verdicts import is_decided
from tare.budget.looks import next_looks
from tare.looks import LOOKS

FIXED_BLOCKS = 30
MARGIN_PCT = 2.0
HOSTS = 5
# The promises, in percent.
MOST_HOURS, MOST_FALSE_FINDINGS, LEAST_COVERED, LEAST_COVERED_ON_HOSTS = 55, 5.5, 94, 93
_SHARED = {"site": "", "benchmark": "", "runtime": ""}

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Study:
    """Noise and cost are log-normal across its comparisons, with sigma 1."""

    size: int
    median_noise: float
    # The standard deviation of the overhead between hosts, as a multiple of the noise.
    host_spread: float = 0
    overheads: tuple[float, ...] = (0, 1, 5)
    seed: int = 1

    def _random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, round(1e4 * self.median_noise), stream])

    @cached_property
    def cost(self) -> Floats:
        return self._random(0).lognormal(0, 1, self.size)

    @cached_property
    def true_pct(self) -> Floats:
        return np.resize(np.array(self.overheads, dtype=float), self.size)

    @cached_property
    def _hosts(self) -> Counts:
        """The queue puts each block on any of the hosts."""
        count = HOSTS if self.host_spread else 1
        return self._random(1).integers(count, size=(self.size, LOOKS[-1]))

    @cached_property
    def _ratios(self) -> Floats:
        of_host = self._random(2).normal(0, self.host_spread, (self.size, HOSTS))
        errors = self._random(3).normal(size=self._hosts.shape)
        errors += np.take_along_axis(of_host, self._hosts, axis=1)
        noise = self.median_noise * self._random(4).lognormal(0, 1, (self.size, 1))
        ratios: Floats = (1 + self.true_pct[:, None] / 100) * np.exp(noise * errors)
        return ratios

    def tables(self, blocks: Counts, auto: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Of the comparisons that have blocks. More blocks continue the same series."""
        case, block = np.nonzero(np.arange(LOOKS[-1]) < blocks[:, None])
        labels = {"case": case, "block": block + 1, "host": self._hosts[case, block]}
        shared = pd.DataFrame(labels).astype(str).assign(**_SHARED, primary=True, paired=True)
        shared = shared.assign(better="lower", scale="ratio", margin=MARGIN_PCT)
        native = shared.assign(side="native", value=1.0)
        runtime = shared.assign(side="runtime", value=self._ratios[case, block])
        comparisons = pd.DataFrame({"case": np.flatnonzero(blocks), **_SHARED, "auto": auto})
        return pd.concat([native, runtime], ignore_index=True), comparisons


def stopped_at(study: Study, hours_pct: float = math.inf) -> Counts:
    """The blocks of each comparison, with a budget in percent of what 30 blocks each cost."""
    budget = hours_pct / 100 * FIXED_BLOCKS * study.cost.sum()
    seconds = {(str(case), ""): cost for case, cost in enumerate(study.cost.tolist())}
    blocks = np.zeros(study.size, dtype=np.int64)
    chosen = dict.fromkeys(seconds, LOOKS[0])
    latest: dict[str, Decision] = {}
    while chosen:
        grown = np.zeros_like(blocks)
        grown[[int(case) for case, _ in chosen]] = list(chosen.values())
        blocks = np.maximum(blocks, grown)
        latest |= {each.case: each for each in decisions(*study.tables(grown, auto=True))}
        chosen = next_looks(list(latest.values()), seconds, budget - blocks @ study.cost)
    return blocks


def outcome(study: Study, blocks: Counts, auto: bool) -> dict[str, float]:
    """All in percent."""
    rows, true = overhead_table(*study.tables(blocks, auto), "t"), study.true_pct
    shares = {
        "hours": blocks @ study.cost / (FIXED_BLOCKS * study.cost.sum()),
        "decided": is_decided(rows).mean(),
        "with_verdict": (rows["verdict"] != "inconclusive").mean(),
        "covered": ((rows["ci_low"] <= true) & (true <= rows["ci_high"])).mean(),
        "false_findings": rows["verdict"].isin(["slower", "faster"])[true == 0].mean(),
        "false_no_worse": (rows["no_worse"] == "true")[true >= MARGIN_PCT].mean(),
    }
    return {name: 100 * float(share) for name, share in shares.items()}


def _line(*cells: object) -> None:
    texts = (f"{cell:.1f}%" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def _header(*names: str) -> None:
    print()
    _line(*names)
    print("|---" * len(names) + "|")


def _mean(studies: list[Study], hours_pct: float | None) -> "pd.Series[float]":
    """Without `hours_pct`, of 30 blocks each."""
    if hours_pct is None:
        found = (outcome(each, np.full(each.size, FIXED_BLOCKS), auto=False) for each in studies)
    else:
        found = (outcome(each, stopped_at(each, hours_pct), auto=True) for each in studies)
    return pd.DataFrame(found).mean()


def _report_gains(size: int, count: int) -> Iterator[bool]:
    _header(
        "Median noise", "Design", "Node-hours", "Decided", "With a verdict", "Covered",
        "False findings",
    )  # fmt: skip
    for noise in (0.015, 0.03, 0.06):
        studies = [Study(size, noise, seed=seed) for seed in range(count)]
        designs = {"30 blocks each": None, "`auto`, budget": MOST_HOURS, "`auto`": math.inf}
        found = [_mean(studies, hours) for hours in designs.values()]
        fixed, budgeted, free = found
        for name, figures in zip(designs, found, strict=True):
            _line(f"{noise:.1%}", name, *figures.drop("false_no_worse"))
        yield budgeted["decided"] >= fixed["decided"] and budgeted["hours"] <= MOST_HOURS
        for figures in (budgeted, free):
            yield figures["false_findings"] <= MOST_FALSE_FINDINGS
            yield figures["covered"] >= LEAST_COVERED


def _report_hosts(size: int) -> Iterator[bool]:
    _header("Spread between 5 hosts, in noises", "30 blocks cover", "`auto` covers")
    for spread in (0.5, 1, 3):
        covered = [_mean([Study(size, 0.03, spread)], h)["covered"] for h in (None, math.inf)]
        _line(f"{spread:g}", *covered)
        yield min(covered) >= LEAST_COVERED_ON_HOSTS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=10, help="for each row")
    parser.add_argument("--comparisons", type=int, default=1500, help="in each study")
    args = parser.parse_args()
    if args.studies < 1 or args.comparisons < 3:
        parser.error("give at least 1 study of 3 comparisons")
    total = args.studies * args.comparisons
    kept = all([*_report_gains(args.comparisons, args.studies), *_report_hosts(total)])
    at_margin = _mean([Study(total, 0.015, overheads=(MARGIN_PCT,))], math.inf)["false_no_worse"]
    print(f"\nAt an overhead of exactly the margin, `auto` says no worse in {at_margin:.1f}%.")
    print(f"{total} comparisons a row: {'all promises kept' if kept else 'a promise is MISSED'}")
    return 0 if kept else 1


if __name__ == "__main__":
    sys.exit(main())
