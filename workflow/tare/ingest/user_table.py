"""What the cells of a user's table mean."""

import re
import sys
from collections import defaultdict
from dataclasses import replace

from tare.errors import TareError
from tare.ingest import headings
from tare.ingest.choices import Choices
from tare.ingest.directions import direction_in, with_directions
from tare.ingest.headings import ROLES, label, split_heading
from tare.ingest.observations import Observation, Observations, Quantity, name_rows
from tare.ingest.parameters import parameters_among
from tare.ingest.sheets import Sheet
from tare.ingest.summary_rows import summary_rows
from tare.ingest.typed_numbers import Place, read_values, without_units

_MAX_PROBLEMS = 10
_WHOLE_NUMBER = re.compile(r"0*(\d{1,18})(?:[.,]00?)?")
_NAMES = ("benchmark", "case", "metric", "runtime")
_LABELS = [role for role in (*ROLES, "host") if role != "value"]
_OUTCOME = re.compile(r"status|state|rc|(?:exit|return)[ _]?code")
_FAILURE = re.compile(r"fail|error|time.?out|cancel|kill|oom|out.of.mem|node.fail", re.IGNORECASE)
_NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")
_KEY = ("benchmark", "case", "metric", "point")

Column = dict[int, str]


def data_rows(sheet: Sheet, notes: list[str]) -> Sheet:
    """With each row as wide as the header. Joined files repeat the header, which is no data."""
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
        notes.append(f"{name_rows(comments, sheet.place)} skipped: '#' starts a comment.")
    if not rows:
        raise TareError("it has a header but no rows.", "add one row for each measured value.")
    return replace(sheet, header=sheet.header[:width], rows=rows)


def _one_spelling(name: str, column: Column, notes: list[str]) -> Column:
    """Labels that differ only in letter case, or as 1 and 1.0 do, take the first one's form."""
    first: dict[str, str] = {}
    spelling = {}
    for text in dict.fromkeys(column.values()):
        number = _WHOLE_NUMBER.fullmatch(text) if name not in _NAMES else None
        spelling[text] = first.setdefault(number[1] if number else text.casefold(), text)
    if changed := [f"'{old}' as '{new}'" for old, new in spelling.items() if old != new]:
        notes.append(f"{name}: read {', '.join(changed[:5])}{', ...' * (len(changed) > 5)}.")
    return {row: spelling[text] for row, text in column.items()}


def _refuse(problems: dict[int, str], place: Place) -> TareError:
    rows = sorted(problems)
    lines = [f"{place(row)}: {problems[row]}." for row in rows[:_MAX_PROBLEMS]]
    if rest := rows[_MAX_PROBLEMS:]:
        lines.append(f"Also {name_rows(rest, place)}.")
    return TareError(
        "\n  ".join(lines),
        "correct or delete these rows. Each needs all its labels (merged cells fill only their "
        "first row) and a plain number above zero, since overheads are ratios.",
    )


def _agreed(name: str, column: Column, rows: list[int], place: Place) -> str:
    """The one unit or direction of a quantity; a blank cell follows the others."""
    first: dict[str, int] = {}
    for row in rows:
        if text := column.get(row):
            # Letter case is free, except that MB/s is eight times Mb/s.
            first.setdefault(text.replace("B", "byte").casefold(), row)
    if len(first) > 1:
        one, other, *_ = first.values()
        raise TareError(
            f"{name} is '{column[one]}' in {place(one)} but '{column[other]}' in {place(other)}, "
            "for the same benchmark, metric and point.",
            "make them agree, or give them different metrics.",
        )
    return next((column[row] for row in first.values()), "")


def _columns(
    sheet: Sheet, positions: dict[str, int], choices: Choices
) -> tuple[dict[str, Column], dict[str, Column]]:
    """The labels by their role, and the columns that have none by their heading."""

    def column(index: int) -> Column:
        return {row: label(cells[index]) for row, cells in sheet.rows.items()}

    labels = {role: column(positions[role]) if role in positions else {} for role in _LABELS}
    labels["runtime"] = {row: sys.intern(text.lower()) for row, text in labels["runtime"].items()}
    labels["better"] = {r: direction_in(t.lower()) or t for r, t in labels["better"].items()}
    ignored = {headings.position_of(name, sheet.header) for name in choices.ignore}
    others: dict[str, Column] = {}
    for index, heading in enumerate(sheet.header):
        if index not in ignored and index not in positions.values():
            name = label(heading).casefold()
            others[name if name and name not in others else f"column {index + 1}"] = column(index)
    for name in ("host", "hostname", "node"):
        is_free = name in others and not headings.positions_of(name, choices.point)
        # A column `node` that holds numbers may as well be how many there were.
        if is_free and not (name == "node" and headings.holds_numbers([*others[name].values()])):
            labels["host"] = others.pop(name)
            break
    return labels, others


def _failed_rows(others: dict[str, Column]) -> set[int]:
    return {
        row
        for name, column in others.items()
        if _OUTCOME.fullmatch(name)
        for row, text in column.items()
        if _FAILURE.match(text) or ("stat" not in name and re.match(r"[-\d:]*[1-9]", text))
    }


