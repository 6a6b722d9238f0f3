"""The last job of a call for the whole study."""

import json

from tare.base.errors import TareError
from tare.run.ending import Asked, conclude, has_gaps, progress_of
from tare.run.folder import Call


def sum_up(call: Call) -> int:
    given = json.loads(call.summed_up.read_text())
    asked = Asked(**given["asked"])
    if not given["has_handlers"]:
        return conclude(call, asked)
    # The summary is left to the handlers, so that it comes after Snakemake's own last words.
    call.drawn.touch()
    if has_gaps(progress_of(call, asked)):
        raise TareError("blocks are missing or damaged; `tare status` says which.")
    return 0
