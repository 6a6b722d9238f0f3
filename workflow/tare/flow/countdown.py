"""Says now and then how far a call has come, and how long the rest will take."""

import sys
import threading
import time
from collections.abc import Mapping

from tare.flow.call import Call
from tare.flow.queueing import Queue
from tare.store.site_state import SiteState
from tare.study.plan import Block
from tare.study.requests import expected_seconds
from tare.units import format_duration

_INTERVAL_SECONDS = 10


def time_left(expected: Mapping[Block, float], finished: set[Block], elapsed: float) -> str:
    """The pace so far corrects the estimates, and covers queue waits and parallel jobs too."""
    done = sum(expected[block] for block in finished)
    left = (sum(expected.values()) - done) * elapsed / done
    return f"{len(finished)} of {len(expected)} blocks; about {format_duration(round(left))} left"


def _watch(call: Call, queue: Queue) -> None:
    while not call.ready.exists():
        time.sleep(1)
    start, node = time.monotonic(), SiteState(call.plan.site.label).node_size()
    expected = {
        block: expected_seconds(each.comparison.case, node)
        for each in queue.admitted()
        for block in each.missing
    }
    finished: set[Block] = set()
    while len(finished) < len(expected):
        time.sleep(_INTERVAL_SECONDS)
        new = {b for b in expected if b not in finished and call.receipt(b).exists()}
        finished |= new
        if new and len(finished) < len(expected):
            print(
                f"tare: {time_left(expected, finished, time.monotonic() - start)}", file=sys.stderr
            )


def start_countdown(call: Call, queue: Queue) -> None:
    threading.Thread(target=_watch, args=(call, queue), daemon=True).start()
