"""The table in a text file, whatever divides its cells and wherever it starts."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from functools import partial

from tare.base.errors import TareError
from tare.ingest.aligned import column_spans, split_at_gaps
from tare.ingest.header_row import (
    HEADER_WITHIN_ROWS,
    Wanted,
    find_header,
    has_headings,
    likely_header,
    no_header,
    title_above,
)
from tare.ingest.headings import Cell
from tare.ingest.sheets import Rows, Section, Sheet, clean, has_content

MAX_ROWS = 2**20  # as in a spreadsheet
_GAPS = "  "
# Spaces come last, as any title has some.
_DELIMITERS = (",", "\t", ";", "|", _GAPS, " ")
# As under the header of a Markdown table.
_RULE = re.compile(r"^[|+: ]*[-=]{3}[-=|+: \t]*$", re.M)
_NEEDS_CLEANING = re.compile(r"[^!-~]")
_HAS_NUMBER = re.compile(r"(?!\s*#).*?(?<!\S)[-+.]?\d")


def _delimited_rows(lines: list[str], after: int, delimiter: str) -> Rows:
    reader = csv.reader(lines[after:], delimiter=delimiter, skipinitialspace=True)
    rows: Rows = {}
    number = after + 1
    try:
        for cells in reader:
            row: list[Cell] = cells  # type: ignore[assignment]
            if _NEEDS_CLEANING.search(text := "".join(cells)):
                # An unclosed quote swallows the rows below it, which would be lost in silence.
                if "\n" in text and delimiter != " ":
                    inside = (line for cell in cells for line in cell.split("\n")[1:])
                    if any(line.count(delimiter) >= 2 for line in inside):
                        raise csv.Error("a quotation mark is not closed on its row")
                row = list(map(clean, cells))
            if any(row):
                rows[number] = row
            number = after + reader.line_num + 1
    except csv.Error as error:
        raise TareError(f"row {number}: {error}.", "check its quotation marks.") from None
    return rows


def _split(line: str, delimiter: str) -> list[Cell]:
    if delimiter == _GAPS:
        return [clean(cell.strip('"')) for cell in split_at_gaps(line)]
    line = line.strip() if delimiter == " " else line
    cells = next(csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True), [])
    if delimiter == " ":
        # In `value (s)` the bracket is no column.
        for index in reversed(range(1, len(cells))):
            if cells[index].startswith(("(", "[")):
                cells[index - 1 : index + 1] = [" ".join(cells[index - 1 : index + 1])]
    return list(map(clean, cells))


def _rows_by(split: Callable[[str], list[Cell]], lines: Iterable[str], after: int = 0) -> Rows:
    """Line by line, so that a quotation mark in a title swallows nothing."""
    rows = enumerate(map(split, lines), after + 1)
    return {number: row for number, row in rows if has_content(row)}


def _spaced_table(
    lines: list[str], number: int, delimiter: str, wanted: Wanted
) -> tuple[list[Cell], Rows]:
    """By the first way of splitting that gives each row a cell for each heading."""
    lines = [line if line.strip(",; \t\n") else "" for line in lines]
    top, body = lines[number - 1], lines[number:]
    header = _split(top, delimiter)
    if delimiter == _GAPS:
        rows = _rows_by(lambda line: _split(line, _GAPS), body, number)
    else:
        rows = _delimited_rows([line.strip() for line in lines], number, " ")
    if all(
        len(row) == len(header) or not _HAS_NUMBER.match(lines[n - 1]) for n, row in rows.items()
    ):
        return header, rows
    spans = column_spans(top, filter(_HAS_NUMBER.match, body))

    def by_place(line: str) -> list[Cell]:
        if line == top or _HAS_NUMBER.match(line):
            return [clean(line[start:end]) for start, end in spans]
        return _split(line, _GAPS)

    if len(spans) >= len(split_at_gaps(top)) and has_headings(by_place(top), wanted):
        return by_place(top), _rows_by(by_place, body, number)
    if delimiter == _GAPS and len(_split(top, " ")) == len(header):
        return header, _delimited_rows([line.strip() for line in lines], number, " ")
    return header, rows


def _plausible(lines: list[str], rows: Rows, delimiter: str) -> Rows:
    """Without the rows that this delimiter splits only by chance, as a comma does `native;1,5`."""
    rivals = ";|\t" if delimiter == "," else ""
    kept = {n: row for n, row in rows.items() if not any(c in lines[n - 1] for c in rivals)}
    if delimiter.strip(" "):
        return kept
    widths = [len(row) for row in kept.values()]
    return {n: row for n, row in kept.items() if widths.count(len(row)) > 1}


def lines_of(text: str) -> list[str]:
    if text.count("\n") > MAX_ROWS:
        raise TareError(
            f"it is longer than the limit of {MAX_ROWS:,} rows.", "split it by benchmark."
        )
    return list(io.StringIO(_RULE.sub("", text) if "---" in text or "===" in text else text))


def read_text_sheet(text: str, wanted: Wanted) -> Sheet:
    """With the header that has the wanted headings, or else with the row that looks like one."""
    lines = lines_of(text)
    start = lines[: HEADER_WITHIN_ROWS + 1]
    readings = [_rows_by(partial(_split, delimiter=each), start) for each in _DELIMITERS]
    found = find_header(readings, wanted)
    plausible = list(map(partial(_plausible, start), readings, _DELIMITERS))
    if not (place := found or likely_header(plausible)):
        raise no_header(plausible if any(plausible) else readings)
    way, number = place
    if (delimiter := _DELIMITERS[way]) in (_GAPS, " "):
        header, rows = _spaced_table(lines, number, delimiter, wanted if found else ())
    else:
        header, rows = readings[way][number], _delimited_rows(lines, number, delimiter)
    title = title_above(readings[way], number)
    decimal = "comma" if delimiter == ";" else "point"
    return Sheet(header, rows, decimal, sections=[Section(number, title, has_header=True)])
