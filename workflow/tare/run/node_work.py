"""The work that runs on compute nodes, and what the end of a Slurm job means for it."""

import math
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tare.base.errors import TareError
from tare.records.evidence import store_evidence
from tare.records.site_state import SiteState
from tare.run.admission import Admission, CaseUnfit, obstacles
from tare.run.folder import Call, write_error
from tare.run.ledger import Ledger, repeated_failures
from tare.run.slurm.queue import STOPPED, stopped
from tare.run.slurm.submissions import BLAMELESS, Work
from tare.run.spending import Purse, budget_spent
from tare.study.arms import why_not_now
from tare.study.batches import Batch
from tare.study.plan import Block
from tare.study.requests import Request, batch_request, job_length, preflight_request


def job_command(*arguments: str) -> str:
    """With `exec`, a job is the child of whoever started it, and so learns of that one's death."""
    return "exec " + shlex.join([sys.executable, "-m", "tare.run.jobs", *arguments])


def killed(host: str) -> TareError:
    return TareError(
        f"the job was killed on {host}: out of memory, or the node failed.",
        "run snakemake again; if memory ran out, give the case a `memory`.",
    )


def runnable_blocks(ledger: Ledger) -> list[Block]:
    """Notes the others as skipped."""
    call, blocks = ledger.call, ledger.open_blocks
    reasons = repeated_failures(call, ledger.batch.runtime)
    reasons |= obstacles(call, [block.comparison for block in blocks])
    for block in blocks:
        if reason := why_not_now(block.comparison) or reasons.get(block.comparison.id):
            if isinstance(reason, CaseUnfit):
                with suppress(OSError):
                    store_evidence(block, reason, {})
            ledger.settle(block, "skipped", reason)
    return ledger.open_blocks


def batch_request_now(call: Call, batch: Batch) -> Request:
    """Without the blocks that are known not to run, for which Slurm might refuse the job."""
    site, blocks = call.plan.site, batch.blocks
    length = job_length(site)
    if call.preflight.exists():
        stuck = obstacles(call, [block.comparison for block in blocks])
        blocks = [block for block in blocks if block.comparison.id not in stuck] or blocks
        length = 60 * Admission.of(call).longest_minutes or length
    cases = [block.comparison.case for block in blocks]
    return batch_request(cases, SiteState(site.label).node_size(), length)


def short_request(call: Call, host: str = "") -> Request:
    usual = preflight_request(call.plan.site)
    longest = Admission.of(call).longest_minutes or usual.minutes
    return replace(usual, minutes=min(usual.minutes, longest), host=host)


class _OwnWork(Work):
    """Submitted again until it has left its output."""

    most_failures = 3

    def __init__(self, call: Call, name: str, output: Path, seconds: float = 0) -> None:
        super().__init__(f"tare-{name}-{call.token}", [output], seconds)
        self.call, self.log = call, call.logs / f"{name}.log"

    def ended(self, state: str, refusal: TareError | None = None) -> None:
        super().ended("COMPLETED" if self.has_outputs() else state, refusal)


class _PreflightWork(_OwnWork):
    def give_up(self, error: TareError) -> None:
        """No block can be measured, but what is stored can still be drawn."""
        write_error(self.call.preflight, error)


class _BatchWork(_OwnWork):
    """A batch that is submitted again measures only the blocks that are still open."""

    def __init__(self, call: Call, batch: Batch) -> None:
        node = SiteState(call.plan.site.label).node_size()
        seconds = sum(block.comparison.case.block_seconds(node) for block in batch.blocks)
        name = f"measure-{batch.runtime}-{batch.number}"
        super().__init__(call, name, call.receipt(batch), seconds)
        self.batch, self.place, self._left = batch, batch.number, len(batch.blocks)

    def is_over(self) -> bool:
        """No job is queued for blocks that would all be skipped."""
        if super().is_over():
            return True
        ledger, budget = Ledger(self.call, self.batch), self.call.plan.budget
        blocks = runnable_blocks(ledger)
        if budget and blocks:
            purse = Purse(self.call, budget)
            if min(map(purse.reserve_for, blocks)) * self.batch.nodes > purse.left():
                for block in blocks:
                    ledger.settle(block, "skipped", budget_spent(budget))
        if not ledger.open_blocks:
            ledger.close()
        return not ledger.open_blocks

    def give_up(self, error: TareError) -> None:
        """It leaves a gap, and the tables are still made."""
        ledger = Ledger(self.call, self.batch)
        for block in ledger.open_blocks:
            ledger.fail(block, error)
        ledger.close()

    def ended(self, state: str, refusal: TareError | None = None) -> None:
        ledger = Ledger(self.call, self.batch)
        if state != "COMPLETED" and (block := ledger.running):
            if state in BLAMELESS:
                ledger.reopen(block)
            else:
                host = ledger.entries[block.id].runner.get("host", "its node")
                ledger.fail(block, stopped(state) if state in STOPPED else killed(host))
        if len(ledger.open_blocks) < self._left:
            self._left, self._fruitless_ends = len(ledger.open_blocks), -1
        super().ended(state, refusal)


def work_of(call: Call, batches: Mapping[int, Batch], job: Any) -> Work:
    """Of a Snakemake job. By its output, since a workflow that uses Tare may rename the rules."""
    outputs = [Path(file) for file in job.output]
    for output in outputs:
        if output == call.preflight:
            return _PreflightWork(call, "preflight", output)
        if output.parent == call.cleared:
            return _OwnWork(call, f"clear-{output.name}", output)
        if output.is_relative_to(call.folder):
            return _BatchWork(call, batches[int(output.name)])
    minutes = job.resources.get("runtime") or math.inf
    return Work(f"tare-{job.name}-{job.jobid}-{call.token}", outputs, 60 * minutes)
