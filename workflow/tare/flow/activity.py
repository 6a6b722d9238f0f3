"""Which blocks are queued or running now."""

import shutil
from contextlib import suppress
from pathlib import Path

import psutil

from tare import layout, machine
from tare.errors import TareError
from tare.flow.call import read_json
from tare.study.plan import Block, Plan
from tare.subprocesses import run


def _slurm_states() -> dict[str, str]:
    """By the comment that Snakemake gives a job, for the jobs of this folder."""
    states = {}
    if squeue := shutil.which("squeue"):
        with suppress(TareError):
            listing = run([squeue, "--me", "--noheader", "--format=%i\t%T\t%r\t%k\t%Z"], timeout=20)
            for line in listing.splitlines():
                job, state, reason, comment, folder = line.split("\t", 4)
                if Path(folder).resolve() == Path.cwd():
                    waits = f"queued as job {job} ({reason})"
                    states[comment] = waits if state == "PENDING" else f"running as job {job}"
    return states


def active_blocks(plan: Plan) -> dict[Block, str]:
    running_here = {
        mark["record"]
        for mark in map(read_json, layout.CALLS.glob("*/blocks/*/*/*.started"))
        if mark.get("host") == machine.host_name() and psutil.pid_exists(mark["pid"])
    }
    in_slurm, active = _slurm_states(), {}
    for block in plan.blocks:
        case, runtime = block.comparison.case.slug, block.comparison.runtime.name
        if state := in_slurm.get(f"rule_measure_wildcards_{case}_{runtime}_{block.number}"):
            active[block] = state
        elif running_here and str(block.record) in running_here:
            active[block] = "running here"
    return active
