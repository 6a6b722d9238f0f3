"""Time and memory from measurements.tsv to overhead.tsv, for a million readings and a tenth.

Runs the workflow's own command, start-up included, and exits 1 if a target is missed.
With the path of another checkout, it times that one's code too, in turns, on the same tables.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from tare.analysis.tables import COMPARISON_COLUMNS, read_table, write_table
from tare.base.columns import COMPARISON_KEY, MEASUREMENT_COLUMNS

RUNTIMES, POINTS, BLOCKS, ROUNDS = 5, 20, 10, 10
MAX_SECONDS, MAX_MB = 6, 1000
# Ten times the input, with a fifth to spare for noise.
MAX_GROWTH = 12
_CHECKOUT = Path(__file__).resolve().parents[1]
_REPEATS = 3


def write_inputs(folder: Path, cases: int) -> None:
    levels: dict[str, list[object]] = {
        "case": [f"latency-{i}" for i in range(cases)],
        "runtime": [f"runtime-{i}" for i in range(RUNTIMES)],
        "block": list(range(BLOCKS)),
        "round": list(range(ROUNDS)),
        "side": ["native", "runtime"],
        "point": [f"size={2**i}" for i in range(POINTS)],
    }
    frame = pd.MultiIndex.from_product(list(levels.values()), names=list(levels)).to_frame(False)
    frame = frame.assign(
        site="cluster",
        benchmark="osu",
        metric="latency",
        unit="us",
        value=np.random.default_rng(1).lognormal(0, 0.03, len(frame)),
        better="lower",
        scale="ratio",
        margin=2.0,
        primary=True,
        paired=True,
        record=[f"{i // (2 * ROUNDS * POINTS):016x}" for i in range(len(frame))],
    )
    write_table(frame.reindex(columns=MEASUREMENT_COLUMNS), folder / "measurements.tsv")
    plan = frame[COMPARISON_KEY].drop_duplicates().assign(n_planned=BLOCKS)
    write_table(plan.reindex(columns=COMPARISON_COLUMNS), folder / "comparisons.tsv")


def prepare(folder: Path, cases: int) -> None:
    # Linux counts a parent's peak memory in its child's, so the parent stays small.
    writer = multiprocessing.Process(target=write_inputs, args=(folder, cases))
    writer.start()
    writer.join()


def measure(folder: Path, cases: int, checkout: Path = _CHECKOUT) -> tuple[float, float]:
    """Wall seconds and peak MB."""
    environment = {**os.environ, "PYTHONPATH": str(checkout / "workflow")}
    tables = [folder / f"{name}.tsv" for name in ("measurements", "comparisons", "overhead")]
    command = [sys.executable, "-m", "tare.analysis.overhead", *map(str, tables)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, environment), 0)
    seconds = time.perf_counter() - start
    rows = cases * RUNTIMES * POINTS
    if status or read_table(tables[2])["ci_low"].count() != rows:
        sys.exit("the analysis failed, or left out rows")
    megabytes = usage.ru_maxrss * 1024 / 1e6
    print(
        f"{2 * rows * BLOCKS * ROUNDS:>9,} readings, {rows:>5,} rows: {seconds:.1f} s "
        f"({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {megabytes:.0f} MB"
    )
    return seconds, megabytes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, help="a checkout of another release")
    checkouts = [_CHECKOUT, *filter(None, [parser.parse_args().other])]
    with tempfile.TemporaryDirectory() as name:
        prepare(folder := Path(name), cases=5)
        tenth, _ = measure(folder, cases=5)
        prepare(folder, cases=50)
        runs = [[measure(folder, 50, each) for each in checkouts] for _ in range(_REPEATS)]
    (seconds, megabytes), *others = np.median(runs, axis=0)
    for theirs, _ in others:
        print(f"medians: {seconds:.1f} s against {theirs:.1f} s, a ratio of {seconds / theirs:.2f}")
    met = seconds < MAX_SECONDS and megabytes < MAX_MB and seconds / tenth < MAX_GROWTH
    print(
        f"ten times the input takes {seconds / tenth:.1f} times as long; targets "
        f"({MAX_SECONDS} s, {MAX_MB} MB, linear growth) {'met' if met else 'MISSED'}"
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
