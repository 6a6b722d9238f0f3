"""What blocks cost in node time: measured where there are records, else estimated."""

import statistics
from dataclasses import dataclass

from tare.machine import NodeSize
from tare.records import record
from tare.records.progress import ComparisonProgress


@dataclass(frozen=True)
class Cost:
    """In node-seconds."""

    done: float
    per_block: float
    is_measured: bool


def cost_of(progress: ComparisonProgress, node: NodeSize) -> Cost:
    spent = [record.read_paired(block.record).node_seconds for block in progress.done]
    if spent:
        # The median leaves out the staging in a node's first block.
        return Cost(sum(spent), statistics.median(spent), is_measured=True)
    case = progress.comparison.case
    return Cost(0, case.block_seconds(node) * case.workload.nodes, is_measured=False)
