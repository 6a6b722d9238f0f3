"""Fits a table into a width, as LaTeX with no package but booktabs.

Widths are upper bounds for Computer Modern, which is wider than the fonts of ACM and IEEE.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

_GAP_POINTS, _WIDE_GAP_POINTS = 6.0, 12.0
_EMS = {
    0.28: "il.,:;'![]|",
    0.34: " -jf",
    0.40: "rst()I",
    0.50: "cezago0123456789/*_{}†?",
    0.56: "bdhnpuqkvxy",
    0.80: "w+=<>\N{MINUS SIGN}ABCDEFGHJKLNOPQRSTUVXYZ",
    0.84: "m%#",
}
_EM_OF = {sign: width for width, signs in _EMS.items() for sign in signs}
# By size in points. The smaller cuts of Computer Modern have wider letters.
_STRETCH = {9: 1.03, 8: 1.07, 7: 1.14}
_LEAST_NAME_POINTS = 50.0

Cells = Sequence[str]


def text_points(text: str, size: int) -> float:
    return size * _STRETCH[size] * sum(_EM_OF.get(sign, 1.03) for sign in text)


def pieces(text: str, points: float, size: int) -> Iterator[str]:
    """Cut where a line may break although LaTeX would not break it."""
    for word in re.split(r"(?<= )", text):
        for part in [word] if text_points(word, size) <= points else re.split(r"(?<=[-_/=])", word):
            yield from [part] if text_points(part, size) <= points else part


@dataclass(frozen=True)
class Fit:
    size: int
    # For each column after the names, the cells that stand above one another in it.
    stacks: Sequence[Sequence[int]]
    # The room for the names, and for a heading across the table.
    name_points: float
    points: float
    gap_points: float


def _foldings(count: int, foldable: Sequence[int]) -> Iterator[list[list[int]]]:
    """Ever more cells go under their left neighbour, the `foldable` ones first."""
    order = list(dict.fromkeys(chain(foldable, range(count - 1, 1, -1))))
    for folded in (order[:end] for end in range(len(order) + 1)):
        stacks: list[list[int]] = []
        for index in range(1, count):
            stacks += [] if index in folded else [[]]
            stacks[-1].append(index)
        yield stacks


def fit(rows: Sequence[Cells], inches: float, foldable: Sequence[int]) -> Fit:
    """The largest type that needs no name wrapped; else cells fold until the names have room."""
    columns = list(zip(*rows, strict=True))
    room = 72.27 * inches - 1

    def tried(size: int, stacks: list[list[int]], gap: float = _GAP_POINTS) -> tuple[Fit, float]:
        widths = [max(text_points(cell, size) for cell in set(column)) for column in columns]
        numbers = sum(gap + max(widths[index] for index in stack) for stack in stacks)
        names = min(widths[0], room - numbers)
        return Fit(size, stacks, names, names + numbers, gap), widths[0]

    foldings = list(_foldings(len(columns), foldable))
    for size, gap in ((9, _WIDE_GAP_POINTS), (9, _GAP_POINTS), (8, _GAP_POINTS)):
        found, wanted = tried(size, foldings[0], gap)
        if found.name_points >= wanted:
            return found
    steps = [(8, each) for each in foldings[: len(foldable) + 1]]
    for size, stacks in (*steps, *((7, each) for each in foldings[len(foldable) :])):
        found, wanted = tried(size, stacks)
        if found.name_points >= min(wanted, _LEAST_NAME_POINTS):
            break
    return found
