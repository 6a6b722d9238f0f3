"""What blocks cost in node time: measured where there are records, else estimated."""

import statistics
from dataclasses import dataclass
from datetime import datetime

from tare.machine import NodeSize
from tare.store import record
from tare.store.progress import ComparisonProgress
from tare.study.requests import expected_seconds


@dataclass(frozen=True)
class Cost:
    """In node-seconds."""

    done: float
    per_block: float
    is_measured: bool


def _node_seconds(stored: record.Record) -> float:
    started, finished = (datetime.fromisoformat(stored[key]) for key in ("started", "finished"))
    return (finished - started).total_seconds() * len(stored["allocation"]["hosts"])


def cost_of(progress: ComparisonProgress, node: NodeSize) -> Cost:
    spent = [_node_seconds(record.load(block.record)) for block in progress.done]
    if spent:
        # The median leaves out the staging in a node's first block.
        return Cost(sum(spent), statistics.median(spent), is_measured=True)
    case = progress.comparison.case
    return Cost(0, expected_seconds(case, node) * case.workload.nodes, is_measured=False)
