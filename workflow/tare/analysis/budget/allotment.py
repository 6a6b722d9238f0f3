"""Which of several looks a budget should pay for: a knapsack, solved by PuLP."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import pulp

from tare.base.errors import TareError

# A limit on nodes, unlike one on time, gives the same choice on a busy machine.
_SOLVER_NODES = 500


@dataclass(frozen=True)
class Candidate:
    """What it takes to bring one comparison to its next look, and what that is worth."""

    blocks: int
    cost: float
    weight: float = 1.0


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


def _best_choice(candidates: dict[int, Candidate], budget: float) -> set[int]:
    problem = pulp.LpProblem("budget", pulp.LpMaximize)
    chosen = {index: pulp.LpVariable(f"x{index}", cat="Binary") for index in candidates}
    # Scaled, so that the solver's tolerances mean the same for minutes and for months.
    lightest = min(each.weight for each in candidates.values())
    worth = pulp.lpSum(each.weight / lightest * chosen[i] for i, each in candidates.items())
    cost = pulp.lpSum(each.cost / budget * chosen[i] for i, each in candidates.items())
    problem += cost <= 1
    problem.setObjective(worth)
    if (most_worth := _solve(problem, chosen)) is None:
        raise TareError("the solver found no plan.", "try a slightly different budget.")
    # Of the choices that are worth as much, the cheapest.
    problem += worth >= worth.value() - 1e-6
    problem.setObjective(-cost)
    return _solve(problem, chosen) or most_worth


def choose(candidates: Sequence[Candidate], budget: float) -> set[int]:
    """The candidates, by index, of the greatest total weight that the budget allows."""
    free = {index for index, each in enumerate(candidates) if not each.blocks}
    possible = {
        index: each
        for index, each in enumerate(candidates)
        if each.weight > 0 and each.blocks and each.cost <= budget
    }
    if not possible or budget <= 0:
        return free
    if sum(each.cost for each in possible.values()) <= budget:
        return free | set(possible)
    with warnings.catch_warnings():
        # PuLP 3.3 announces the interface of version 4, which Snakemake does not allow yet.
        warnings.simplefilter("ignore", DeprecationWarning)
        chosen = _best_choice(possible, budget)
    # The solver may pass the budget by its tolerance.
    while sum(possible[index].cost for index in sorted(chosen)) > budget:
        chosen.remove(min(sorted(chosen), key=lambda index: possible[index].weight))
    return free | chosen
