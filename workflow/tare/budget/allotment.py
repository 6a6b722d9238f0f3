"""How many blocks decide a margin, and which comparisons a budget should give them to.

Sizes that depend only on the pilot's variances and durations leave Stein's two-stage interval
exact, with the pilot's blocks in it. An estimate counts only where it is clear enough to stop on.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pulp
from scipy.special import stdtrit

from tare.analysis.intervals import Floats
from tare.analysis.overhead import overhead_table
from tare.analysis.verdicts import MIN_BLOCKS, SIGNIFICANCE, is_decided, margin_levels
from tare.errors import TareError

# A limit on nodes, unlike one on time, gives the same choice on a busy machine.
_SOLVER_NODES = 500


@dataclass(frozen=True)
class Candidate:
    """What it takes to bring one comparison to its precision, and what that is worth."""

    blocks: int
    cost: float
    weight: float = 1.0


def reach(rows: pd.DataFrame) -> Floats:
    """The smallest margin that each overhead row is sure to decide, as a share of its own.

    At 1 or less, an estimate too near zero to be a difference has its 90% interval in the margin.
    """
    margin, df = margin_levels(rows), rows["df"].to_numpy(float)
    quantiles = stdtrit(df, 1 - SIGNIFICANCE / 2) + stdtrit(df, 1 - SIGNIFICANCE)
    share: Floats = quantiles * rows["se"].to_numpy(float) / margin
    return share


def blocks_needed(measurements: pd.DataFrame, comparisons: pd.DataFrame) -> pd.DataFrame:
    """A pilot's judged primary rows with `needed`, which is NaN without a variance or a margin.

    A row needs no more if it passes the stricter test of a look, which allows for stopping on it.
    """
    rows = overhead_table(measurements, comparisons.assign(auto=True), "t")
    rows = rows[rows["primary"] & (rows["scale"] != "descriptive")]
    n = rows["n"].to_numpy(float)
    needed = np.maximum(np.ceil(n * reach(rows) ** 2), np.maximum(n, MIN_BLOCKS))
    return rows.assign(needed=np.where(is_decided(rows), n, needed))


def _solve(problem: pulp.LpProblem, chosen: dict[int, pulp.LpVariable]) -> set[int] | None:
    try:
        problem.solve(pulp.PULP_CBC_CMD(msg=False, maxNodes=_SOLVER_NODES, gapRel=0))
    except pulp.PulpSolverError as error:
        raise TareError(
            f"PuLP's solver does not run here: {error}", "reinstall pulp, and check $TMPDIR."
        ) from None
    if problem.sol_status not in (pulp.LpSolutionOptimal, pulp.LpSolutionIntegerFeasible):
        return None
    return {index for index, variable in chosen.items() if variable.value() > 0.5}


def _best_choice(candidates: dict[int, Candidate], budget: float, most_blocks: float) -> set[int]:
    problem = pulp.LpProblem("budget", pulp.LpMaximize)
    chosen = {index: pulp.LpVariable(f"x{index}", cat="Binary") for index in candidates}
    # Scaled, so that the solver's tolerances mean the same for minutes and for months.
    lightest = min(each.weight for each in candidates.values())
    worth = pulp.lpSum(each.weight / lightest * chosen[i] for i, each in candidates.items())
    cost = pulp.lpSum(each.cost / budget * chosen[i] for i, each in candidates.items())
    problem += cost <= 1
    if math.isfinite(most_blocks):
        problem += pulp.lpSum(c.blocks * chosen[i] for i, c in candidates.items()) <= most_blocks
    problem.setObjective(worth)
    if (most_worth := _solve(problem, chosen)) is None:
        raise TareError("the solver found no plan.", "try a slightly different budget.")
    # Of the choices that are worth as much, the cheapest.
    problem += worth >= worth.value() - 1e-6
    problem.setObjective(-cost)
    return _solve(problem, chosen) or most_worth


def choose(
    candidates: Sequence[Candidate], budget: float, most_blocks: float = math.inf
) -> set[int]:
    """The candidates, by index, of the greatest total weight that both limits allow."""
    free = {index for index, each in enumerate(candidates) if not each.blocks}
    possible = {
        index: each
        for index, each in enumerate(candidates)
        if each.weight > 0 and 0 < each.blocks <= most_blocks and each.cost <= budget
    }
    if not possible or budget <= 0:
        return free
    blocks, cost = (sum(getattr(c, name) for c in possible.values()) for name in ("blocks", "cost"))
    if cost <= budget and blocks <= most_blocks:
        return free | set(possible)
    with warnings.catch_warnings():
        # PuLP 3.3 announces the interface of version 4, which Snakemake does not allow yet.
        warnings.simplefilter("ignore", DeprecationWarning)
        chosen = _best_choice(possible, budget, most_blocks)
    # The solver may pass the budget by its tolerance.
    while sum(possible[index].cost for index in sorted(chosen)) > budget:
        chosen.remove(min(sorted(chosen), key=lambda index: possible[index].weight))
    return free | chosen
