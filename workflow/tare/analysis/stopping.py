"""Whether a comparison with `blocks: auto` stops at its look, from its own blocks alone.

Nothing is remembered between calls. The highest block number says which look a comparison is at,
and it stops only when every block of that look exists. So neither a failed block nor a budget can
make it stop at another number of blocks, or on another choice of them.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtr, stdtrit

from tare.analysis.contrasts import Row
from tare.analysis.intervals import LOOK_LEVEL, Floats
from tare.analysis.overhead import overhead_rows
from tare.analysis.samples import Key, comparison_key
from tare.analysis.tables import typed
from tare.analysis.verdicts import MIN_LAUNCHES, OPEN, margin_level
from tare.base.columns import COMPARISON_KEY
from tare.base.looks import LOOKS, MIN_BLOCKS, look_holding

State = Literal["unfinished", "go-on", "hopeless", "last-look", "withheld", "decided"]
# From the most open to the most closed.
STATES = get_args(State)

# A further block must buy at least this chance of a decision.
HOPELESS_PER_BLOCK = 0.001
# What a look is taken to be worth to a claim, whose test the comparison's rows do not show.
_CLAIM_CHANCE = 0.5
_QUANTILES = (np.arange(15) + 0.5) / 15


@dataclass(frozen=True)
class Decision:
    case: str
    runtime: str
    state: State
    # The look that it has reached or, if unfinished, begun.
    look: int
    # How many of the blocks 1 to `look` exist.
    done: int
    # The number of blocks to measure up to; None once it has stopped.
    next_look: int | None = None
    # Of a decision by the later look that gives the most chance for each block.
    chance: float = 0.0
    # The further blocks that this takes on average. None if it is `next_look` itself.
    blocks_ahead: float | None = None


def _chances(row: Row, looks: Sequence[int]) -> Floats:
    """How likely an open row is to be decided at each of these later looks.

    The true mean and the true noise both vary as far as the blocks so far allow.
    """
    if row["n"] < MIN_BLOCKS:
        return np.ones(len(looks))
    growth = np.array(looks)[:, None] / row["n"]
    df, later_df, se = row["n"] - 1, row["n"] * growth - 1, row["se"]
    true_se = se * np.sqrt(df / chdtri(df, _QUANTILES))
    later_se = np.sqrt((se**2 * df + true_se**2 * (later_df - df)) / later_df / growth)
    half_width = np.maximum(stdtrit(later_df, 0.5 + LOOK_LEVEL / 200) * later_se, row["tick"])
    excess = row["effect"] - margin_level(row)
    spread = np.maximum(true_se * np.sqrt(1 - 1 / growth), np.finfo(float).eps)
    above, below = (ndtr((sign * excess - half_width) / spread) for sign in (1, -1))
    chances: Floats = (above + below * (row["n_launches"] * growth >= MIN_LAUNCHES)).mean(axis=1)
    return chances


def _best_prospect(look: int, rows: Sequence[Row]) -> tuple[float, float]:
    """The chance and the average blocks of going on to the later look where their ratio is best.

    The next look alone would undervalue a comparison that a later one is likely to decide.
    """
    later = [each for each in LOOKS if each > look]
    decided = np.maximum.accumulate(np.mean([_chances(row, later) for row in rows], axis=0))
    blocks = np.cumsum(np.diff([look, *later]) * (1 - np.append(0, decided[:-1])))
    best = np.argmax(decided / blocks)
    return round(float(decided[best]), 4), round(float(blocks[best]), 2)


def _decide(key: Key, blocks: Collection[int], rows: Sequence[Row], is_wanted: bool) -> Decision:
    (case, runtime), look = key[2:], look_holding(max(blocks, default=0))
    if (done := sum(number <= look for number in blocks)) < look:
        return Decision(case, runtime, "unfinished", look, done, next_look=look, chance=1.0)
    still_open = [row for row in rows if row["verdict"] in OPEN]
    is_withheld = any(row["verdict"] == "withheld" for row in rows)
    closed: State = "withheld" if is_withheld else "decided"
    if look == LOOKS[-1]:
        return Decision(case, runtime, "last-look" if still_open else closed, look, done)
    next_look = look_holding(look + 1)
    if is_wanted:
        return Decision(case, runtime, "go-on", look, done, next_look, _CLAIM_CHANCE)
    if not still_open:
        return Decision(case, runtime, closed, look, done)
    chance, ahead = _best_prospect(look, still_open)
    if chance < HOPELESS_PER_BLOCK * ahead:
        return Decision(case, runtime, "hopeless", look, done)
    return Decision(case, runtime, "go-on", look, done, next_look, chance, ahead)


def decisions(
    measurements: pd.DataFrame,
    comparisons: pd.DataFrame,
    go_on: Collection[tuple[str, str]] = (),
) -> list[Decision]:
    """One for each `auto` comparison of one site, in their order.

    `go_on` holds the cases and runtimes that an undecided claim needs more blocks of.
    """
    planned = comparisons[typed(comparisons.reindex(columns=["auto"]))["auto"].to_numpy()]
    blocks: dict[Key, set[int]] = defaultdict(set)
    for block in typed(measurements[[*COMPARISON_KEY, "block"]].drop_duplicates()).to_numpy():
        blocks[tuple(block[:-1])].add(int(block[-1]))
    primary = measurements[measurements["primary"].astype(bool)].merge(planned[COMPARISON_KEY])
    rows: dict[Key, list[Row]] = defaultdict(list)
    for row in overhead_rows(primary, planned):
        rows[comparison_key(row)].append(row)
    return [_decide(key, blocks[key], own, key[2:] in go_on) for key, own in rows.items()]
