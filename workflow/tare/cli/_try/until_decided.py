"""Measures pair after pair, as a study's blocks would, until there is a verdict. Stores nothing."""

import itertools
import math
import sys
import time
from collections.abc import Callable, Sequence

import pandas as pd

from tare.analysis.overhead import overhead_table
from tare.analysis.rows.comparison import parse_comparison
from tare.analysis.rows.frames import frames
from tare.analysis.rows.rows import no_rows
from tare.analysis.verdicts import MIN_LAUNCHES, OPEN
from tare.base.errors import TareError
from tare.base.looks import LOOKS, look_holding
from tare.cli._try.printing import estimate_words
from tare.measure.driver import Driver, round_orders
from tare.records.pairs import Pairs
from tare.records.shapes import Paired
from tare.study.plan import Block, Comparison
from tare.units import format_duration

# Short runs get several rounds a block, or the last look would come too soon to decide them.
_BLOCK_SECONDS, _MOST_ROUNDS = 1.0, 20
# A whole pair, a trial in turns, and the first that counts.
_FIRST_PAIRS = 3
_BAR_WIDTH, _REDRAW_SECONDS = 20, 1.0


def table_of(comparison: Comparison, records: Sequence[Paired], blocks: int = 0) -> pd.DataFrame:
    """Its rows of overhead.tsv. `blocks` is their number, if that was fixed in advance."""
    parsed = parse_comparison(comparison.case, records, [], is_auto=not blocks)
    key = {"site": comparison.site.label, "runtime": comparison.runtime.name}
    key |= {"benchmark": comparison.case.benchmark_name, "case": comparison.case.name}
    plan = {"n_planned": blocks or len(records), "flags": ",".join(sorted(parsed.doubts))}
    # No verdict was seen before its last block, so it was never topped up.
    plan |= {"n_first": 0, "note": "; ".join(filter(None, parsed.doubts.values()))}
    rows = no_rows()
    rows["measurements"] = [key | row | {"record": ""} for row in parsed.measurements]
    rows["comparisons"] = [key | parsed.columns | plan]
    tables = frames(rows)
    return overhead_table(tables["measurements"], tables["comparisons"])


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


def measure_until(
    comparison: Comparison, is_enough: Callable[[Sequence[Paired]], bool], seconds: float
) -> list[Paired]:
    """All blocks share one witness and one warm-up."""
    driver, records = Driver(comparison, {}), list[Paired]()
    first = round_orders(Block(comparison, 1), 1)[0]
    with driver.held():
        driver.set_up()
        deadline = time.monotonic() + seconds
        driver.witness()
        pairing, began = driver.start_pairing(Pairs()), time.monotonic()
        pairing.warm_up(first)
        _check_time(pair_seconds := time.monotonic() - began, deadline - time.monotonic())
        pairing.prepare(first)
        # The warm-up may have been cut short.
        pair_seconds = max(pair_seconds, 2 * pairing.run_seconds)
        fitting = min(max(1, int(_BLOCK_SECONDS / pair_seconds)), _MOST_ROUNDS)
        began = time.monotonic()
        for block in (Block(comparison, number) for number in itertools.count(1)):
            orders = round_orders(block, comparison.case.chosen_rounds or fitting)
            for number, order in enumerate(orders, 1):
                pairing.round(order, number)
            records.append(driver.take_record(block))
            # Ending at the limit takes the place of the next look, so there are still only four.
            is_late = time.monotonic() + (time.monotonic() - began) / block.number > deadline
            if is_enough(records) or is_late:
                break
    return records


def _show(line: str) -> None:
    print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def _draw_bar(comparison: Comparison, records: Sequence[Paired], blocks: int) -> None:
    """Towards the next look that can reassure."""
    done, table = len(records), table_of(comparison, records, blocks)
    row = table[table["primary"]].iloc[0]
    of = blocks or look_holding(max(math.ceil(MIN_LAUNCHES * done / row["n_runs"]), done + 1))
    bar = ("#" * (_BAR_WIDTH * done // of)).ljust(_BAR_WIDTH, ".")
    _show(f"  {comparison.runtime.name}  [{bar}] {done}/{of}  {estimate_words(row)}")


def until_decided(
    comparison: Comparison, seconds: float, blocks: int, shows_bar: bool
) -> pd.DataFrame:
    """With `blocks`, it measures so many and takes no look before."""
    drawn = -math.inf

    def is_enough(records: Sequence[Paired]) -> bool:
        nonlocal drawn
        if shows_bar and time.monotonic() - drawn > _REDRAW_SECONDS:
            _draw_bar(comparison, records, blocks)
            drawn = time.monotonic()
        return len(records) == blocks if blocks else stops_at_look(comparison, records)

    try:
        if shows_bar:
            _show(f"  {comparison.runtime.name}  warming up")
        return table_of(comparison, measure_until(comparison, is_enough, seconds), blocks)
    except TareError as error:
        # Evidence is kept only of a study's blocks.
        remedy = "see both sides' output with --once." if "evidence" in error.remedy else ""
        raise TareError(error.cause, remedy or error.remedy) from None
    finally:
        if shows_bar:
            _show("")
