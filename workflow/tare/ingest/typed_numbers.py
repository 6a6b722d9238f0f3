"""A column of numbers as people type them: decimal points or commas, with or without grouping."""

import math
import re
from collections.abc import Mapping

from tare.errors import TareError

MARKS = {"point": ".", "comma": ","}


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    separator = f"[{group} '\u2019_]"
    thousands = rf"[1-9]\d{{0,2}}(?:{separator}\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:{separator}\d\d)+{separator}\d{{3}}"
    whole = rf"(?:\d+|{thousands}|{lakhs})"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_TO_PLAIN = {
    "point": str.maketrans("", "", ", '\u2019_"),
    "comma": str.maketrans(",", ".", ". '\u2019_"),
}


def _read(text: str, mark: str) -> float | None:
    text = text.replace("\N{MINUS SIGN}", "-")
    return float(text.translate(_TO_PLAIN[mark])) if _PATTERNS[mark].fullmatch(text) else None


def _infer_mark(texts: Mapping[int, str], usual: str, notes: list[str]) -> str:
    """The decimal mark that the column itself shows; `usual` is that of its kind of file."""
    shown: dict[str, int] = {}
    ambiguous = []
    for row, text in texts.items():
        point, comma = _read(text, "point"), _read(text, "comma")
        if (point is None) != (comma is None):
            shown.setdefault("point" if comma is None else "comma", row)
        elif point != comma:
            ambiguous.append(row)
    if len(shown) == 2:
        first, second = shown["point"], shown["comma"]
        raise TareError(
            f"row {first} ('{texts[first]}') needs a decimal point, "
            f"but row {second} ('{texts[second]}') a decimal comma.",
            "write all values in one way.",
        )
    if shown or not ambiguous:
        return next(iter(shown), usual)
    # Beside 987, a value like 1.012 may well be a thousand and twelve.
    has_hundreds = any(len(text) == 3 and text.isdecimal() for text in texts.values())
    for row in ambiguous:
        if has_hundreds or MARKS[usual] not in texts[row]:
            small, large = sorted(_read(texts[row], mark) or 0 for mark in MARKS)
            raise TareError(
                f"row {row}: '{texts[row]}' is ambiguous: it could be {small:g} or {large:g}.",
                "name the decimal mark with --decimal point or --decimal comma.",
            )
    if usual == "comma":
        notes.append(
            f"'{texts[ambiguous[0]]}' in row {ambiguous[0]} and its like are read with a decimal "
            "comma, as is usual with semicolons; --decimal point says otherwise."
        )
    return usual


def read_values(
    cells: Mapping[int, str | float], mark: str | None, usual: str, notes: list[str]
) -> tuple[dict[int, float], dict[int, str]]:
    """By row: the positive numbers, and what is wrong with the other cells."""
    texts = {row: cell for row, cell in cells.items() if isinstance(cell, str)}
    chosen = mark or _infer_mark(texts, usual, notes)
    values, problems = {}, {}
    for row, cell in cells.items():
        value = _read(cell, chosen) if isinstance(cell, str) else cell
        if cell == "":
            problems[row] = "the value is missing"
        elif value is None or not math.isfinite(value):
            how = f" with a decimal {mark}" if mark else ""
            problems[row] = f"the value '{str(cell)[:40]}' is not a number{how}"
        elif value <= 0:
            problems[row] = f"the value '{cell}' is {'negative' if value else 'zero'}"
        else:
            values[row] = value
    return values, problems
