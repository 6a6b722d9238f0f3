"""A column of numbers as people type them: decimal points or commas, with or without grouping."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from tare.base.errors import TareError
from tare.units import LARGEST, SMALLEST, parse_duration

MARKS = {"point": ".", "comma": ","}

Place = Callable[[int], str]


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    separator = f"[{group} '\u2019_]"
    thousands = rf"[1-9]\d{{0,2}}(?:{separator}\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:{separator}\d\d)+{separator}\d{{3}}"
    whole = rf"(?:\d+|{thousands}|{lakhs})"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_WITH_UNIT = re.compile(
    r"(-?[\d.,][\d.,'\u2019 ]{0,40}?(?:[eE][-+]?\d{1,3})?) ?([^\W\d_](?:[^\W\d]|/){0,20})"
)
_CLOCK = re.compile(
    r"(?:(?:(\d{1,4})-)?(\d{1,6}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]?\d(?:[.,]\d{1,9})?)"
)
_TO_PLAIN = {
    "point": str.maketrans("", "", ", '\u2019_"),
    "comma": str.maketrans(",", ".", ". '\u2019_"),
}


def _read(text: str, mark: str) -> float | None:
    text = text.replace("\N{MINUS SIGN}", "-")
    return float(text.translate(_TO_PLAIN[mark])) if _PATTERNS[mark].fullmatch(text) else None


def _infer_mark(
    texts: Mapping[int, str], units: Mapping[int, str], usual: str, notes: list[str], place: Place
) -> str:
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
            f"{place(first)} ('{texts[first]}') needs a decimal point, "
            f"but {place(second)} ('{texts[second]}') a decimal comma.",
            "write all values in one way.",
        )
    if shown or not ambiguous:
        return next(iter(shown), usual)
    # Beside 987, a value like 1.012 may well be a thousand and twelve.
    with_hundreds = {
        units.get(r) for r, text in texts.items() if len(text) == 3 and text.isdecimal()
    }
    for row in ambiguous:
        if units.get(row) in with_hundreds or MARKS[usual] not in texts[row]:
            small, large = sorted(_read(texts[row], mark) or 0 for mark in MARKS)
            raise TareError(
                f"{place(row)}: '{texts[row]}' is ambiguous: it could be {small:g} or {large:g}.",
                "name the decimal mark with --decimal point or --decimal comma.",
            )
    if usual == "comma":
        notes.append(
            f"'{texts[ambiguous[0]]}' in {place(ambiguous[0])} and its like are read with a "
            "decimal comma, as is usual with semicolons; --decimal point says otherwise."
        )
    return usual


def is_one_number(text: str) -> bool:
    return any(_read(text, mark) is not None for mark in MARKS)


def rough_number(cell: str | float) -> float | None:
    """For judging what a column holds, before its decimal mark is known."""
    if not isinstance(cell, str):
        return cell
    number = _read(cell, "point")
    number = _read(cell, "comma") if number is None else number
    return number if number is not None and abs(number) <= LARGEST else None


def _seconds(text: str) -> float | None:
    """Of `1:02.98`, `2-01:30:00` or `2m3.5s`."""
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (float(p.replace(",", ".")) for p in clock.groups("0"))
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    # Bash's `time` prints three decimals, so 1m3,500s is not ambiguous.
    with suppress(ValueError):
        return parse_duration(text.replace(",", "."))
    return None


def without_units(
    cells: Mapping[int, str | float],
) -> tuple[dict[int, str | float], dict[int, str]]:
    """Each cell's number, and the unit of those like `412 ms`, `1:30:00` or `2m3.5s`."""
    numbers, units = dict(cells), {}
    for row, cell in cells.items():
        if not isinstance(cell, str) or (cell[-1:].isdigit() and ":" not in cell):
            continue
        if match := _WITH_UNIT.fullmatch(cell):
            numbers[row], units[row] = match.groups()
        elif (seconds := _seconds(cell)) is not None:
            numbers[row], units[row] = seconds, "s"
    return numbers, units


def read_numbers(
    cells: Mapping[int, str | float],
    mark: str | None,
    usual: str,
    notes: list[str],
    place: Place,
    units: Mapping[int, str] | None = None,
) -> dict[int, float | None]:
    texts = {row: cell for row, cell in cells.items() if isinstance(cell, str)}
    chosen = mark or _infer_mark(texts, units or {}, usual, notes, place)
    return {row: _read(c, chosen) if isinstance(c, str) else c for row, c in cells.items()}


def read_values(
    cells: Mapping[int, str | float],
    mark: str | None,
    usual: str,
    notes: list[str],
    place: Place = "row {}".format,
    units: Mapping[int, str] | None = None,
) -> tuple[dict[int, float], dict[int, str]]:
    """By row: the positive numbers, and what is wrong with the other cells."""
    values, problems = {}, {}
    for row, value in read_numbers(cells, mark, usual, notes, place, units).items():
        if value is not None and SMALLEST <= value <= LARGEST:
            values[row] = value
        elif (text := str(cells[row])[:40]) == "":
            problems[row] = "the value is missing"
        elif value is None or not math.isfinite(value):
            how = f" with a decimal {mark}" if mark else ""
            problems[row] = f"the value '{text}' is not a number{how}"
        elif value <= 0:
            problems[row] = f"the value '{text}' is {'negative' if value else 'zero'}"
        else:
            problems[row] = f"the value '{text}' is not between {SMALLEST:g} and {LARGEST:g}"
    return values, problems
