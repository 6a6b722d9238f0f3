"""Keeps records small: stores the ends of long output, and repeated output only once."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from tare.base.errors import TareError
from tare.benchmarks.contract import Run
from tare.benchmarks.patterns import PatternTooSlow, last_match
from tare.units import KIB, MIB, format_size

# Characters kept of each stream and file: of a timed run, of one whose result would not survive
# that, and of a run that is never read.
USUAL_LIMIT = 256 * KIB
HARD_LIMIT = 4 * MIB
UNREAD_LIMIT = 8 * KIB
_LONGEST_LINE = 1000


def _line_of_last_match(pattern: str, text: str) -> tuple[int, int]:
    start = end = 0
    # Reading the run tells of a slow pattern, if it bears on this text at all.
    with suppress(PatternTooSlow):
        if match := last_match(pattern, text):
            start, end = match.span()
    before = text.rfind("\n", max(0, start - _LONGEST_LINE), start)
    after = text.find("\n", end, end + _LONGEST_LINE)
    return (start if before < 0 else before + 1, end if after < 0 else after)


def cut(text: str, limit: int, wanted: Sequence[str] = ()) -> str:
    """The start and the end, and between them the last line that matches each pattern."""
    if len(text) <= limit:
        return text
    # At line ends where there are any, since half a line may read as another number.
    head_end = text.rfind("\n", 0, limit // 2) + 1 or limit // 2
    tail_start = text.find("\n", -(limit // 2), -1) + 1 or len(text) - limit // 2
    spans = sorted({_line_of_last_match(pattern, text) for pattern in wanted})
    lines = [
        text[start:end][:limit] for start, end in spans if end > head_end and start < tail_start
    ]
    note = f"[tare: left out {tail_start - head_end} characters]"
    return "\n".join([text[:head_end], note, *lines, text[tail_start:]])


def _texts(run: Run) -> list[str]:
    return [run.get("stdout", ""), run.get("stderr", ""), *run["files"].values()]


def _changed(run: Run, change: Callable[[str], str]) -> dict[str, Any]:
    streams = {name: change(run[name]) for name in ("stdout", "stderr") if name in run}
    return {**run, **streams, "files": {name: change(text) for name, text in run["files"].items()}}


def cut_unread(run: dict[str, Any], limit: int = UNREAD_LIMIT) -> None:
    run.update(_changed(run, lambda text: cut(text, limit)))


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


class KeptOutput:
    """Of one block's timed runs. What is kept of a run always reads as the whole did."""

    def __init__(self, read: Callable[[Run], object], wanted: Sequence[str] = ()) -> None:
        self._read, self._wanted = read, wanted
        self._first_seen: dict[bytes, str] = {}

    def _cut_repeat(self, text: str) -> str:
        if len(text) > UNREAD_LIMIT and (first := self._first_seen.get(_digest(text))):
            return f"[tare: the same as in {first}]\n{cut(text, UNREAD_LIMIT, self._wanted)}"
        return cut(text, USUAL_LIMIT, self._wanted)

    def _smallest_first(self, run: Run) -> Iterator[dict[str, Any]]:
        yield _changed(run, self._cut_repeat)
        yield _changed(run, lambda text: cut(text, USUAL_LIMIT, self._wanted))
        yield _changed(run, lambda text: cut(text, HARD_LIMIT, self._wanted))

    def shrink(self, run: dict[str, Any]) -> None:
        long_texts = [text for text in _texts(run) if len(text) > UNREAD_LIMIT]
        if not long_texts:
            return
        whole = self._read(run)
        kept = next((each for each in self._smallest_first(run) if self._read(each) == whole), None)
        if kept is None:
            raise TareError(
                f"a {run['side']} run gave {format_size(max(map(len, long_texts)))} of output, and "
                f"its result needs more than the {format_size(HARD_LIMIT)} that a record keeps.",
                "make the program print less, or make the case smaller.",
            )
        where = f"round {run['round']}" if "round" in run else f"the {run['role']}"
        for text in long_texts:
            self._first_seen.setdefault(_digest(text), f"{where}, {run['side']}")
        run.update(kept)
