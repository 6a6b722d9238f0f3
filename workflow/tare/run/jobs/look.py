"""The job that decides which comparisons with `blocks: auto` go on to their next look."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace

from tare.analysis.budget.looks import next_looks
from tare.analysis.overhead import overhead_table
from tare.analysis.rows.case_rows import case_rows
from tare.analysis.rows.frames import frames
from tare.analysis.stopping import STATES, Decision, decisions
from tare.base.files import replace_text
from tare.claims.outcomes import undecided_comparisons
from tare.records.progress import Progress
from tare.run.folder import Call, listed
from tare.run.ledger import all_entries
from tare.run.spending import RESERVE, BudgetSpent, Purse, spending
from tare.study.batches import Batch, pack
from tare.study.looks import Look, store_looks, with_looks
from tare.study.plan import Comparison, Plan


def _decisions(plan: Plan, progress: Progress) -> list[Decision]:
    needed = [each for each in progress if each.comparison.is_auto or plan.claims]
    tables = frames(case_rows(needed, progress.broken))
    measurements, comparisons = tables["measurements"], tables["comparisons"]
    for_claims: set[tuple[str, str]] = set()
    if plan.claims:
        overhead = overhead_table(measurements, comparisons)
        for_claims = undecided_comparisons(plan.claims, overhead, measurements, comparisons)
    return decisions(measurements, comparisons, for_claims)


def _of_wave(call: Call, wave: str, progress: Progress) -> dict[Comparison, Decision]:
    """Twins share their blocks, so the one that is furthest from its end speaks for them."""
    by_pair = {(each.case, each.runtime): each for each in _decisions(call.plan, progress)}
    found: dict[Comparison, Decision] = {}
    for key in dict.fromkeys(each.id for each in call.wave(wave) if each.is_auto):
        twins = {c: by_pair.get((c.case.name, c.runtime.name)) for c in call.plan.twins[key]}
        if known := [(twin, decision) for twin, decision in twins.items() if decision]:
            found.update([min(known, key=lambda each: STATES.index(each[1].state))])
    return found


def _is_held_up(decision: Decision, comparison: Comparison) -> bool:
    """Blocks that it was given in this call have failed or were skipped."""
    return decision.state == "unfinished" or decision.look < comparison.n_blocks


def _without_more_blocks(
    call: Call, decision: Decision, comparison: Comparison, basis: str
) -> Look:
    own = (e for e in all_entries(call, comparison.runtime.name) if e.comparison == comparison.id)
    is_broke = any(entry.failure == BudgetSpent.__name__ for entry in own)
    if _is_held_up(decision, comparison) and not is_broke:
        # The next call measures what is missing, and looks again.
        return Look(comparison.n_blocks)
    is_open = decision.state in ("go-on", "unfinished")
    return Look(decision.look, "budget" if is_open else decision.state, basis)


def _batches(call: Call, going_on: Sequence[Comparison]) -> list[Batch]:
    """A block that has failed in this call waits for the next."""
    earlier, site = call.batches(), call.plan.site
    tried = {block.id for batch in earlier.values() for block in batch.blocks}
    grown = Progress(with_looks(replace(call.plan, comparisons=going_on)))
    missing = (block for each in grown for block in each.missing if block.id not in tried)
    return pack(missing, site, grown.site_state.node_size(), len(earlier) + 1)


def look(call: Call, wave: str, number: str) -> None:
    plan = call.plan
    progress = Progress(plan)
    decided = _of_wave(call, wave, progress)
    own = {(each.case, each.runtime): comparison for comparison, each in decided.items()}
    found = {pair: decided[comparison] for pair, comparison in own.items()}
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
            basis = progress.look_bases[own[pair].id]
            looks[own[pair]] = _without_more_blocks(call, each, own[pair], basis)
        print(f"{own[pair]}: {each.done} blocks, {each.state}; next: {granted.get(pair, 'none')}")
    store_looks(plan, looks)
    content = {"go_on": bool(granted), "batches": listed(_batches(call, [own[p] for p in granted]))}
    replace_text(call.look(int(wave), int(number)), json.dumps(content))
