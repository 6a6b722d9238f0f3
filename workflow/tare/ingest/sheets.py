"""The header and rows of a table, wherever they start in a text file or a workbook."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise, zip_longest

from tare.errors import TareError, nearest_choice
from tare.ingest.choices import Choices
from tare.ingest.headings import Cell, is_value, needed_headings, positions_of
from tare.ingest.suggestion import unknown_columns
from tare.ingest.typed_numbers import Place

MAX_UNPACKED_MIB = 64
MAX_ROWS = 2**20  # as in a spreadsheet
_HEADER_WITHIN_ROWS = 100
# The space comes last, as any title has some.
_DELIMITERS = ",\t;| "
# As under the header of a Markdown table.
_RULE = re.compile(r"[|+: ]*[-=]{3}[-=|+:\s]*")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a\x00"))
# Not Unicode's compatibility form, which would also turn 10² into 102.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")

Rows = dict[int, list[Cell]]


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


def clean(cell: object) -> Cell:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    return _clean_text("" if cell is None else str(cell))


# Labels repeat on every row, so the cache saves much of the time and memory of a large table.
@lru_cache(maxsize=16_384)
def _clean_text(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = _COLOUR_CODE.sub("", text).translate(_INVISIBLE).translate(_FULL_WIDTH)
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())


def _find_header(readings: Sequence[Rows], choices: Choices) -> tuple[int, int] | None:
    """Which of these ways to read the first rows holds the header, and in which row.

    A title may name the columns too, but has no number beneath the value's heading.
    """
    needed = needed_headings(choices)
    candidates = []
    for way, rows in enumerate(readings):
        for (number, row), below in zip_longest(rows.items(), islice(rows.values(), 1, None)):
            if len(row) > 1 and all(positions_of(name, row) for name in needed):
                index = positions_of(needed[0], row)[0]
                has_number = any(map(is_value, (below or [])[index : index + 1]))
                candidates.append((not has_number, way, number))
    return min(candidates)[1:] if candidates else None


def _likely_header(readings: Sequence[Rows]) -> tuple[int, int] | None:
    """The first row of words that has numbers beneath it."""
    for way, rows in enumerate(readings):
        for (number, row), (_, below) in pairwise(rows.items()):
            words = [cell for cell in row if cell != "" and not is_value(cell)]
            is_full = all(2 * len(words) > len(each) - each.count("") for each in (row, below))
            if len(words) > 1 and is_full and any(map(is_value, below)):
                return way, number
    return None


def _no_header(readings: Iterable[Rows]) -> TareError:
    remedy = "start the table with a row of headings, such as benchmark,runtime,block,value."
    if not any(readings):
        return TareError("it is empty.", remedy)
    return TareError(
        f"there is no header with numbers beneath it in its first {_HEADER_WITHIN_ROWS} rows.",
        remedy,
    )


def _has_content(row: list[Cell]) -> bool:
    return row.count("") < len(row)


def _text_rows(lines: list[str], after: int, delimiter: str) -> Rows:
    reader = csv.reader(lines[after:], delimiter=delimiter, skipinitialspace=True)
    rows, number = {}, after + 1
    try:
        for cells in reader:
            # An unclosed quote swallows the rows below it, which would then be lost in silence.
            inside = (line for cell in cells if "\n" in cell for line in cell.split("\n")[1:])
            if any(line.count(delimiter) >= 2 for line in inside if delimiter != " "):
                raise csv.Error("a quotation mark is not closed on its row")
            if _has_content(row := [clean(cell) for cell in cells]):
                rows[number] = row
            number = after + reader.line_num + 1
    except csv.Error as error:
        raise TareError(f"row {number}: {error}.", "check its quotation marks.") from None
    return rows


def _first_rows(lines: list[str], delimiter: str) -> Rows:
    """Line by line, so that a quotation mark in a title swallows nothing."""
    rows = {}
    for number, line in enumerate(lines[: _HEADER_WITHIN_ROWS + 1], 1):
        cells = next(csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True))
        if _has_content(row := [clean(cell) for cell in cells]):
            rows[number] = row
    return rows


def read_text_sheet(text: str, choices: Choices) -> Sheet:
    if text.count("\n") > MAX_ROWS:
        raise TareError(
            f"it is longer than the limit of {MAX_ROWS:,} rows.", "split it by benchmark."
        )
    lines = ["\n" if _RULE.fullmatch(line) else line for line in io.StringIO(text)]
    readings = [_first_rows(lines, delimiter) for delimiter in _DELIMITERS]
    found = _find_header(readings, choices)
    if not (place := found or _likely_header(readings)):
        raise _no_header(readings)
    way, number = place
    header, rows = readings[way][number], _text_rows(lines, number, _DELIMITERS[way])
    if not found:
        raise unknown_columns(header, list(rows.values()), choices)
    return Sheet(header, rows, "comma" if _DELIMITERS[way] == ";" else "point")


def _workbook_rows(data: bytes) -> dict[str, Rows]:
    import openpyxl  # slow to import, and text tables do without it

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_UNPACKED_MIB * 2**20:
            raise TareError(
                f"unpacked, it is larger than the limit of {MAX_UNPACKED_MIB} MiB.",
                "save the sheet as CSV, or split it.",
            )
        sheets = {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not needed
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                # Some programs store a wrong size, which would cut the table short.
                sheet.reset_dimensions()
                rows = ([clean(cell) for cell in row] for row in sheet.values)
                sheets[sheet.title] = {n: row for n, row in enumerate(rows, 1) if _has_content(row)}
        return sheets
    except TareError:
        raise
    except Exception:  # a damaged workbook can fail in zipfile, zlib, XML or openpyxl, in any way
        raise TareError(
            "it is damaged, or not an xlsx workbook.", "save it again as xlsx or CSV."
        ) from None


def read_workbook_sheet(data: bytes, choices: Choices, notes: list[str]) -> Sheet:
    sheets = _workbook_rows(data)
    if (wanted := choices.sheet) is not None:
        if wanted not in sheets:
            raise TareError(f"it has no sheet '{wanted}'.", nearest_choice(wanted, sheets))
        sheets = {wanted: sheets[wanted]}
    starts = {t: dict(islice(rows.items(), _HEADER_WITHIN_ROWS + 1)) for t, rows in sheets.items()}

    def table(title: str, number: int) -> Sheet:
        header, rows = sheets[title][number], {n: r for n, r in sheets[title].items() if n > number}
        width = max(index for index, cell in enumerate(header) if cell != "") + 1
        if any(_has_content(row[width:]) for row in rows.values()):
            notes.append("cells to the right of the last heading are not used.")
        return Sheet(
            header, {n: row[:width] for n, row in rows.items() if _has_content(row[:width])}
        )

    found = {t: at[1] for t, rows in starts.items() if (at := _find_header([rows], choices))}
    if len(found) > 1:
        raise TareError(
            f"several sheets hold a table: {', '.join(found)}.", "choose one with --sheet."
        )
    if found:
        return table(*found.popitem())
    if not (place := _likely_header(list(starts.values()))):
        raise _no_header(starts.values())
    likely = table(list(starts)[place[0]], place[1])
    raise unknown_columns(likely.header, list(likely.rows.values()), choices)
