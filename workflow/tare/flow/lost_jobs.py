"""A block whose job ended without a receipt: cancelled, killed, or refused by Slurm."""

from tare.errors import TareError
from tare.flow.call import Call, read_json
from tare.store.evidence import failure_in, store_evidence
from tare.store.progress import ComparisonProgress
from tare.study.plan import Block

_NEVER_STARTED = TareError(
    "the job did not get to measure: it was refused, cancelled in the queue, or stopped early.",
    "read Snakemake's error for this job, and run snakemake again.",
)


def _failure(call: Call, block: Block) -> TareError:
    """The driver's own account if it could leave one, or else new evidence."""
    evidence = ComparisonProgress.of(block.comparison).evidence.get(block)
    if evidence and evidence[-1].stat().st_mtime >= call.ready.stat().st_mtime:
        return failure_in(evidence[-1])
    error = _NEVER_STARTED
    if started := read_json(call.start_mark(block)):
        error = TareError(
            f"the job was killed on {started['host']}: out of memory, or the node failed.",
            "run snakemake again; if memory ran out, give the case a `memory`.",
        )
    store_evidence(block, error, {"allocation": started})
    return error


def close_lost_block(call: Call, block: Block) -> None:
    if block.record.exists():
        call.write_receipt(block, "measured")
    else:
        call.write_receipt(block, "failed", _failure(call, block).cause)
