"""Whether a comparison with `blocks: auto` stops at its look, from its own blocks alone.

Nothing is remembered between calls. The highest block number says which look a comparison is at,
and it is judged only when every block of that look exists. So neither a failed block nor a budget
can make it stop at another number of blocks, or on another choice of them.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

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
HOPELESS_PER_BLOCK = 0.003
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
    # Of a decision by `next_look`.
    chance: float = 0.0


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


def _open_chances(overhead: pd.DataFrame) -> dict[tuple[str, ...], float]:
    """For each comparison with undecided primary rows, the share of them that a look may decide."""
    rows = overhead[(overhead["scale"] != "descriptive") & (overhead["n"] > 0)]
    n_tests = rows.groupby(COMPARISON_KEY)["n"].transform("size").to_numpy(float)
    growth = np.array([look_holding(look + 1) / look for look in rows["n_planned"]])
    # A row without a spread yet, or one that only waits for runs, has every chance.
    chances = np.nan_to_num(decision_chance(rows, growth, n_tests), nan=1)
    undecided = rows.assign(chance=chances)[~is_decided(rows)]
    means = undecided.groupby(COMPARISON_KEY, as_index=False)[["chance"]].mean()
    return {row[:-1]: row[-1] for row in means.itertuples(index=False, name=None)}


def _decide(
    case: str, runtime: str, look: int, done: int, chance: float | None, is_wanted: bool
) -> Decision:
    if done < look:
        return Decision(case, runtime, "unfinished", look, done, next_look=look, chance=1.0)
    if look == LOOKS[-1]:
        return Decision(case, runtime, "decided" if chance is None else "last-look", look, done)
    next_look = look_holding(look + 1)
    if is_wanted:
        return Decision(case, runtime, "go-on", look, done, next_look, _CLAIM_CHANCE)
    if chance is None:
        return Decision(case, runtime, "decided", look, done)
    if chance < HOPELESS_PER_BLOCK * (next_look - look):
        return Decision(case, runtime, "hopeless", look, done)
    return Decision(case, runtime, "go-on", look, done, next_look, round(chance, 4))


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
