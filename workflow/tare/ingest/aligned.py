"""Tables whose columns are lined up with spaces, and whose cells may hold spaces too."""

import re
from collections.abc import Iterable

Span = tuple[int, int]

_GAP = re.compile(r"\s{2,}|\t")
_NOT_SPACE = re.compile(r"\S")


def split_at_gaps(line: str) -> list[str]:
    return _GAP.split(line.strip())


def _filled(lines: Iterable[str]) -> int:
    """A bit for each place at which any line has a character."""
    bits = 0
    for shape in {re.sub(r"\s", "0", _NOT_SPACE.sub("1", line)) for line in lines}:
        bits |= int(shape[::-1] or "0", 2)
    return bits


def column_spans(header: str, lines: Iterable[str]) -> list[Span]:
    """The stretches between the places that are blank in every line.

    The space in `rootless docker` or `value (s)` may be such a place. The word beyond it then has
    no heading or no cells, and joins its neighbour.
    """
    above, below = _filled([header]), _filled(lines)
    spans = [match.span() for match in re.finditer("1+", f"{above | below:b}"[::-1])]

    def is_whole(span: Span) -> bool:
        bits = (1 << span[1]) - (1 << span[0])
        return bool(above & bits and below & bits)

    joined = spans[:1]
    for span in spans[1:]:
        if span[0] - joined[-1][1] == 1 and not (is_whole(span) and is_whole(joined[-1])):
            joined[-1] = (joined[-1][0], span[1])
        else:
            joined.append(span)
    return joined
