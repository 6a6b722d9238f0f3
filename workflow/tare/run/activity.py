"""Which blocks are queued or running now."""

import re
import shutil
from contextlib import suppress

import psutil

from tare import machine
from tare.base.errors import TareError
from tare.run.folder import Call
from tare.run.ledger import Ledger
from tare.run.slurm.queue import QueuedJob, own_jobs
from tare.study.plan import Block, Plan


def _jobs_by_batch(call: Call) -> dict[int, QueuedJob]:
    jobs = {}
    if call.plan.site.uses_slurm and shutil.which("squeue"):
        with suppress(TareError):
            for job in own_jobs(call.plan.site):
                named = re.fullmatch(rf"tare-measure-.+-(\d+)-{call.token}-\d+", job.name)
                if named and not job.has_ended:
                    jobs[int(named[1])] = job
    return jobs


def _states(call: Call) -> dict[str, str]:
    """By the id of the block."""
    states: dict[str, str] = {}
    jobs = _jobs_by_batch(call)
    for number, batch in call.batches().items():
        ledger = Ledger(call, batch)
        if job := jobs.get(number):
            waits = f"({job.reason})" if job.state == "PENDING" else "(after its other blocks)"
            states |= {block.id: f"queued as job {job.id} {waits}" for block in ledger.open_blocks}
        if block := ledger.running:
            runner = ledger.entries[block.id].runner
            if call.plan.site.uses_slurm and (job or call.is_alive):
                states[block.id] = f"running as job {runner.get('slurm_job')}"
            elif runner.get("host") == machine.host_name() and psutil.pid_exists(runner["pid"]):
                states[block.id] = "running here"
    return states


def active_blocks(plan: Plan) -> dict[Block, str]:
    states: dict[str, str] = {}
    for call in Call.all():
        # A call may end, and take its folder with it, while it is read.
        with suppress(OSError):
            is_readable = call.measuring.exists() and call.is_of_this_code
            if is_readable and call.plan.site.label == plan.site.label:
                states |= _states(call)
    return {block: states[block.id] for block in plan.blocks if states and block.id in states}
