"""What `tare plan --budget` gains over 30 blocks each, on seeded timings whose truth is known.

Noise and cost are log-normal across comparisons. Sizes come from the real planner, and verdicts
from `overhead_table`. Prints the table, and exits 1 if a promise is missed.
"""

import argparse
import sys
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tare.analysis.overhead import overhead_table
from tare.analysis.verdicts import is_decided
from tare.budget.allotment import Candidate, blocks_needed, choose, reach

COMPARISONS = 500
FIXED_BLOCKS = 30
MARGIN_PCT = 2.0
SPREAD = 1.0
# The promises: at this share of the node-hours, as many decided, and this coverage.
SHARE = 0.75
MIN_COVERAGE_PCT = 93
MOST_SECONDS = 10
_SHARES = (0.33, SHARE)

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Study:
    """A third of its comparisons have no overhead, a third 1% and a third 5%."""

    seed: int
    median_noise: float
    size: int = COMPARISONS
    # The noise after the pilot, as a multiple of the pilot's.
    later_noise: float = 1

    def _draws(self, stream: int) -> NDArray[np.float64]:
        return np.random.default_rng([self.seed, stream]).lognormal(0, SPREAD, self.size)

    @property
    def cost(self) -> NDArray[np.float64]:
        return self._draws(0)

    @property
    def true_pct(self) -> NDArray[np.float64]:
        return np.resize([0.0, 1.0, 5.0], self.size)

    def measure(self, blocks: Counts, pilot: int = 0) -> pd.DataFrame:
        """Measurements. More blocks continue the same series, so the pilot's are reused."""
        numbers = np.concatenate([np.arange(n) for n in blocks])
        streams = (np.random.default_rng([self.seed, 2, case]) for case in range(self.size))
        errors = np.concatenate(
            [rng.normal(size=n) for rng, n in zip(streams, blocks, strict=True)]
        )
        errors *= np.repeat(self.median_noise * self._draws(1), blocks)
        errors[numbers >= (pilot or np.inf)] *= self.later_noise
        logs = np.repeat(np.log1p(self.true_pct / 100), blocks) + errors
        shared = pd.DataFrame({"case": np.repeat(np.arange(self.size), blocks), "block": numbers})
        shared = shared.assign(better="lower", scale="ratio", margin=MARGIN_PCT, paired=True)
        shared["pilot"] = numbers < pilot
        native = shared.assign(side="native", value=1.0)
        runtime = shared.assign(side="runtime", value=np.exp(logs))
        return pd.concat([native, runtime]).assign(primary=True)


def plan(study: Study, pilot: int, share: float) -> tuple[Counts, float]:
    """Blocks for a share of the node-hours of 30 each, pilot included; and the time to plan."""
    blocks, cost = np.full(study.size, pilot), study.cost
    comparisons = pd.DataFrame({"case": range(study.size)})
    start = time.monotonic()
    needed = blocks_needed(study.measure(blocks), comparisons)["needed"].to_numpy(int)
    candidates = [Candidate(n, n * each) for n, each in zip(needed - pilot, cost, strict=True)]
    chosen = list(choose(candidates, (share * FIXED_BLOCKS - pilot) * cost.sum()))
    blocks[chosen] = needed[chosen]
    return blocks, time.monotonic() - start


def outcome(study: Study, blocks: Counts, pilot: int = 0) -> dict[str, float]:
    """All in percent."""
    rows, true = overhead_table(study.measure(blocks, pilot), interval="t"), study.true_pct
    covered = (rows["ci_low"] <= true) & (true <= rows["ci_high"])
    shares = {
        "hours": blocks @ study.cost / (FIXED_BLOCKS * study.cost.sum()),
        "precise": np.mean(reach(rows) <= 1),
        "with_verdict": np.mean(rows["verdict"] != "inconclusive"),
        "decided": is_decided(rows).mean(),
        "covered": covered.mean(),
        "covered_if_extended": covered[blocks > pilot].mean(),
        "false_findings": rows["verdict"].isin(["slower", "faster"])[true == 0].mean(),
    }
    return {name: 100 * float(share) for name, share in shares.items()}


def _line(*cells: object) -> None:
    print("|", " | ".join(f"{c:.1f}%" if isinstance(c, float) else str(c) for c in cells), "|")


def planned_outcome(studies: list[Study], pilot: int, share: float) -> "pd.Series[float]":
    outcomes = []
    for study in studies:
        blocks, seconds = plan(study, pilot, share)
        outcomes.append({**outcome(study, blocks, pilot), "seconds": seconds})
    table = pd.DataFrame(outcomes)
    return table.agg(dict.fromkeys(table.columns, "mean") | {"seconds": "max"})


def fixed_outcome(studies: list[Study]) -> "pd.Series[float]":
    return pd.DataFrame(outcome(each, np.full(each.size, FIXED_BLOCKS)) for each in studies).mean()


def _report(median_noise: float, pilot: int, count: int) -> tuple[bool, float]:
    studies, label = [Study(seed, median_noise) for seed in range(count)], f"{median_noise:.1%}"
    fixed = fixed_outcome(studies)
    _line(label, f"{FIXED_BLOCKS} blocks each", *fixed.iloc[:5], "", fixed["false_findings"])
    planned = {share: planned_outcome(studies, pilot, share) for share in _SHARES}
    for figures in planned.values():
        _line(label, "planned", *figures.drop("seconds"))
    promised = planned[SHARE]
    kept = all(promised[name] >= fixed[name] for name in ("precise", "with_verdict"))
    covers = promised[["covered", "covered_if_extended"]].min() >= MIN_COVERAGE_PCT
    return kept and covers, max(figures["seconds"] for figures in planned.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=16, help="of 500 comparisons, for each row")
    parser.add_argument("--pilot", type=int, default=5, help="blocks")
    args = parser.parse_args()
    if args.studies < 1 or not 2 <= args.pilot < min(_SHARES) * FIXED_BLOCKS:
        parser.error("give at least 1 study, and a pilot of 2 to 9 blocks")
    header = ("Median noise", "Design", "Node-hours", "Precise", "With a verdict", "Decided")
    _line(*header, "Covered", "Covered, if extended", "False findings")
    print("|---" * 9 + "|")
    results = [_report(noise, args.pilot, args.studies) for noise in (0.015, 0.03, 0.06)]
    restless = [Study(seed, 0.03, later_noise=2) for seed in range(args.studies)]
    figures = planned_outcome(restless, args.pilot, SHARE).drop("seconds")
    _line("3.0%, doubled after the pilot", "planned", *figures)
    slowest = max(seconds for _, seconds in results)
    kept = all(ok for ok, _ in results) and slowest < MOST_SECONDS
    print(f"\nThe slowest plan of {COMPARISONS} comparisons took {slowest:.1f} s.")
    print("All promises kept." if kept else "A promise is MISSED.")
    return 0 if kept else 1


if __name__ == "__main__":
    sys.exit(main())
