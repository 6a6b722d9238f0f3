"""The work that runs on compute nodes, and what the end of a Slurm job means for it."""

import os
import shlex
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tare.call.admission import Admission, obstacles
from tare.call.builds import build_failure, files_for
from tare.call.folder import Call, write_error
from tare.call.ledger import Ledger, repeated_failures
from tare.call.spending import Purse, budget_spent
from tare.errors import TareError
from tare.slurm.queue import FORGOTTEN
from tare.slurm.sbatch import sbatch_flags
from tare.store.evidence import store_evidence
from tare.store.site_state import SiteState
from tare.study.batches import Batch
from tare.study.plan import Block
from tare.study.requests import Request, batch_request, job_length, preflight_request

_AGAIN = "run snakemake again."
_STOPPED = {
    "CANCELLED": TareError("Slurm stopped the job: it was cancelled.", _AGAIN),
    "TIMEOUT": TareError("Slurm stopped the job: its time ran out.", "give the case a `run_time`."),
    "OUT_OF_MEMORY": TareError(
        "Slurm stopped the job: it was out of memory.", "give the case a `memory`."
    ),
    "NODE_FAIL": TareError("Slurm stopped the job: one of its nodes failed.", _AGAIN),
}
# Such an end says nothing about the block that was running, and neither does a lost state.
_BLAMELESS = ("PREEMPTED", FORGOTTEN)
_MOST_PREEMPTIONS = 20
_MOST_OTHER_ENDS = 3


def job_command(*arguments: str) -> str:
    """With `exec`, a job is the child of whoever started it, and so learns of that one's death."""
    return "exec " + shlex.join([sys.executable, "-m", "tare.jobs", *arguments])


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
    refused = Admission.of(call).refused
    for block in blocks:
        if reason := reasons.get(block.comparison.id):
            unbuilt = build_failure(files_for(block.comparison))
            # The site's state tells later calls of a broken runtime, but not of these.
            if block.comparison.case.id in refused or (unbuilt and unbuilt.cause == reason.cause):
                with suppress(OSError):
                    store_evidence(block, reason, {})
            ledger.settle(block, "skipped", reason)
    return ledger.open_blocks


def request_of(call: Call, blocks: list[Block]) -> Request:
    site = call.plan.site
    length = 60 * Admission.of(call).longest_minutes or job_length(site)
    cases = [block.comparison.case for block in blocks]
    return batch_request(cases, SiteState(site.label).node_size(), length)


class NodeWork:
    """One short job, which is submitted again until it has left its output."""

    place = 0

    def __init__(self, call: Call, name: str, output: Path, *arguments: str) -> None:
        self.call, self.output, self.script = call, output, job_command(*arguments)
        self.name = f"tare-{name}-{call.token}"
        self.log = call.logs / f"{name}.log"
        self.request = preflight_request(call.plan.site)
        self.failure: TareError | None = None
        self._is_over = False
        self._fruitless_ends = 0

    def flags(self) -> list[str] | None:
        if self._is_over:
            return None
        longest = Admission.of(self.call).longest_minutes or self.request.minutes
        request = replace(self.request, minutes=min(self.request.minutes, longest))
        return sbatch_flags(self.call.plan.site, request)

    def _has_output(self) -> bool:
        # Listing a folder renews what an NFS client remembers of it.
        return self.output.parent.is_dir() and self.output.name in os.listdir(self.output.parent)

    def _reason_to_give_up(self, state: str) -> TareError | None:
        self._fruitless_ends += 1
        most = _MOST_PREEMPTIONS if state in _BLAMELESS else _MOST_OTHER_ENDS
        if state == "CANCELLED":
            return _STOPPED[state]
        if self._fruitless_ends >= most:
            cause = f"{most} jobs in a row got nothing done; the last ended as {state}."
            return TareError(cause, f"read {self.log}.")
        return None

    def _give_up(self, error: TareError) -> None:
        self.failure = error

    def ended(self, state: str, refusal: TareError | None = None) -> None:
        if state == "COMPLETED" or self._has_output():
            self._is_over = True
        elif error := refusal or self._reason_to_give_up(state):
            self._is_over = True
            self._give_up(error)


class PreflightWork(NodeWork):
    def __init__(self, call: Call) -> None:
        super().__init__(call, "preflight", call.preflight, "node.preflight")

    def _give_up(self, error: TareError) -> None:
        """No block can be measured, but what is stored can still be drawn."""
        write_error(self.output, error)


class ClearingWork(NodeWork):
    def __init__(self, call: Call, output: Path) -> None:
        super().__init__(call, f"clear-{output.name}", output, "node.clear_staged", str(output))
        self.request = replace(self.request, host=output.name)


class BatchWork(NodeWork):
    """A batch that is submitted again measures only the blocks that are still open."""

    def __init__(self, call: Call, batch: Batch) -> None:
        name, number = f"measure-{batch.runtime}-{batch.number}", str(batch.number)
        super().__init__(call, name, call.receipt(batch), "batch.measure", number)
        self.batch, self.place = batch, batch.number
        self._left = len(batch.blocks)

    def flags(self) -> list[str] | None:
        if self._is_over:
            return None
        ledger, budget = Ledger(self.call, self.batch), self.call.plan.budget
        blocks = runnable_blocks(ledger)
        if budget and blocks:
            purse = Purse(self.call, budget)
            if min(map(purse.reserve_for, blocks)) * self.batch.nodes > purse.left():
                for block in blocks:
                    ledger.settle(block, "skipped", budget_spent(budget))
        if not ledger.open_blocks:
            ledger.close()
            return None
        return sbatch_flags(self.call.plan.site, request_of(self.call, blocks))

    def _give_up(self, error: TareError) -> None:
        ledger = Ledger(self.call, self.batch)
        for block in ledger.open_blocks:
            ledger.fail(block, error)
        ledger.close()

    def ended(self, state: str, refusal: TareError | None = None) -> None:
        ledger = Ledger(self.call, self.batch)
        if state != "COMPLETED" and (block := ledger.running):
            if state in _BLAMELESS:
                ledger.reopen(block)
            else:
                host = ledger.entries[block.id].runner.get("host", "its node")
                ledger.fail(block, _STOPPED.get(state) or killed(host))
        if len(ledger.open_blocks) < self._left:
            self._left, self._fruitless_ends = len(ledger.open_blocks), -1
        super().ended(state, refusal)
