"""Measures a comparison and, where it is slower, the arms that may say why, within one limit."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec
import pandas as pd

from tare.analysis.causes.accounting import explanation_table
from tare.analysis.causes.evidence import explained
from tare.analysis.samples import with_samples
from tare.base.errors import TareError
from tare.base.looks import LOOKS, MIN_BLOCKS
from tare.cli._try.until_decided import Measuring, primary_row, show
from tare.measure.driver import Driver
from tare.measure.pairing import Pairing
from tare.records.shapes import Paired
from tare.study.arms import Arm, arms_by_comparison, is_explained, with_change
from tare.study.plan import Comparison

# Of the time limit: the most for the comparison itself, and for one whose answer is plain.
_OWN_SHARE, _PLAIN_SHARE = 0.7, 0.25
# Of what is then left, for trying the suspects.
_SCREENING_SHARE = 0.4
# A container that takes so many times as long needs no turns and no looks.
_PLAIN_RATIO = 1.5
# An arm's warm-up, checks and trial, in pairs.
_UNCOUNTED_PAIRS = 5

_Tables = dict[str, pd.DataFrame]


def _is_slower(measuring: Measuring) -> bool:
    return bool(primary_row(measuring.tables()["overhead"])["verdict"] == "slower")


def _fitting(seconds: float, pair_seconds: float) -> int:
    return max(MIN_BLOCKS, int(min(LOOKS[0], seconds / pair_seconds)))


def _plan_for_plain_gap(own: Measuring, driver: Driver, pairing: Pairing, seconds: float) -> None:
    """From untimed runs, so that the size is still fixed in advance."""
    warm_ups = {run["side"]: run.get("work_ns", run["wall_ns"]) for run in driver.sides.runs}
    if warm_ups["runtime"] < _PLAIN_RATIO * warm_ups["native"] or not (seen := driver.sampled):
        return
    if seen["runtime"].cost > _PLAIN_RATIO * seen["native"].cost:
        pairing.run_whole("the gap is plain without turns")
        own.blocks = own.blocks or _fitting(_PLAIN_SHARE * seconds, own.pair_seconds)


def _measure_and_screen(own: Measuring, seconds: float) -> None:
    driver = Driver(own.comparison, {})
    with driver.held():
        pairing = own.start(driver, seconds)
        began = time.monotonic()
        _plan_for_plain_gap(own, driver, pairing, seconds)
        own.measure(driver, pairing, min(own.deadline, began + _OWN_SHARE * seconds))
        if _is_slower(own):
            own.say("looking for causes")
            now = time.monotonic()
            driver.diagnose(now + _SCREENING_SHARE * (own.deadline - now))
            found = {key: driver.content.get(key, {}) for key in ("observed", "diagnosis")}
            first = msgspec.convert({**own.records[0].content, **found}, Paired)
            own.records[0] = replace(first, runs=own.records[0].runs)


def _measure_arm(new: Measuring, seconds: float) -> None:
    """Its size is fixed before the first pair, so no limit may cut it short."""
    driver = Driver(new.comparison, {})
    with driver.held():
        pairing = new.start(driver, math.inf)
        counted = seconds - _UNCOUNTED_PAIRS * new.pair_seconds
        new.blocks = new.blocks or _fitting(counted, new.pair_seconds)
        if counted < MIN_BLOCKS * new.pair_seconds:
            pairing.run_whole("there is no time for the checks that turns need")
        new.measure(driver, pairing, math.inf)


def _measure_arms(own: Measuring, arms: Sequence[Arm], blocks: int) -> Iterator[Measuring | str]:
    """For each, its blocks or why it has none. They end once one is no longer slower."""
    last = own
    for number, arm in enumerate(arms):
        left = own.deadline - time.monotonic()
        if not _is_slower(last):
            return
        if left < MIN_BLOCKS * last.pair_seconds / 2:
            yield "There was no time left; raise --time-limit."
            continue
        new = Measuring(arm.comparison, blocks, own.shows_bar)
        try:
            _measure_arm(new, left / max(1, sum(not each.factor for each in arms[number:])))
        except TareError as error:
            yield error.cause
            continue
        yield new
        if not arm.factor or not _is_slower(new):
            last = new


def _explain(own: Measuring, seconds: float) -> _Tables:
    asked_for = own.blocks
    _measure_and_screen(own, seconds)
    if not _is_slower(own):
        return own.tables()
    diagnosis = own.records[0].diagnosis
    arms = [
        replace(arm, comparison=changed)
        for arm in arms_by_comparison([own.comparison])[own.comparison]
        if (changed := with_change(arm.comparison, diagnosis)).n_blocks
        and not (arm.factor and arm.factor.is_alone)
    ]
    outcomes = list(_measure_arms(own, arms, asked_for))
    measured = {each.comparison: each for each in (own, *outcomes) if isinstance(each, Measuring)}
    tables = [each.tables() for each in measured.values()]
    rows = [row for t in tables for row in with_samples(t["overhead"], t["measurements"])]
    records = defaultdict(list, {comparison: each.records for comparison, each in measured.items()})
    found = explained(own.comparison, arms[: len(outcomes)], records.__getitem__)
    why = (each if isinstance(each, str) else "" for each in outcomes)
    found = replace(found, arms=[replace(arm, obstacle=next(why)) for arm in found.arms])
    return tables[0] | {"explanation": explanation_table(rows, [found], is_brief=True)}


def answer_for(comparison: Comparison, seconds: float, blocks: int, shows_bar: bool) -> _Tables:
    """Its rows of a study's tables, by their names."""
    own = Measuring(comparison, blocks, shows_bar)
    try:
        return _explain(own, seconds) if is_explained(comparison) else own.run(seconds).tables()
    except TareError as error:
        # Evidence is kept only of a study's blocks.
        remedy = "see both sides' output with --once." if "evidence" in error.remedy else ""
        raise TareError(error.cause, remedy or error.remedy) from None
    finally:
        if shows_bar:
            show("")
