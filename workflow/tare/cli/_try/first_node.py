"""Runs a try here, or on the job's first node where `salloc` has left us on the login node."""

import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from tare import machine
from tare.base.errors import TareError
from tare.base.subprocesses import load_modules
from tare.measure import agent
from tare.measure.allocation import job_hosts
from tare.measure.launchers import srun
from tare.measure.processes import Interrupted, stop_on_signals
from tare.study.plan import Comparison

_Result = TypeVar("_Result")


def on_first_node(work: Callable[..., _Result], comparison: Comparison, *more: Any) -> _Result:
    hosts = job_hosts(os.environ["SLURM_JOB_ID"]) if comparison.site.uses_slurm else []
    if not hosts or machine.node_name() in hosts:
        return work(comparison, *more)
    step = [*srun(hosts[:1], 1), "--preserve-env", "--unbuffered", sys.executable, "-m", __name__]
    request = agent.encode((work, comparison, more)) + "\n"
    # Its standard error stays ours, for the progress bar.
    done = subprocess.run(step, input=request, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise TareError(f"the step on {hosts[0]} exited with {done.returncode}.", "check your job.")
    result: _Result | TareError = agent.decode(done.stdout.split()[-1])
    if isinstance(result, TareError):
        raise result
    return result


if __name__ == "__main__":
    stop_on_signals()
    asked, of, arguments = agent.decode(sys.stdin.readline())
    load_modules(of.site.modules)
    try:
        print(agent.encode(asked(of, *arguments)))
    except TareError as error:
        print(agent.encode(error))
    except Interrupted as stop:
        sys.exit(128 + stop.signal_number)
