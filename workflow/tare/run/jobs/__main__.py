"""Runs one job. Each imports only what it needs, which keeps the block driver small."""

import importlib
import sys
from contextlib import ExitStack

from tare.base.errors import USER_ERRORS, TareError, print_error
from tare.base.garbage import collecting_seldom
from tare.measure.node_lock import between_blocks
from tare.measure.processes import Interrupted, stop_on_signals
from tare.run.drawing_turn import drawing
from tare.run.folder import Call

# The first two take the node for each block. The last must refuse a second call without waiting.
_TAKE_NO_TURN = ("batch", "node", "plan")


@collecting_seldom()
def main(job: str, *arguments: str) -> int:
    stop_on_signals()
    module, _, function = job.partition(".")
    try:
        if (call := Call.inherited()) is None:
            raise TareError("the call that submitted this job is over.", "run snakemake again.")
        call.restore_slurm_configuration()
        with ExitStack() as turns:
            if module not in _TAKE_NO_TURN:
                if module != "build":
                    turns.enter_context(drawing(call))
                turns.enter_context(between_blocks())
            run = getattr(importlib.import_module(f"tare.run.jobs.{module}"), function)
            return run(call, *arguments) or 0
    except USER_ERRORS as error:
        print_error(error)
        return 1
    except Interrupted as stop:
        return 128 + stop.signal_number


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
