"""The job that decides which comparisons with `blocks: auto` go on to their next look."""

import json
import math
from typing import cast

from tare.analysis.claims import undecided_comparisons
from tare.analysis.intervals import Interval
from tare.analysis.overhead import overhead_table
from tare.analysis.stopping import Decision, decisions
from tare.budget.looks import next_looks
from tare.call.folder import Call
from tare.call.ledger import all_entries
from tare.call.spending import RESERVE, Purse, budget_spent, spending
from tare.files import replace_text
from tare.parse.case_rows import case_rows
from tare.parse.frames import frames
from tare.store.progress import Progress
from tare.study.looks import Look, basis_of, store_looks
from tare.study.plan import Comparison, Plan


def _decisions(plan: Plan, progress: Progress) -> list[Decision]:
    needed = [each for each in progress if each.comparison.is_auto or plan.claims]
    tables = frames(case_rows(needed, progress.broken))
    measurements, comparisons = tables["measurements"], tables["comparisons"]
    for_claims: set[tuple[str, str]] = set()
    if plan.claims:
        overhead = overhead_table(measurements, comparisons, cast(Interval, plan.interval))
        for_claims = undecided_comparisons(plan.claims, overhead, measurements, comparisons)
    return decisions(measurements, comparisons, for_claims)


def _is_held_up(decision: Decision, comparison: Comparison) -> bool:
    """Blocks that it was given in this call have failed or were skipped."""
    return decision.state == "unfinished" or decision.look < comparison.n_blocks


def _without_more_blocks(call: Call, decision: Decision, comparison: Comparison) -> Look:
    own = (e for e in all_entries(call, comparison.runtime.name) if e.comparison == comparison.id)
    budget, basis = call.plan.budget, basis_of(call.plan, comparison)
    is_broke = budget and any(entry.cause == budget_spent(budget).cause for entry in own)
    if _is_held_up(decision, comparison) and not is_broke:
        # The next call measures what is missing, and looks again.
        return Look(comparison.n_blocks)
    is_open = decision.state in ("go-on", "unfinished")
    return Look(decision.look, "budget" if is_open else decision.state, basis)


def look(call: Call, wave: str, number: str) -> None:
    plan = call.plan
    progress = Progress(plan)
    own = {(c.case.name, c.runtime.name): c for c in call.wave(wave) if c.is_auto}
    found = {(each.case, each.runtime): each for each in _decisions(plan, progress)}
    found = {pair: decision for pair, decision in found.items() if pair in own}
    spent, costs = spending(progress)
    left = min(plan.budget - spent, Purse(call, plan.budget).free()) if plan.budget else math.inf
    granted = next_looks(
        [each for pair, each in found.items() if not _is_held_up(each, own[pair])],
        {pair: RESERVE * costs[own[pair].id] for pair in found},
        max(0, left),
        {pair: own[pair].case.weight for pair in found},
    )
    looks = {own[pair]: Look(blocks) for pair, blocks in granted.items()}
    for pair, each in found.items():
        if pair not in granted:
            looks[own[pair]] = _without_more_blocks(call, each, own[pair])
        print(f"{own[pair]}: {each.done} blocks, {each.state}; next: {granted.get(pair, 'none')}")
    store_looks(plan, looks)
    going_on = [own[pair].id for pair in granted]
    replace_text(call.look(int(wave), int(number)), json.dumps({"go_on": going_on}))