def _drop_what_is_no_run(
    labels: dict[str, Column], others: dict[str, Column], place: Place, notes: list[str]
) -> None:
    counters = [column for name, column in others.items() if headings.counts_runs(name)]
    rest = [c for n, c in others.items() if not (headings.counts_runs(n) or n in _NOTES)]
    if summaries := summary_rows(labels, counters, [*rest, labels["host"]]):
        notes.append(f"{name_rows(summaries, place)} skipped: a summary is not a run.")
    if failed := _failed_rows(others) - summaries:
        notes.append(f"{name_rows(failed, place)} skipped: the status or exit code is a failure.")
    for column in (*labels.values(), *others.values()):
        for row in (*summaries, *failed):
            column.pop(row, None)
    if not labels["runtime"]:
        raise TareError("it holds only summaries or failed runs.", "give the values of good runs.")


def _words_among_numbers(column: Column) -> str:
    texts = list(dict.fromkeys(column.values()))
    words = (text for text in texts if text and not headings.is_number(text))
    return next(words, "") if headings.holds_numbers(texts) else ""


def _label_problems(labels: dict[str, Column]) -> dict[int, str]:
    problems = {
        row: f"better is '{text}', not lower or higher"
        for row, text in labels["better"].items()
        if text not in ("", "lower", "higher")
    }
    for name in ("metric", "case", "block", "runtime", "benchmark"):
        if name == "runtime" or any(labels[name].values()):
            problems |= {
                r: f"the {name} is missing" for r, text in labels[name].items() if not text
            }
    return problems


def _groups(labels: dict[str, Column]) -> dict[int, tuple[str, ...]]:
    return {row: tuple(labels[role].get(row, "") for role in _KEY) for row in labels["runtime"]}


def _points(
    labels: dict[str, Column],
    others: dict[str, Column],
    sheet: Sheet,
    choices: Choices,
    notes: list[str],
) -> Column:
    """The column `point`, with every parameter added to it."""
    asked = [label(sheet.header[headings.position_of(h, sheet.header)]) for h in choices.point]
    asked = [name for name in others if name in map(str.casefold, asked)]
    candidates = {
        name: _one_spelling(name, column, [])
        for name, column in others.items()
        if name in asked or not (headings.counts_runs(name) or headings.is_remark(name))
    }
    defined = {name.casefold() for name in sheet.parameters}
    known = [n for n in candidates if n in asked or n in defined or headings.is_parameter(n)]
    found = parameters_among(candidates, known, _groups(labels), labels["runtime"])
    if unasked := [name for name in found if name not in asked]:
        notes.append(
            f"rows that differ in {' or '.join(unasked)} are kept apart; "
            "--ignore HEADING pools them."
        )
    apart = [name for name in others if name in found or name in asked]
    unused = [
        name
        for name, column in others.items()
        if name not in (*apart, *known) and any(column.values())
    ]
    if unused:
        notes.append(
            f"columns not used: {', '.join(unused)}. Rows that differ only there count as "
            "repetitions; --point HEADING keeps them apart."
        )
    points = {}
    for row in labels["runtime"]:
        parts = (f"{name}={candidates[name][row]}" for name in apart if candidates[name][row])
        points[row] = ",".join(filter(None, (labels["point"].get(row), *parts)))
    return points


def read_observations(sheet: Sheet, choices: Choices, notes: list[str]) -> Observations:
    positions = headings.role_positions(sheet.header, choices)
    if missing := [role for role in ("runtime", "value") if role not in positions]:
        raise TareError(
            f"no column is left for the {missing[0]}.", f"name one with --{missing[0]} HEADING."
        )
    labels, others = _columns(sheet, positions, choices)
    _drop_what_is_no_run(labels, others, sheet.place, notes)
    for role in (*_KEY, "block", "host"):
        labels[role] = _one_spelling(role, labels[role], notes)
    if odd := _words_among_numbers(labels["block"]):
        notes.append(f"'{odd}' counts as a block; if it is a summary, delete its rows.")
    cells, units = without_units({r: sheet.rows[r][positions["value"]] for r in labels["runtime"]})
    labels["unit"] = units or labels["unit"]
    values, problems = read_values(cells, choices.decimal, sheet.usual_decimal, notes, sheet.place)
    if problems := _label_problems(labels) | problems:
        raise _refuse(problems, sheet.place)

    labels["point"] = _points(labels, others, sheet, choices, notes)
    members: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, key in _groups(labels).items():
        members[key].append(row)
    heading, heading_unit = split_heading(sheet.header[positions["value"]])
    quantities = [
        Quantity(
            benchmark or heading,
            case or benchmark or heading,
            metric or heading,
            point,
            _agreed("unit", labels["unit"], rows, sheet.place) or heading_unit,
            _agreed("better", labels["better"], rows, sheet.place),
        )
        for (benchmark, case, metric, point), rows in members.items()
    ]
    runtimes, blocks, hosts = (labels[role] for role in ("runtime", "block", "host"))
    by_quantity = {
        quantity: [
            Observation(row, runtimes[row], blocks.get(row, ""), values[row], hosts.get(row, ""))
            for row in rows
        ]
        for quantity, rows in zip(
            with_directions(quantities, choices, notes), members.values(), strict=True
        )
    }
    paired = any(blocks.values())
    if "block" in positions and not paired:
        notes.append("the block column is empty, so the values are compared unpaired.")
    return Observations(by_quantity, paired, place=sheet.place)
