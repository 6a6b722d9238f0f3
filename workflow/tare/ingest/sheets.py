"""A table's header and rows, whatever file they came from."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple

from tare.ingest.headings import Cell, label
from tare.ingest.typed_numbers import Place

_GAPS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "nan"}
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a\x00"))
# Not Unicode's compatibility form, which would also turn 10² into 102.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")

Rows = dict[int, list[Cell]]


class Section(NamedTuple):
    """The rows from `start` on, and the lines that stand above them."""

    start: int
    title: Sequence[str]
    has_header: bool


@dataclass(frozen=True)
class Sheet:
    header: list[Cell]
    # By the number that an editor or spreadsheet shows; empty rows are left out.
    rows: Rows
    usual_decimal: str = "point"
    # Where a row is, in the words of a message.
    place: Place = "row {}".format
    # Headings that the file's format defines as parameters.
    parameters: Collection[str] = ()
    sections: Sequence[Section] = ()
    # For a sheet that Tare rearranged: where its runtimes and values came from, in words.
    origin: str = ""
    # False where Tare gave the column `value` its name, which then says nothing of the direction.
    names_value: bool = True
    # False for another tool's results, whose columns Tare made.
    has_users_headings: bool = True


def has_content(row: Sequence[Cell]) -> bool:
    return row.count("") < len(row)


def is_gap(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.casefold() in _GAPS


def as_text(row: Iterable[Cell]) -> str:
    return " ".join(label(cell) for cell in row if cell != "")


def spread_out(sheet: Sheet, kept: Sequence[int], labels: Mapping[int, Sequence[Cell]]) -> Sheet:
    """A row for each filled cell of the labelled columns: the kept cells, the labels, the cell."""
    width = len(sheet.header)
    rows = {
        number * width + index: [*(row[i] for i in kept), *own, row[index]]
        for number, row in sheet.rows.items()
        for index, own in labels.items()
        if not is_gap(row[index])
    }
    return replace(
        sheet,
        rows=rows,
        place=lambda key: sheet.place(key // width),
        sections=[each._replace(start=each.start * width) for each in sheet.sections],
    )


def clean(cell: object) -> Cell:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds()} s"
    return _clean_text("" if cell is None else str(cell))


# Labels repeat on every row, so the cache saves much of the time and memory of a large table.
@lru_cache(maxsize=16_384)
def _clean_text(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = _COLOUR_CODE.sub("", text).translate(_INVISIBLE).translate(_FULL_WIDTH)
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())
