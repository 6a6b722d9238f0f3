"""Whether a comparison with `blocks: auto` stops at its look, from its own blocks alone.

Nothing is remembered between calls. The highest block number says which look a comparison is at,
and it is judged only when every block of that look exists. So neither a failed block nor a budget
can make it stop at another number of blocks, or on another choice of them.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtr, stdtrit

from tare.analysis.effects import comparison_keys
from tare.analysis.intervals import LOOK_TAILS, Floats
from tare.analysis.overhead import blocks_reached, overhead_table
from tare.analysis.tables import COMPARISON_COLUMNS, typed
from tare.analysis.verdicts import is_decided, margin_levels
from tare.columns import COMPARISON_KEY
from tare.looks import LOOKS, look_holding

State = Literal["unfinished", "go-on", "decided", "hopeless", "last-look"]

# A further block must buy at least this chance of a decision.
HOPELESS_PER_BLOCK = 0.001
# A look with less chance than this is passed over, since each costs a wait in the queue.
_WORTH_A_LOOK = 0.05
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


def decision_chance(rows: pd.DataFrame, growth: Floats, n_tests: Floats) -> Floats:
    """For overhead rows: how likely each is to be decided once it has `growth` times its blocks.

    The true mean and the true noise both vary as far as the blocks so far allow.
    """
    effect, se, df = rows[["effect", "se", "df"]].to_numpy(float).T[:, :, None]
    growth, later_df = growth[:, None], (df + 1) * growth[:, None] - 1
    true_se = se * np.sqrt(df / chdtri(df, _QUANTILES))
    later_se = np.sqrt((se**2 * df + true_se**2 * (later_df - df)) / later_df / growth)
    differs = -stdtrit(later_df, LOOK_TAILS[0] / n_tests[:, None]) * later_se
    no_worse = margin_levels(rows)[:, None] + stdtrit(later_df, LOOK_TAILS[2]) * later_se
    spread = true_se * np.sqrt(1 - 1 / growth)
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = ndtr((np.array([np.fmax(no_worse, -differs), differs]) - effect) / spread)
    chance: Floats = 1 - np.maximum(ends[1] - ends[0], 0).mean(axis=1)
    return chance


def _open_chances(overhead: pd.DataFrame) -> dict[tuple[str, ...], Floats]:
    """For each comparison, the share of its undecided primary rows that each look may decide."""
    rows = overhead[(overhead["scale"] != "descriptive") & (overhead["n"] > 0)]
    is_open = ~is_decided(rows)
    n_tests = rows.groupby(COMPARISON_KEY)["n"].transform("size")[is_open].to_numpy(float)
    rows = rows[is_open]
    reached = rows["n_planned"].to_numpy(float)
    chances = [decision_chance(rows, np.maximum(look / reached, 1), n_tests) for look in LOOKS]
    # A row without a spread yet, or one that only waits for runs, has every chance.
    by_look = np.nan_to_num(np.transpose(chances), nan=1)
    groups = rows.groupby(COMPARISON_KEY).indices
    return {cast(tuple[str, ...], key): by_look[at].mean(axis=0) for key, at in groups.items()}


def _best_prospect(look: int, chances: Floats) -> tuple[float, float]:
    """The chance and the average blocks of going on to the later look where their ratio is best.

    The next look alone would undervalue a comparison that a later one is likely to decide.
    """
    start = LOOKS.index(look)
    decided = np.maximum.accumulate(chances[start + 1 :])
    blocks = np.cumsum(np.diff(LOOKS[start:]) * (1 - np.append(0, decided[:-1])))
    best = np.argmax(decided / blocks)
    return round(float(decided[best]), 4), round(float(blocks[best]), 2)


def _decide(
    case: str, runtime: str, look: int, done: int, chances: Floats | None, is_wanted: bool
) -> Decision:
    if done < look:
        return Decision(case, runtime, "unfinished", look, done, next_look=look, chance=1.0)
    if look == LOOKS[-1]:
        return Decision(case, runtime, "decided" if chances is None else "last-look", look, done)
    doubled = look_holding(2 * look)
    if is_wanted:
        return Decision(case, runtime, "go-on", look, done, doubled, _CLAIM_CHANCE)
    if chances is None:
        return Decision(case, runtime, "decided", look, done)
    chance, blocks = _best_prospect(look, chances)
    if chance < HOPELESS_PER_BLOCK * blocks:
        return Decision(case, runtime, "hopeless", look, done)
    promising = (n for n, p in zip(LOOKS, chances, strict=True) if n > look and p >= _WORTH_A_LOOK)
    next_look = min(next(promising, doubled), doubled)
    return Decision(case, runtime, "go-on", look, done, next_look, chance, blocks)


def decisions(
    measurements: pd.DataFrame,
    comparisons: pd.DataFrame,
    go_on: Collection[tuple[str, str]] = (),
) -> list[Decision]:
    """One for each `auto` comparison of one site, in their order.

    `go_on` holds the cases and runtimes that an undecided claim needs more blocks of.
    """
    planned = typed(comparisons.reindex(columns=COMPARISON_COLUMNS))
    planned = planned[planned["auto"]]
    reached = blocks_reached(measurements)
    primary = measurements[measurements["primary"].astype(bool)]
    chances = _open_chances(overhead_table(primary.merge(planned[COMPARISON_KEY]), planned, "t"))
    found = []
    for key in comparison_keys(planned):
        (case, runtime), (look, done) = key[2:], reached.get(key, (LOOKS[0], 0))
        found.append(_decide(case, runtime, look, done, chances.get(key), (case, runtime) in go_on))
    return found
