"""Runs one job. Each imports only what it needs, which keeps the block driver small."""

import importlib
import os
import sys
from contextlib import nullcontext

from tare.call.folder import Call
from tare.errors import USER_ERRORS, TareError, print_error
from tare.garbage import collect_seldom
from tare.measure.node_lock import between_blocks
from tare.measure.processes import Interrupted, stop_on_signals

# The first two take the node for each block. The last must refuse a second call without waiting.
_TAKE_NO_TURN = ("batch", "node", "plan")


def main(job: str, *arguments: str) -> int:
    stop_on_signals()
    collect_seldom()
    module, _, function = job.partition(".")
    try:
        if (call := Call.inherited()) is None:
            raise TareError("the call that submitted this job is over.", "run snakemake again.")
        call.began.touch()
        # Snakemake's own Slurm plugins drop it, and `srun` then finds no configuration.
        if configuration := call.origin.environment["SLURM_CONF"]:
            os.environ.setdefault("SLURM_CONF", configuration)
        with nullcontext() if module in _TAKE_NO_TURN else between_blocks():
            run = getattr(importlib.import_module(f"tare.jobs.{module}"), function)
            return run(call, *arguments) or 0
    except USER_ERRORS as error:
        print_error(error)
        return 1
    except Interrupted as stop:
        return 128 + stop.signal_number


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
