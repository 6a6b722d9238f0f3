"""The header and rows of a table, wherever they start in a text file or a workbook."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice

from tare.errors import TareError, nearest_choice

REQUIRED = ("benchmark", "runtime", "value")
MAX_UNPACKED_MIB = 64
MAX_ROWS = 2**20  # as in a spreadsheet
_HEADER_WITHIN_ROWS = 100
_DELIMITERS = ",\t;| "
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a\x00"))
# Not Unicode's compatibility form, which would also turn 10² into 102.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_NAME_AND_UNIT = re.compile(r"[# ]*(.*?):? ?(?:[(\[](.*)[)\]])?")

Cell = str | float


@dataclass(frozen=True)
class Sheet:
    header: list[Cell]
    # By the number that an editor or spreadsheet shows; empty rows are left out.
    rows: dict[int, list[Cell]]
    usual_decimal: str = "point"


def _clean(cell: object) -> Cell:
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


def split_heading(cell: Cell) -> tuple[str, str]:
    """`Value (MB/s)` is the column `value`, in MB/s."""
    match = _NAME_AND_UNIT.fullmatch(str(cell)[:200])
    return (match[1].casefold(), match[2] or "") if match else ("", "")


def _missing(row: Iterable[Cell]) -> list[str]:
    names = {split_heading(cell)[0] for cell in row}
    return [name for name in REQUIRED if name not in names]


def _no_header(candidates: Sequence[tuple[int, list[Cell]]]) -> TareError:
    remedy = f"the table needs a header row with {', '.join(REQUIRED)}, and block for paired runs."
    if not any(cell != "" for _, row in candidates for cell in row):
        return TareError("it is empty.", remedy)
    number, row = min(candidates, key=lambda candidate: len(_missing(candidate[1])))
    missing = _missing(row)
    if len(missing) == len(REQUIRED):
        return TareError(f"there is no header in its first {_HEADER_WITHIN_ROWS} rows.", remedy)
    for close in get_close_matches(missing[0], [split_heading(cell)[0] for cell in row], n=1):
        remedy = f"is '{close}' meant to be '{missing[0]}'? If not, {remedy}"
    return TareError(f"the header in row {number} has no column {' or '.join(missing)}.", remedy)


def _has_content(row: list[Cell]) -> bool:
    return row.count("") < len(row)


def _text_rows(lines: list[str], after: int, delimiter: str) -> dict[int, list[Cell]]:
    reader = csv.reader(lines[after:], delimiter=delimiter, skipinitialspace=True)
    rows, number = {}, after + 1
    try:
        for cells in reader:
            # An unclosed quote swallows the rows below it, which would then be lost in silence.
            inside = (line for cell in cells if "\n" in cell for line in cell.split("\n")[1:])
            if any(line.count(delimiter) >= 2 for line in inside if delimiter != " "):
                raise csv.Error("a quotation mark is not closed on its row")
            if _has_content(row := [_clean(cell) for cell in cells]):
                rows[number] = row
            number = after + reader.line_num + 1
    except csv.Error as error:
        raise TareError(f"row {number}: {error}.", "check its quotation marks.") from None
    return rows


def read_text_sheet(text: str) -> Sheet:
    if text.count("\n") > MAX_ROWS:
        raise TareError(
            f"it is longer than the limit of {MAX_ROWS:,} rows.", "split it by benchmark."
        )
    lines = list(io.StringIO(text))
    candidates = []
    for number, line in enumerate(lines[:_HEADER_WITHIN_ROWS], 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True))
            header = [_clean(cell) for cell in cells]
            candidates.append((number, header, delimiter))
    # A title may name the columns too, between spaces, so that delimiter is the last resort.
    for number, header, delimiter in sorted(candidates, key=lambda each: each[2] == " "):
        if not _missing(header):
            usual = "comma" if delimiter == ";" else "point"
            return Sheet(header, _text_rows(lines, number, delimiter), usual)
    raise _no_header([(number, header) for number, header, _ in candidates])


def _workbook_rows(data: bytes) -> dict[str, dict[int, list[Cell]]]:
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
                rows = ([_clean(cell) for cell in row] for row in sheet.values)
                sheets[sheet.title] = {n: row for n, row in enumerate(rows, 1) if _has_content(row)}
        return sheets
    except TareError:
        raise
    except Exception:  # a damaged workbook can fail in zipfile, zlib, XML or openpyxl, in any way
        raise TareError(
            "it is damaged, or not an xlsx workbook.", "save it again as xlsx or CSV."
        ) from None


def read_workbook_sheet(data: bytes, wanted: str | None) -> Sheet:
    sheets = _workbook_rows(data)
    if wanted is not None:
        if wanted not in sheets:
            raise TareError(f"it has no sheet '{wanted}'.", nearest_choice(wanted, sheets))
        sheets = {wanted: sheets[wanted]}
    tables, candidates = {}, []
    for title, rows in sheets.items():
        for number, row in islice(rows.items(), _HEADER_WITHIN_ROWS):
            candidates.append((number, row))
            if not _missing(row):
                tables[title] = Sheet(row, {n: cells for n, cells in rows.items() if n > number})
                break
    if not tables:
        raise _no_header(candidates)
    if len(tables) > 1:
        raise TareError(
            f"several sheets hold a table: {', '.join(tables)}.", "choose one with --sheet."
        )
    return next(iter(tables.values()))
