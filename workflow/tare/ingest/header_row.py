"""Which of a file's first rows is the header."""

from collections.abc import Sequence
from itertools import islice, pairwise, zip_longest

from tare.base.errors import TareError
from tare.ingest.choices import likely_baseline
from tare.ingest.headings import Cell, is_number, is_value, label, positions_of
from tare.ingest.runtime_names import runtimes_named_in
from tare.ingest.sheets import Rows, as_text

HEADER_WITHIN_ROWS = 100

# The headings that a header must have. The first is that of the values.
Wanted = Sequence[str]


class NoHeader(TareError):
    pass


def has_headings(row: Sequence[Cell], wanted: Wanted) -> bool:
    return len(row) > 1 and all(positions_of(name, row) for name in wanted)


def find_header(readings: Sequence[Rows], wanted: Wanted) -> tuple[int, int] | None:
    """Which of these ways to read the first rows holds the header, and in which row.

    A title may name the columns too, but has no number beneath the value's heading.
    """
    candidates = []
    for way, rows in enumerate(readings):
        for (number, row), below in zip_longest(rows.items(), islice(rows.values(), 1, None)):
            if has_headings(row, wanted):
                index = positions_of(wanted[0], row)[0]
                has_number = any(map(is_value, (below or [])[index : index + 1]))
                candidates.append((not has_number, way, number))
    return min(candidates)[1:] if candidates else None


def _is_data(row: Sequence[Cell], below: Sequence[Sequence[Cell]]) -> bool:
    """Whether it has numbers, and a label such as the rows below it have."""
    words = {i: label(cell) for i, cell in enumerate(row) if cell != "" and not is_value(cell)}
    if not any(map(is_value, row)) or positions_of("runtime", row):
        return False
    if not words:
        return row[0] != ""
    return any(
        runtimes_named_in(word) or any(other[i : i + 1] == [word] for other in below)
        for i, word in words.items()
    ) or not all(label(cell).isdecimal() for cell in row if is_number(cell))


def likely_header(readings: Sequence[Rows]) -> tuple[int, int] | None:
    """The first row that is as wide as the one beneath it, if that starts the numbers."""
    for way, rows in enumerate(readings):
        for (number, row), (_, below) in pairwise(rows.items()):
            named, filled = (len(each) - each.count("") for each in (row, below))
            if filled < 2 or not any(map(is_value, below)):
                continue
            if _is_data(row, [each for n, each in rows.items() if n > number]):
                if len(row) == len(below):
                    return None
            # One heading may be blank, as pandas and R leave that of their index.
            elif len(row) >= filled and named >= max(filled - 1, 1 if row[0] == "" else 2):
                return way, number
    return None


def title_above(rows: Rows, header: int) -> list[str]:
    """The lines above the header, unless they are rows of its table."""
    below = list(islice((row for number, row in rows.items() if number > header), 100))
    above = {number: row for number, row in rows.items() if number < header}
    for number, row in above.items():
        labels = [(i, cell) for i, cell in enumerate(row) if cell != "" and not is_value(cell)]
        is_alike = any(other[i : i + 1] == [cell] for i, cell in labels for other in below)
        if is_alike and len(row) == len(rows[header]) and any(map(is_value, row)):
            raise TareError(
                f"row {number} holds a value, but stands above the header in row {header}.",
                "move the header to the top, or delete the rows above it.",
            )
    return list(map(as_text, above.values()))


def _guessed_header(readings: Sequence[Rows]) -> str:
    for rows in readings:
        for row in rows.values():
            words = [label(cell) for cell in row if not is_value(cell)]
            if (name := likely_baseline(words)) and 1 < len(row) <= 4 and is_value(row[-1]):
                roles = {True: "run", False: "benchmark"}
                guess = ["runtime" if c == name else roles[is_value(c)] for c in row[:-1]]
                if len(set(guess)) == len(guess):
                    return ",".join([*guess, "value"])
    return "benchmark,runtime,block,value"


def no_header(readings: Sequence[Rows]) -> NoHeader:
    remedy = f"start the table with a row of headings, such as {_guessed_header(readings)}."
    if not any(readings):
        return NoHeader("it is empty.", remedy)
    return NoHeader(
        f"there is no header with numbers beneath it in its first {HEADER_WITHIN_ROWS} rows.",
        remedy,
    )
