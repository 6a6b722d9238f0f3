"""What the cells of a user's table mean."""

import re
import sys
from collections import defaultdict

from tare.errors import TareError
from tare.ingest.observations import Observation, Observations, Quantity, name_rows
from tare.ingest.sheets import REQUIRED, Cell, Sheet, split_heading
from tare.ingest.typed_numbers import read_values

COLUMNS = (*REQUIRED, "block", "case", "metric", "point", "unit", "better")
_MAX_PROBLEMS = 10
_WHOLE_NUMBER = re.compile(r"0*(\d{1,18})(?:[.,]00?)?")

Column = dict[int, str]


def _positions(header: list[Cell], notes: list[str]) -> dict[str, int]:
    names = [split_heading(cell)[0] for cell in header]
    for name in COLUMNS:
        if names.count(name) > 1:
            raise TareError(f"the header has the column {name} twice.", "remove or rename one.")
    if unknown := [name for name in names if name and name not in COLUMNS]:
        notes.append(
            f"columns not used: {', '.join(unknown)}. Rows that differ only there are pooled; "
            "to keep them apart, put the difference in case or point."
        )
    return {name: names.index(name) for name in COLUMNS if name in names}


def _data_rows(sheet: Sheet, notes: list[str]) -> dict[int, list[Cell]]:
    """Each as wide as the header. Joined files repeat the header, which is no data."""
    width = max(index for index, cell in enumerate(sheet.header) if cell != "") + 1
    header = [str(cell).casefold() for cell in sheet.header[:width]]
    rows, comments = {}, []
    for number, cells in sheet.rows.items():
        first = str(cells[0]).casefold()
        if first == header[0] and [str(cell).casefold() for cell in cells[:width]] == header:
            continue
        # Only with its space: `#1` may be a block or a benchmark.
        if first == "#" or first.startswith("# "):
            comments.append(number)
        elif any(cell != "" for cell in cells[width:]):
            raise TareError(
                f"row {number} has more cells than the header.",
                "put quotes around a value that holds the delimiter, or name the extra column.",
            )
        else:
            rows[number] = cells if len(cells) >= width else cells + [""] * (width - len(cells))
    if comments:
        notes.append(f"{name_rows(comments)} skipped: '#' starts a comment.")
    if not rows:
        raise TareError("it has a header but no rows.", "add one row for each measured value.")
    return rows


def _label(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def _one_spelling(name: str, column: Column, notes: list[str]) -> Column:
    """Labels that differ only in letter case, or as 1 and 1.0 do, take the first one's form."""
    first: dict[str, str] = {}
    spelling = {}
    for text in dict.fromkeys(column.values()):
        number = _WHOLE_NUMBER.fullmatch(text) if name in ("block", "point") else None
        spelling[text] = first.setdefault(number[1] if number else text.casefold(), text)
    if changed := [f"'{old}' as '{new}'" for old, new in spelling.items() if old != new]:
        notes.append(f"{name}: read {', '.join(changed[:5])}{', ...' * (len(changed) > 5)}.")
    return {row: spelling[text] for row, text in column.items()}


def _refuse(problems: dict[int, str]) -> TareError:
    rows = sorted(problems)
    lines = [f"row {row}: {problems[row]}." for row in rows[:_MAX_PROBLEMS]]
    if rest := rows[_MAX_PROBLEMS:]:
        lines.append(f"Also {name_rows(rest)}.")
    return TareError(
        "\n  ".join(lines),
        "correct or delete these rows. Each needs all its labels (merged cells fill only their "
        "first row) and a plain number above zero, since overheads are ratios.",
    )


def _agreed(name: str, column: Column, rows: list[int]) -> str:
    """The one unit or direction of a quantity; a blank cell follows the others."""
    first: dict[str, int] = {}
    for row in rows:
        if text := column.get(row):
            # Letter case is free, except that MB/s is eight times Mb/s.
            first.setdefault(text.replace("B", "byte").casefold(), row)
    if len(first) > 1:
        one, other, *_ = first.values()
        raise TareError(
            f"{name} is '{column[one]}' in row {one} but '{column[other]}' in row {other}, "
            "for the same benchmark, metric and point.",
            "make them agree, or give them different metrics.",
        )
    return next((column[row] for row in first.values()), "")


def _read_labels(
    rows: dict[int, list[Cell]], positions: dict[str, int], notes: list[str]
) -> dict[str, Column]:
    labels: dict[str, Column] = {name: {} for name in COLUMNS}
    for name, index in positions.items():
        if name == "value":
            continue
        column = {row: _label(cells[index]) for row, cells in rows.items()}
        if name in ("runtime", "better"):
            column = {row: sys.intern(text.lower()) for row, text in column.items()}
        labels[name] = column if name == "unit" else _one_spelling(name, column, notes)
    return labels


def _label_problems(labels: dict[str, Column]) -> dict[int, str]:
    problems = {
        row: f"better is '{text}', not lower or higher"
        for row, text in labels["better"].items()
        if text not in ("", "lower", "higher")
    }
    for name in ("metric", "case", "block", "runtime", "benchmark"):
        if name in REQUIRED or any(labels[name].values()):
            problems |= {
                r: f"the {name} is missing" for r, text in labels[name].items() if not text
            }
    return problems


def read_observations(sheet: Sheet, decimal: str | None) -> Observations:
    notes: list[str] = []
    positions = _positions(sheet.header, notes)
    rows = _data_rows(sheet, notes)
    labels = _read_labels(rows, positions, notes)
    cells = {number: row[positions["value"]] for number, row in rows.items()}
    values, problems = read_values(cells, decimal, sheet.usual_decimal, notes)
    if problems := _label_problems(labels) | problems:
        raise _refuse(problems)

    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    keys = [labels[name] for name in ("benchmark", "case", "metric", "point")]
    for row in rows:
        groups[tuple(column.get(row, "") for column in keys)].append(row)
    header_unit = split_heading(sheet.header[positions["value"]])[1]
    by_quantity = {}
    for (benchmark, case, metric, point), members in groups.items():
        unit = _agreed("unit", labels["unit"], members) or header_unit
        better = _agreed("better", labels["better"], members)
        if not better and re.search(r"/s(ec)?$|/day$|[bo]ps$", unit, re.IGNORECASE):
            notes.append(
                f"{unit} looks like a rate, but lower counts as better unless a column "
                "`better` says higher."
            )
        quantity = Quantity(
            benchmark, case or benchmark, metric or "value", point, unit, better or "lower"
        )
        by_quantity[quantity] = [
            Observation(row, labels["runtime"][row], labels["block"].get(row, ""), values[row])
            for row in members
        ]
    paired = any(labels["block"].values())
    if "block" in positions and not paired:
        notes.append("the block column is empty, so the values are compared unpaired.")
    return Observations(by_quantity, paired, notes=list(dict.fromkeys(notes)))
