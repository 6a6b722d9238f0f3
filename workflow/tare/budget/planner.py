"""From a pilot's records and a budget to a number of blocks for every comparison."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tare import layout
from tare.analysis.verdicts import MIN_BLOCKS
from tare.budget.allotment import Candidate, blocks_needed, choose
from tare.budget.costs import Cost, cost_of
from tare.errors import TareError
from tare.parse.case_rows import case_rows
from tare.parse.frames import frames
from tare.parse.stages import pilot_of
from tare.store import record
from tare.store.progress import ComparisonProgress, Progress
from tare.study.plan import Comparison, Plan
from tare.study.sizes import Size
from tare.units import format_duration

_FEWEST_PILOT_BLOCKS = 2


@dataclass
class Allotment:
    comparison: Comparison
    done: list[int]
    cost: Cost
    size: Size
    # The blocks that would decide its margin, where the pilot tells.
    needed: int | None = None
    is_decidable: bool = False
    remark: str = ""

    def seconds_for(self, blocks: int) -> float:
        return (blocks - len(self.done)) * self.cost.per_block

    @property
    def seconds_to_come(self) -> float:
        return self.seconds_for(self.size.blocks)


def _all_measured(comparison: Comparison) -> ComparisonProgress:
    """A pilot may have had more blocks than the study names, or fewer."""
    names = (file.name for file in (layout.RAW / comparison.folder).glob("*-*.json"))
    numbers = [int(number) for name in names if (number := name.partition("-")[0]).isdecimal()]
    return ComparisonProgress.of(replace(comparison, n_blocks=max(numbers, default=0)))


def _needs(pilots: list[ComparisonProgress]) -> dict[tuple[str, str], float]:
    """By case and runtime: the blocks that the noisiest point of the primary metric needs."""
    tables = frames(case_rows(pilots, {}))
    rows = blocks_needed(tables["measurements"], tables["comparisons"])
    needs: dict[tuple[str, str], float] = {}
    for case, runtime, needed in rows[["case", "runtime", "needed"]].to_numpy():
        needs[case, runtime] = np.fmax(needs.get((case, runtime), math.nan), needed)
    return needs


def _before_choice(plan: Plan) -> list[Allotment]:
    """Each comparison at the size that it has whatever the budget."""
    progress = Progress(plan)
    node = progress.site_state.node_size()
    fixed = [each.comparison for each in progress if not each.comparison.is_auto]
    if plan.comparisons and all(each.is_auto for each in plan.comparisons):
        raise TareError(
            f"study '{plan.study}' has `blocks: auto`, which needs no plan.",
            f"give the budget to the call: snakemake --config study={plan.study} budget=20h",
        )
    pilots = {comparison: _all_measured(comparison) for comparison in fixed}
    if all(len(pilot.done) < _FEWEST_PILOT_BLOCKS for pilot in pilots.values()):
        scale = "" if plan.scale == "full" else f" scale={plan.scale}"
        raise TareError(
            f"site '{plan.site.label}' has no pilot of study '{plan.study}' to plan from.",
            f"measure one: snakemake --config study={plan.study} site={plan.site.label}{scale} "
            f"blocks={MIN_BLOCKS}",
        )
    needs, allotments = _needs(list(pilots.values())), []
    for comparison, pilot in pilots.items():
        done = [block.number for block in pilot.done]
        each = Allotment(comparison, done, cost_of(pilot, node), Size(max(done, default=0), done))
        records = (record.read_paired(block.record) for block in pilot.done)
        needed = needs.get((comparison.case.name, comparison.runtime.name), math.nan)
        if begun := next(filter(pilot_of, records), None):
            planned = begun.design.n_planned
            each.size = Size(max(planned, each.size.blocks), pilot_of(begun))
            each.is_decidable, each.remark = True, "fixed by an earlier plan"
        if len(done) < _FEWEST_PILOT_BLOCKS:
            each.size, each.remark = Size(max(MIN_BLOCKS, each.size.blocks)), "has no pilot yet"
        elif not each.remark and math.isnan(needed):
            each.remark = "has no margin to decide"
        elif not each.remark:
            each.needed = max(int(needed), each.size.blocks)
        allotments.append(each)
    return allotments


def allot(plan: Plan, budget: float) -> list[Allotment]:
    """`budget` is in node-seconds, and pays for the blocks that exist too."""
    allotments = _before_choice(plan)
    bound = sum(each.cost.done + each.seconds_to_come for each in allotments)
    if bound > budget:
        raise TareError(
            f"the pilot and the blocks that are fixed already take {format_duration(bound)} of "
            f"node time, and the budget is {format_duration(budget)}.",
            "give a larger budget: it pays for the blocks that exist too.",
        )
    open_ones = [(each, each.needed) for each in allotments if each.needed]
    candidates = [
        Candidate(
            blocks=(more := needed - each.size.blocks),
            cost=more * each.cost.per_block,
            weight=each.comparison.case.weight,
        )
        for each, needed in open_ones
    ]
    room = plan.site.max_jobs - sum(each.size.blocks for each in allotments)
    chosen = choose(candidates, budget - bound, room)
    room -= sum(candidates[index].blocks for index in chosen)
    for index, (each, needed) in enumerate(open_ones):
        if index in chosen:
            each.size, each.is_decidable = replace(each.size, blocks=needed), True
        elif not candidates[index].weight:
            each.remark = "has weight 0"
        else:
            lacking = format_duration(candidates[index].cost)
            each.remark = f"needs {needed} blocks, {lacking} more"
            each.remark += ", beyond the site's max_jobs" if candidates[index].blocks > room else ""
    return allotments
