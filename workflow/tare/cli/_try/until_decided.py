"""Measures pair after pair, as a study's blocks would, until there is a verdict. Stores nothing."""

import itertools
import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tare.analysis.overhead import overhead_table
from tare.analysis.rows.case_rows import add_circumstances
from tare.analysis.rows.comparison import parse_comparison
from tare.analysis.rows.frames import frames
from tare.analysis.rows.rows import no_rows
from tare.analysis.verdicts import MIN_LAUNCHES, OPEN
from tare.base.errors import TareError
from tare.base.looks import LOOKS, look_holding
from tare.cli._try.printing import estimate_words
from tare.measure.driver import Driver, round_orders
from tare.measure.pairing import Order, Pairing
from tare.records.pairs import Pairs
from tare.records.shapes import Paired
from tare.study.arms import is_explained
from tare.study.plan import Block, Comparison
from tare.units import format_duration

# Short runs get several rounds a block, or the last look would come too soon to decide them.
_BLOCK_SECONDS, _MOST_ROUNDS = 1.0, 20
# A whole pair, a trial in turns, and the first that counts.
_FIRST_PAIRS = 3
_BAR_WIDTH, _REDRAW_SECONDS = 20, 1.0


def tables_of(
    comparison: Comparison, records: Sequence[Paired], blocks: int = 0
) -> dict[str, pd.DataFrame]:
    """Its rows of a study's tables. `blocks` is their number, if that was fixed in advance."""
    parsed = parse_comparison(comparison.case, records, [], is_auto=not blocks)
    key = {"site": comparison.site.label, "runtime": comparison.runtime.name}
    key |= {"benchmark": comparison.case.benchmark_name, "case": comparison.case.name}
    plan = {"n_planned": blocks or len(records), "flags": ",".join(sorted(parsed.doubts))}
    # No verdict was seen before its last block, so it was never topped up.
    plan |= {"n_first": 0, "note": "; ".join(filter(None, parsed.doubts.values()))}
    rows = no_rows()
    rows["measurements"] = [key | row | {"record": ""} for row in parsed.measurements]
    rows["comparisons"] = [key | parsed.columns | plan]
    add_circumstances(rows, key, records[:1])
    tables = frames(rows)
    return tables | {"overhead": overhead_table(tables["measurements"], tables["comparisons"])}


def table_of(comparison: Comparison, records: Sequence[Paired], blocks: int = 0) -> pd.DataFrame:
    return tables_of(comparison, records, blocks)["overhead"]


def primary_row(table: pd.DataFrame) -> "pd.Series[Any]":
    return table[table["primary"]].iloc[0]


def stops_at_look(comparison: Comparison, records: Sequence[Paired]) -> bool:
    if len(records) not in LOOKS:
        return False
    table = table_of(comparison, records)
    return len(records) == LOOKS[-1] or not table[table["primary"]]["verdict"].isin(OPEN).any()


def _check_time(pair_seconds: float, left: float) -> None:
    if _FIRST_PAIRS * pair_seconds > left:
        enough = format_duration(1.3 * (_FIRST_PAIRS + MIN_LAUNCHES) * pair_seconds)
        raise TareError(
            f"a pair of runs takes {format_duration(pair_seconds)}, too long for the time limit.",
            f"give the program less work, or set --time-limit to about {enough}.",
        )


def show(line: str) -> None:
    print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


@dataclass
class Measuring:
    """One comparison's blocks, which share one witness and one warm-up."""

    comparison: Comparison
    # If not 0, it measures so many and takes no look before.
    blocks: int = 0
    shows_bar: bool = False
    records: list[Paired] = field(default_factory=list)
    deadline: float = math.inf
    pair_seconds: float = 0
    _drawn: float = -math.inf

    def say(self, news: str) -> None:
        if self.shows_bar:
            show(f"  {self.comparison.runtime.name}  {news}")

    def _draw_bar(self) -> None:
        """Towards the next look that can reassure."""
        done, row = len(self.records), primary_row(self.tables()["overhead"])
        enough = math.ceil(MIN_LAUNCHES * done / row["n_runs"])
        of = self.blocks or look_holding(max(enough, done + 1))
        bar = ("#" * (_BAR_WIDTH * done // of)).ljust(_BAR_WIDTH, ".")
        self.say(f"[{bar}] {done}/{of}  {estimate_words(row)}")
        self._drawn = time.monotonic()

    def is_enough(self) -> bool:
        if self.shows_bar and time.monotonic() - self._drawn > _REDRAW_SECONDS:
            self._draw_bar()
        if self.blocks:
            return len(self.records) == self.blocks
        return stops_at_look(self.comparison, self.records)

    def tables(self) -> dict[str, pd.DataFrame]:
        return tables_of(self.comparison, self.records, self.blocks)

    def start(self, driver: Driver, seconds: float) -> Pairing:
        """The time limit counts from here."""
        self.say("warming up")
        driver.set_up()
        self.deadline = time.monotonic() + seconds
        driver.witness()
        pairing, began = driver.start_pairing(Pairs()), time.monotonic()
        is_observed = is_explained(self.comparison)
        (driver.observed_warm_up if is_observed else pairing.warm_up)(self._first_order)
        self.pair_seconds = time.monotonic() - began
        _check_time(self.pair_seconds, self.deadline - time.monotonic())
        return pairing

    @property
    def _first_order(self) -> Order:
        return round_orders(Block(self.comparison, 1), 1)[0]

    def measure(self, driver: Driver, pairing: Pairing, deadline: float) -> None:
        pairing.prepare(self._first_order)
        # The warm-up may have been cut short.
        pair_seconds = max(self.pair_seconds, 2 * pairing.run_seconds)
        fitting = min(max(1, int(_BLOCK_SECONDS / pair_seconds)), _MOST_ROUNDS)
        began = time.monotonic()
        for block in (Block(self.comparison, number) for number in itertools.count(1)):
            orders = round_orders(block, self.comparison.case.chosen_rounds or fitting)
            for number, order in enumerate(orders, 1):
                pairing.round(order, number)
            self.records.append(driver.take_record(block))
            # Ending at the limit takes the place of the next look, so there are still only four.
            is_late = time.monotonic() + (time.monotonic() - began) / block.number > deadline
            if self.is_enough() or is_late:
                break

    def run(self, seconds: float) -> "Measuring":
        driver = Driver(self.comparison, {})
        with driver.held():
            pairing = self.start(driver, seconds)
            self.measure(driver, pairing, self.deadline)
        return self
