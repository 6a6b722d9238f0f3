"""How often the intervals and verdicts are right, on seeded timings whose truth is known.

Every trial goes through `overhead_table`, as real measurements do. Prints the tables of
docs/method.md, and exits 1 if a promised rate is missed.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from tare.analysis.intervals import Interval
from tare.analysis.overhead import overhead_table

SEED = 1
NODE_SIGMA = 0.10
STALL_FACTOR = 2.0
MIN_COVERAGE_PCT = {5: 91, 10: 93}
MAX_FALSE_SWEEPS_PCT = 6
_TRIALS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Scenario:
    blocks: int
    overhead_pct: float = 5
    points: int = 1
    run_sigma: float = 0.03
    stall_rate: float = 0
    paired: bool = True

    @property
    def true_pct(self) -> float:
        """The overhead of the geometric mean, stalls included."""
        return float((100 + self.overhead_pct) * STALL_FACTOR**self.stall_rate - 100)


def _measurements(scenario: Scenario, trials: range) -> pd.DataFrame:
    rng = np.random.default_rng([SEED, trials.start])
    shape = (len(trials), scenario.points, scenario.blocks, 2)
    nodes = (len(trials), 1, scenario.blocks, 1 if scenario.paired else 2)
    times = rng.lognormal(0, NODE_SIGMA, nodes) * rng.lognormal(0, scenario.run_sigma, shape)
    stalls = np.where(rng.random(shape[:3]) < scenario.stall_rate, STALL_FACTOR, 1)
    times[..., 1] *= (1 + scenario.overhead_pct / 100) * stalls
    labels = [trials, range(scenario.points), range(scenario.blocks), ["native", "runtime"]]
    index = pd.MultiIndex.from_product(labels, names=["case", "point", "block", "side"])
    frame = pd.DataFrame({"value": times.ravel()}, index=index).reset_index()
    return frame.assign(better="lower", scale="ratio", margin=2.0, paired=scenario.paired)


def simulate(scenario: Scenario, trials: int, interval: Interval = "bootstrap") -> pd.DataFrame:
    """Overhead rows, one case a trial."""
    batches = (
        range(start, min(start + _TRIALS_AT_ONCE, trials))
        for start in range(0, trials, _TRIALS_AT_ONCE)
    )
    return pd.concat(
        overhead_table(_measurements(scenario, batch), interval=interval) for batch in batches
    )


def coverage_pct(rows: pd.DataFrame, scenario: Scenario) -> float:
    covered = (rows["ci_low"] <= scenario.true_pct) & (scenario.true_pct <= rows["ci_high"])
    return float(100 * covered.mean())


def false_sweeps_pct(rows: pd.DataFrame) -> float:
    findings = rows["verdict"].isin(["slower", "faster"])
    return float(100 * findings.groupby(rows["case"].to_numpy()).any().mean())


def _line(*cells: object) -> None:
    print("|", " | ".join(f"{c:.1f}%" if isinstance(c, float) else str(c) for c in cells), "|")


def _header(*names: str) -> None:
    print()
    _line(*names)
    print("|---" * len(names) + "|")


def _report_coverage(trials: int) -> Iterator[bool]:
    _header("Timings", "Blocks", "Bootstrap covers", "t covers", "Flagged `skewed`")
    for name, stall_rate in (("log-normal", 0.0), ("10% of runtime runs stall", 0.1)):
        for blocks in (5, 10, 30):
            scenario = Scenario(blocks, stall_rate=stall_rate)
            tables = [simulate(scenario, trials, kind) for kind in get_args(Interval)]
            covered = [coverage_pct(rows, scenario) for rows in tables]
            _line(name, blocks, *covered, 100 * tables[0]["flags"].str.contains("skewed").mean())
            if not stall_rate and blocks in MIN_COVERAGE_PCT:
                yield min(covered) >= MIN_COVERAGE_PCT[blocks]
    for blocks in (5, 10):
        scenario = Scenario(blocks, paired=False)
        rows = simulate(scenario, trials)
        flagged = 100 * rows["flags"].str.contains("skewed").mean()
        _line("log-normal, unpaired (Welch)", blocks, "", coverage_pct(rows, scenario), flagged)


def _report_verdicts(trials: int) -> Iterator[bool]:
    _header(
        "Blocks",
        "23-point sweeps with a false finding",
        "`equivalent` at a true 2%, bootstrap",
        "The same, t",
    )
    for blocks in (5, 10):
        false_sweeps = false_sweeps_pct(simulate(Scenario(blocks, 0, points=23), trials))
        # Quiet runs are the worst case: noisy ones rarely fit inside the margin at all.
        at_margin = Scenario(blocks, overhead_pct=2, run_sigma=0.005)
        tables = [simulate(at_margin, trials, kind) for kind in get_args(Interval)]
        _line(
            blocks,
            false_sweeps,
            *(100 * rows["verdict"].eq("equivalent").mean() for rows in tables),
        )
        yield false_sweeps <= MAX_FALSE_SWEEPS_PCT


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000)
    trials = parser.parse_args().trials
    if trials < 1:
        parser.error("--trials must be at least 1")
    kept = all([*_report_coverage(trials), *_report_verdicts(trials)])
    print(f"\n{trials} trials a figure: {'all promises kept' if kept else 'a promise is MISSED'}")
    return 0 if kept else 1


if __name__ == "__main__":
    sys.exit(main())
