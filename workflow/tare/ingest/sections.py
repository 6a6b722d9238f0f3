"""The rows of a table that hold data, and the titles that divide them into several tables."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tare.base.errors import TareError
from tare.ingest.headings import Cell, Column, is_number, is_value
from tare.ingest.observations import name_rows
from tare.ingest.parameters import OTHER_WORK, Rows, Spread
from tare.ingest.sheets import Section, Sheet, as_text
from tare.ingest.titles import title_key


def _width(sheet: Sheet) -> int:
    """Up to the last column that has a heading or a cell."""
    named = max(index for index, cell in enumerate(sheet.header) if cell != "") + 1
    width = named
    for index in range(named, len(sheet.header)):
        cells = {n: row[index] for n, row in sheet.rows.items() if row[index:] and row[index] != ""}
        # A value's decimal comma may have made this column.
        if row := next((n for n, cell in cells.items() if is_number(cell)), None):
            raise TareError(
                f"column {index + 1} has no heading, but holds a number in {sheet.place(row)}.",
                "give it a heading, or put quotes around a value that holds the delimiter.",
            )
        width = index + 1 if cells else width
    return width


def _is_data(cells: list[Cell], rows: Iterable[list[Cell]]) -> bool:
    filled = {index: cell for index, cell in enumerate(cells) if cell != ""}
    if len(filled) == 1:
        return any(map(is_number, filled.values()))
    # `docker,timeout` has no number either, but a label that other rows have.
    return any(map(is_value, filled.values())) or any(
        row[i : i + 1] == [cell] for row in rows if row is not cells for i, cell in filled.items()
    )


def _take_title(rows: dict[int, list[Cell]], after: int) -> dict[int, str]:
    """Removes the last rows, if they are words that stand above a header."""
    title: dict[int, str] = {}
    while rows and (number := next(reversed(rows))) > after:
        if _is_data(rows[number], rows.values()):
            break
        title[number] = as_text(rows.pop(number))
    return title


def data_rows(sheet: Sheet, notes: list[str]) -> Sheet:
    """With each row as wide as the header. Joined files repeat the header, which is no data."""
    width = _width(sheet)
    header = [str(cell).casefold() for cell in sheet.header[:width]]
    start = header[0]
    rows: dict[int, list[Cell]] = {}
    sections, comments = list(sheet.sections), {}
    titles: dict[int, str] = {}
    pending: dict[int, str] = {}
    for number, cells in sheet.rows.items():
        first = str(cells[0]).casefold()
        if first == start and as_text(cells).casefold() == as_text(header):
            title = _take_title(rows, sections[-1].start if sections else 0)
            lines = [text for _, text in sorted((title | pending).items())]
            sections.append(Section(number, lines, has_header=True))
            titles |= title | pending
            pending = {}
        elif first == start != "" and not any(map(is_value, cells)):
            raise TareError(
                f"{sheet.place(number)} starts a second table, with other headings.",
                "give both the same headings and each a title, or save each in its own file.",
            )
        # Only with its space: `#1` may be a block or a benchmark.
        elif first[:2] in ("#", "# "):
            comments[number] = pending[number] = as_text(cells)
        else:
            if pending:
                sections.append(Section(number, list(pending.values()), has_header=False))
                pending = {}
            rows[number] = cells if len(cells) >= width else cells + [""] * (width - len(cells))
    if long := next(
        (n for n, row in rows.items() if len(row) > width and any(c != "" for c in row[width:])),
        None,
    ):
        raise TareError(
            f"{sheet.place(long)} has more cells than the header.",
            "put quotes around a value that holds the delimiter, or name the extra column.",
        )
    if skipped := comments.keys() - titles.keys():
        notes.append(f"{name_rows(skipped, sheet.place)} skipped: '#' starts a comment.")
    if titles:
        notes.append(f"{name_rows(titles, sheet.place)} read as the title of the table below.")
    if not rows:
        raise TareError("it has a header but no rows.", "add one row for each measured value.")
    return replace(sheet, header=sheet.header[:width], rows=rows, sections=sections)


def _titles(sections: Sequence[Section]) -> list[str]:
    """Of each section's lines, the nearest to its rows that the others do not have too."""
    lines = [[re.sub(r"^[#=*\- ]+|[#=*\-: ]+$", "", t) for t in each.title] for each in sections]
    common = set.intersection(*({title_key(text) for text in own} for own in lines))
    # The first table also has the title of the whole file above it.
    most = max(1, *map(len, lines[1:]))
    own = ([t for t in each[-most:] if title_key(t) not in common] for each in lines)
    return [each[-1] if each else "" for each in own]


def table_titles(sheet: Sheet, rows: Rows) -> Column:
    """Each row's title, if the file holds several tables whose values must not be pooled."""
    if len(sheet.sections) < 2:
        return {}
    starts = [section.start for section in sheet.sections[1:]]
    index = {row: bisect_right(starts, row) for row in rows.groups}
    titles = _titles(sheet.sections)
    # A comment among the rows, or a header that is only repeated, need not start another table.
    is_titled = any(t and s.has_header for t, s in zip(titles[1:], sheet.sections[1:], strict=True))
    first: dict[str, str] = {}
    names = [first.setdefault(title_key(title), title) for title in titles]
    by_title = {row: names[at] or "untitled" for row, at in index.items()}
    spread = Spread(by_title, rows)
    if spread.varies_within_a_runtime() and (is_titled or spread.factor() > OTHER_WORK):
        return by_title
    by_number = {row: f"table {at + 1}" for row, at in index.items()}
    spread = Spread(by_number, rows)
    return by_number if spread.explains_values() and spread.factor() > OTHER_WORK else {}
