"""Keeps a study's blocks within its `budget`. A block that has started is never ended."""

import statistics
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from tare.analysis.budget.costs import cost_of
from tare.base.errors import TareError
from tare.records.progress import Progress
from tare.run.admission import Admission
from tare.run.folder import Call, read_json
from tare.run.ledger import Ledger, all_entries
from tare.study.plan import Block
from tare.units import format_duration

# A block starts only if the budget holds this many times its expected cost.
RESERVE = 1.25
# For the start and end of a block's process, which its record does not show.
_CLEAN_UP_SECONDS = 3


class BudgetSpent(TareError):
    pass


def budget_spent(budget: float) -> BudgetSpent:
    return BudgetSpent(
        f"the budget of {format_duration(budget)} is spent.", "raise it: --config budget=TIME."
    )


def _seconds_until_failure(evidence: Path) -> float:
    content = read_json(evidence)
    with suppress(KeyError, TypeError, ValueError):
        started, failed = (datetime.fromisoformat(content[key]) for key in ("started", "failed"))
        return (failed - started).total_seconds()
    return 0


def spending(progress: Progress) -> tuple[float, dict[str, float]]:
    """In node-seconds: all blocks so far, failed ones too, and one more of each comparison."""
    node, spent, per_block = progress.site_state.node_size(), 0.0, {}
    # Twins share their blocks.
    for each in {each.comparison.id: each for each in progress}.values():
        cost, nodes = cost_of(each, node), each.comparison.case.workload.nodes
        evidence = (file for files in each.evidence.values() for file in files)
        spent += cost.done + nodes * sum(map(_seconds_until_failure, evidence))
        # An estimate may be ten times too high, so a first block starts while any budget is left.
        per_block[each.comparison.id] = cost.per_block if cost.is_measured else 0
    return spent, per_block


class Purse:
    """Jobs that run side by side each set aside in their ledger what their block may cost."""

    def __init__(self, call: Call, budget: float) -> None:
        self.call, self.budget, self.admission = call, budget, Admission.of(call)

    def left(self) -> float:
        return self.budget - self.admission.spent - sum(e.cost for e in all_entries(self.call))

    def free(self) -> float:
        """What further blocks can be given. A block is charged for more than its record shows."""
        nodes = max(each.case.workload.nodes for each in self.call.plan.comparisons)
        return self.left() - _CLEAN_UP_SECONDS * nodes

    def reserve_for(self, block: Block) -> float:
        """In seconds of the clock."""
        comparison = block.comparison
        own = all_entries(self.call, comparison.runtime.name)
        costs = [e.cost for e in own if (e.comparison, e.outcome) == (comparison.id, "measured")]
        known = costs or [self.admission.block_costs.get(comparison.id, 0)]
        return max(1, RESERVE * statistics.median(known) / comparison.case.workload.nodes)

    def set_aside(self, ledger: Ledger, block: Block, seconds: float) -> None:
        ledger.charge(block, (seconds + _CLEAN_UP_SECONDS) * ledger.batch.nodes)

    def admits(self, ledger: Ledger, block: Block) -> bool:
        """Written first and checked then, so that two jobs cannot both take the last of it."""
        self.set_aside(ledger, block, self.reserve_for(block))
        return self.left() >= 0
