"""Retrying downloads, and the names under which `snakemake fetch` keeps them."""

import hashlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tare import layout
from tare.base.errors import TareError

_Result = TypeVar("_Result")
_ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 1.0


class Absent(TareError):
    """The server answers that it has no such thing, so asking again would not help."""


def retried(download: Callable[[], _Result]) -> _Result:
    """Call `download` again after a `TareError`, with growing pauses."""
    import tenacity  # the driver imports this module, and has no use for it

    def tell(attempt: tenacity.RetryCallState) -> None:
        if attempt.outcome and isinstance(error := attempt.outcome.exception(), TareError):
            print(f"tare: {error.cause} Trying again.", file=sys.stderr, flush=True)

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TareError)
        & tenacity.retry_if_not_exception_type(Absent),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_PAUSE_SECONDS, exp_base=3),
        before_sleep=tell,
        reraise=True,
    )(download)


def download_path(kind: str, *request: str) -> Path:
    """Depends on what is asked for alone, so that the folder can be copied anywhere."""
    return layout.DOWNLOADS / kind / hashlib.sha256(json.dumps(request).encode()).hexdigest()[:16]
