"""The table in an xlsx workbook."""

import io
import warnings
import zipfile
from itertools import islice

from tare.base.errors import TareError, nearest_choice
from tare.ingest.header_row import (
    HEADER_WITHIN_ROWS,
    Wanted,
    find_header,
    likely_header,
    no_header,
    title_above,
)
from tare.ingest.headings import is_number
from tare.ingest.sheets import Rows, Section, Sheet, clean, has_content

MAX_UNPACKED_MIB = 64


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
                sheets[sheet.title] = {n: row for n, row in enumerate(rows, 1) if has_content(row)}
        return sheets
    except TareError:
        raise
    except Exception:  # a damaged workbook can fail in zipfile, zlib, XML or openpyxl, in any way
        raise TareError(
            "it is damaged, or not an xlsx workbook.", "save it again as xlsx or CSV."
        ) from None


def _table(all_rows: Rows, number: int, notes: list[str]) -> Sheet:
    header = all_rows[number]
    named = max(index for index, cell in enumerate(header) if cell != "") + 1
    rows = {n: row for n, row in all_rows.items() if n > number}
    # Words right beside the table may mark its runs; other cells there are side calculations.
    beside = [row[named] for row in rows.values() if row[named:] and row[named] != ""]
    width = named + (bool(beside) and not any(map(is_number, beside)))
    if any(has_content(row[width:]) for row in rows.values()):
        notes.append("cells to the right of the last heading are not used.")
    title = title_above(all_rows, number)
    return Sheet(
        [*header, ""][:width],
        {n: row[:width] for n, row in rows.items() if has_content(row[:named])},
        sections=[Section(number, title, has_header=True)],
    )


def read_workbook_sheet(data: bytes, name: str | None, wanted: Wanted, notes: list[str]) -> Sheet:
    sheets = _workbook_rows(data)
    if name is not None:
        if name not in sheets:
            raise TareError(f"it has no sheet '{name}'.", nearest_choice(name, sheets))
        sheets = {name: sheets[name]}
    starts = {t: dict(islice(rows.items(), HEADER_WITHIN_ROWS + 1)) for t, rows in sheets.items()}
    found = {t: at[1] for t, rows in starts.items() if (at := find_header([rows], wanted))}
    if len(found) > 1:
        raise TareError(
            f"several sheets hold a table: {', '.join(found)}.", "choose one with --sheet."
        )
    if found:
        title, number = found.popitem()
        return _table(sheets[title], number, notes)
    if not (place := likely_header(list(starts.values()))):
        raise no_header(list(starts.values()))
    return _table(list(sheets.values())[place[0]], place[1], notes)
