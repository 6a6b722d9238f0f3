"""Users' regular expressions, some of which would search for years."""

import re
import signal
from collections import deque
from types import FrameType

from tare.units import MIB

# Of CPU time. A plain pattern reads a MiB in a few hundredths of a second.
_SECONDS, _SECONDS_PER_MIB = 2.0, 0.5
# With the text on which each was, but for its numbers: the other runs of a case print the like.
_too_slow: set[tuple[str, int]] = set()


class PatternTooSlow(Exception):
    pass


def _give_up(number: int, frame: FrameType | None) -> None:
    raise PatternTooSlow


def _likeness(pattern: str, text: str) -> tuple[str, int]:
    return pattern, hash(re.sub(r"\d+", "", text))


def last_match(pattern: str, text: str) -> re.Match[str] | None:
    if _too_slow and _likeness(pattern, text) in _too_slow:
        raise PatternTooSlow
    before = signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS + _SECONDS_PER_MIB * len(text) / MIB)
    try:
        return next(iter(deque(re.finditer(pattern, text, re.M), maxlen=1)), None)
    except PatternTooSlow:
        _too_slow.add(_likeness(pattern, text))
        raise
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
