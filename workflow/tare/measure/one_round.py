"""One witnessed round that goes on past a failure and stores nothing, for `tare try`."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tare import machine
from tare.benchmarks.parsing import Reading
from tare.errors import TareError
from tare.measure import agent
from tare.measure.allocation import Allocation, job_hosts
from tare.measure.command_line import SIDES
from tare.measure.driver import check_run
from tare.measure.gpu_use import run_showing_gpu_use
from tare.measure.inspection import inspect
from tare.measure.launchers import srun
from tare.measure.processes import stop_on_signals
from tare.measure.sides import Sides
from tare.study.plan import Comparison
from tare.subprocesses import load_modules, run

# Each run has a timeout of its own.
_WEEK = 7 * 24 * 3600


@dataclass
class Round:
    """Runs and readings are by side."""

    hosts: list[str] = field(default_factory=list)
    runs: dict[str, dict[str, Any]] = field(default_factory=dict)
    readings: dict[str, list[Reading]] = field(default_factory=dict)
    # `witness` and `mpi`, as a record would hold them.
    seen: dict[str, Any] = field(default_factory=dict)
    flags: set[str] = field(default_factory=set)
    problems: list[TareError] = field(default_factory=list)

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        try:
            yield
        except TareError as error:
            # Evidence is kept only of blocks, and the output that it would hold is printed.
            remedy = "" if "evidence" in error.remedy else error.remedy
            if error.cause not in (known.cause for known in self.problems):
                self.problems.append(TareError(error.cause, remedy))


def _run_here(comparison: Comparison) -> Round:
    result, benchmark = Round(), comparison.case.benchmark
    allocation = Allocation(comparison, secrets.token_hex(6))
    with result.noting_problems(), allocation.held():
        result.hosts = allocation.hosts
        allocation.on_each("set_up")
        sides = Sides(allocation, allocation.on_each("facts"))
        command, result.flags = benchmark.command(sides.workload, sides.setting), sides.flags
        with result.noting_problems():
            inspect(sides, command, result.seen)
        for side in SIDES:
            earlier = len(sides.runs)
            with result.noting_problems():
                timed = run_showing_gpu_use(sides, side, command, "timed")
                check_run(sides, timed)
                result.readings[side] = benchmark.read(sides.workload, timed).readings
            if sides.runs[earlier:] and "command" in sides.runs[-1]:
                result.runs[side] = sides.runs[-1]
        if result.problems:
            # So that the node ends what a failed run has left.
            raise result.problems[-1]
    return result


def run_round(comparison: Comparison) -> Round:
    """Here, or on the job's first node where `salloc` has left us on the login node."""
    hosts = job_hosts(os.environ["SLURM_JOB_ID"]) if comparison.site.uses_slurm else []
    if not hosts or machine.node_name() in hosts:
        return _run_here(comparison)
    step = [*srun(hosts[:1], 1), "--preserve-env", sys.executable, "-m", __name__]
    answer = run(step, stdin=agent.encode(comparison), timeout=_WEEK, remedy="check your job.")
    result: Round = agent.decode(answer.split()[-1])
    return result


def _serve() -> None:
    stop_on_signals()
    comparison = agent.decode(sys.stdin.read())
    load_modules(comparison.site.modules)
    print(agent.encode(_run_here(comparison)))


if __name__ == "__main__":
    # Under its own name, so that the caller can find the class of the answer.
    from tare.measure import one_round

    one_round._serve()
