"""The job that measures a batch: one block after another, each in a process of its own."""

import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

from tare import machine
from tare.base.errors import USER_ERRORS, TareError
from tare.base.subprocesses import load_modules
from tare.measure.driver import measure_block
from tare.measure.leftovers import erase_leftovers
from tare.measure.node_lock import node_lock
from tare.measure.processes import Interrupted, stop_on_signals
from tare.records.site_state import SiteState
from tare.run.folder import Call
from tare.run.ledger import Ledger
from tare.run.node_work import killed, runnable_blocks
from tare.run.spending import Purse, budget_spent
from tare.study.batches import Batch
from tare.study.plan import Block
from tare.study.requests import longest_seconds

# The batch has blocks left, for which its time limit has no room. It is submitted again.
_OUT_OF_TIME = 75
_DISK_REMEDY = "check the free space and permissions of results/, the stage and the storage."


def _log(news: str) -> None:
    """The log lies under results/, whose disk may be full. That is for the summary to tell."""
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"tare: {news}\n".encode(errors="replace"))


def _measure(call: Call, batch: Batch, block: Block) -> None:
    stop_on_signals()
    content: dict[str, Any] = {}
    try:
        measure_block(block, content)
    except USER_ERRORS as problem:
        error = (
            problem if isinstance(problem, TareError) else TareError(f"{problem}.", _DISK_REMEDY)
        )
        Ledger(call, batch).fail(block, error, content)
        _log(f"{block} failed: {error}")
    except Interrupted as stop:
        raise SystemExit(128 + stop.signal_number) from None


def _await_block(child: BaseProcess, ledger: Ledger, block: Block, purse: Purse) -> None:
    """Sets more aside as it runs on, for other jobs to see. Ending it would drop slow blocks."""
    step = held = purse.reserve_for(block)
    child.join(step)
    while child.is_alive():
        step = max(1, held / 4)
        purse.set_aside(Ledger(ledger.call, ledger.batch), block, held := held + step)
        child.join(step)


def _run_block(ledger: Ledger, block: Block, purse: Purse | None) -> None:
    call, batch, started = ledger.call, ledger.batch, time.monotonic()
    failure = killed(machine.host_name())
    child = multiprocessing.get_context("fork").Process(target=_measure, args=(call, batch, block))
    ledger.start(block)
    child.start()
    try:
        if purse:
            _await_block(child, ledger, block, purse)
        child.join()
    except Interrupted as stop:
        # The block stays `running`: only the executor can learn why Slurm stopped the job.
        with suppress(ProcessLookupError):
            os.kill(child.pid or 0, stop.signal_number)
        child.join()
        raise
    if child.exitcode == 128 + signal.SIGINT:
        raise Interrupted(signal.SIGINT)
    if child.exitcode == 1:
        failure = TareError("Tare itself failed.", f"report this, with the logs in {call.logs}.")
    ledger = Ledger(call, batch)
    if ledger.running:
        ledger.fail(block, failure)
    ledger.charge(block, (time.monotonic() - started) * batch.nodes)
    _log(f"{block}: {ledger.entries[block.id].outcome}")
    if child.exitcode:
        with node_lock(call.plan.site):
            erase_leftovers(call.plan.site)


def _measure_batch(call: Call, batch: Batch, limit: float) -> int:
    site, started = call.plan.site, time.monotonic()
    ledger = Ledger(call, batch)
    if lost := ledger.running:
        ledger.fail(lost, killed(ledger.entries[lost.id].runner.get("host", "its node")))
    blocks, node = runnable_blocks(ledger), SiteState(site.label).node_size()
    purse = Purse(call, call.plan.budget) if call.plan.budget else None
    if blocks:
        call.restore_thread_variables()
        load_modules(site.modules)
    for block in blocks:
        needed = time.monotonic() - started + longest_seconds(block.comparison.case, node)
        if needed > limit and block is not blocks[0]:
            return _OUT_OF_TIME
        ledger = Ledger(call, batch)
        if purse and not purse.admits(ledger, block):
            ledger.charge(block, 0)
            ledger.settle(block, "skipped", budget_spent(purse.budget))
        else:
            _run_block(ledger, block, purse)
    ledger.close()
    return 0


def measure(call: Call, number: str, minutes: str = "inf") -> int:
    """A batch with failed blocks still gets its receipt, so that the tables are made."""
    batch = call.batches()[int(number)]
    log = call.logs / f"measure-{batch.runtime}-{number}.log"
    # Snakemake deletes the log before it tries a killed job again. A second name keeps it.
    kept = log.with_name(f"lost-{os.getpid()}-{log.name}")
    if not call.own_executor.exists():
        with suppress(OSError):
            os.link(log, kept)
    status = _measure_batch(call, batch, 60 * float(minutes))
    kept.unlink(missing_ok=True)
    return status
