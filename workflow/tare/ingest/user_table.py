"""What the cells of a user's table mean."""

import math
import re
import sys
from collections import Counter, defaultdict
from operator import itemgetter
from typing import NamedTuple

from tare.base.errors import TareError
from tare.ingest import headings
from tare.ingest.choices import Choices
from tare.ingest.directions import direction_in, with_directions
from tare.ingest.headings import ROLES, Column, label, split_heading
from tare.ingest.observations import Observation, Observations, Quantity, check_size, name_rows
from tare.ingest.other_columns import columns_kept_apart
from tare.ingest.outcomes import failed_rows
from tare.ingest.parameters import Rows
from tare.ingest.sections import table_titles
from tare.ingest.sheets import Sheet
from tare.ingest.summary_rows import summary_rows
from tare.ingest.table_units import clock_readings, in_one_unit
from tare.ingest.typed_numbers import Place, read_values, without_units
from tare.units import unit_scale

_MAX_PROBLEMS = 10
_WHOLE_NUMBER = re.compile(r"0*(\d{1,18})(?:[.,]00?)?")
_NAMES = ("benchmark", "case", "metric", "runtime")
_LABELS = [role for role in (*ROLES, "host") if role != "value"]
_NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")
_KEY = ("benchmark", "case", "metric", "point")


class _Failed(NamedTuple):
    """A failed run's cells, by role and by heading."""

    row: int
    labels: dict[str, str]
    others: dict[str, str]


def _one_spelling(name: str, column: Column, notes: list[str]) -> Column:
    """Labels that differ only in letter case or a full stop, or as 1 and 1.0 do, take one form."""
    first: dict[str, str] = {}
    spelling = {}
    for text in sorted(dict.fromkeys(column.values()), key=lambda text: text.endswith(".")):
        number = _WHOLE_NUMBER.fullmatch(text) if name not in _NAMES else None
        spelling[text] = first.setdefault(
            number[1] if number else text.casefold().rstrip("."), text
        )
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
        "first row) and a number above zero, since overheads are ratios.",
    )


def _direction(column: Column, rows: list[int], place: Place) -> str:
    """The one direction of a quantity; a blank cell follows the others."""
    first: dict[str, int] = {}
    for row in rows:
        if text := column.get(row):
            first.setdefault(text, row)
    if len(first) > 1:
        one, other = first.values()
        raise TareError(
            f"better is '{column[one]}' in {place(one)} but '{column[other]}' in {place(other)}, "
            "for the same benchmark, metric and point.",
            "make them agree, or give them different metrics.",
        )
    return next(iter(first), "")


def _check_size(sheet: Sheet, positions: dict[str, int], choices: Choices) -> None:
    """Before the slow work on each row."""
    keys = itemgetter(
        *(positions[role] for role in ("runtime", "runtime", *_KEY) if role in positions)
    )
    groups: dict[tuple[object, ...], Counter[str]] = defaultdict(Counter)
    for (runtime, _, *key), count in Counter(map(keys, sheet.rows.values())).items():
        groups[tuple(key)][label(runtime).lower()] += count
    check_size(groups.values(), choices.baseline.lower())


def _columns(
    sheet: Sheet, positions: dict[str, int], choices: Choices
) -> tuple[dict[str, Column], dict[str, Column], str]:
    """The labels by their role, the columns that have none by their heading, and the hosts'."""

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
            return labels, others, name
    return labels, others, ""


def _drop_what_is_no_run(
    labels: dict[str, Column], others: dict[str, Column], place: Place, notes: list[str]
) -> tuple[list[str], list[_Failed]]:
    """Gives the failed runs, and the headings of the columns that tell so, which leave `others`."""

    def drop(rows: set[int], why: str) -> None:
        if rows:
            notes.append(f"{name_rows(rows, place)} skipped: {why}.")
        for column in (*labels.values(), *others.values()):
            for row in rows:
                column.pop(row, None)

    counters = [column for name, column in others.items() if headings.counts_runs(name)]
    rest = [c for n, c in others.items() if not (headings.counts_runs(n) or n in _NOTES)]
    drop(summary_rows(labels, counters, [*rest, labels["host"]]), "a summary is not a run")
    outcomes = failed_rows(others, place)
    failed = [
        _Failed(row, *({k: c.get(row, "") for k, c in each.items()} for each in (labels, others)))
        for row in sorted(set().union(*outcomes.values()))
    ]
    for name, rows in outcomes.items():
        rows &= labels["runtime"].keys()
        cells = sorted({f"'{others[name][row][:30]}'" for row in rows})[:4]
        counts = Counter(labels["runtime"][row] for row in sorted(rows)).most_common(8)
        whose = ", ".join(f"{count} of {runtime}" for runtime, count in counts)
        drop(rows, f"{name} is {' or '.join(cells)}, so the run failed ({whose})")
        del others[name]
    if not labels["runtime"]:
        raise TareError("it holds only summaries or failed runs.", "give the values of good runs.")
    return list(outcomes), failed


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


def _values(
    sheet: Sheet, position: int, labels: dict[str, Column], choices: Choices, notes: list[str]
) -> tuple[dict[int, float], Column]:
    """The numbers, and the units that stand in their cells."""
    cells, units = without_units({row: sheet.rows[row][position] for row in labels["runtime"]})
    values, problems = read_values(
        cells, choices.decimal, sheet.usual_decimal, notes, sheet.place, labels["unit"] | units
    )
    if problems := _label_problems(labels) | problems:
        raise _refuse(problems, sheet.place)
    return values, units


def _add_parameters(
    labels: dict[str, Column],
    others: dict[str, Column],
    values: dict[int, float],
    sheet: Sheet,
    choices: Choices,
    notes: list[str],
) -> list[str]:
    """To the column `point`. Gives their headings."""
    asked = [label(sheet.header[headings.position_of(h, sheet.header)]) for h in choices.point]
    others = {name: _one_spelling(name, column, []) for name, column in others.items()}
    apart = columns_kept_apart(
        others,
        [name.casefold() for name in asked],
        [name.casefold() for name in sheet.parameters],
        Rows(_groups(labels), labels["runtime"], values),
        notes,
    )
    for row in labels["runtime"] if apart else ():
        parts = (f"{name}={others[name][row]}" for name in apart if others[name][row])
        labels["point"][row] = ",".join(filter(None, (labels["point"].get(row), *parts)))
    return apart


def _add_titles(
    labels: dict[str, Column], values: dict[int, float], sheet: Sheet, notes: list[str]
) -> Column:
    """To the column `metric`, if the file holds several tables. Gives the units in the titles."""
    titles = table_titles(sheet, Rows(_groups(labels), labels["runtime"], values))
    if titles:
        listed = ", ".join(f"'{title}'" for title in list(dict.fromkeys(titles.values()))[:8])
        notes.append(
            f"it holds several tables, which are kept apart: {listed}. To pool them, delete the "
            "titles and headers between them."
        )
    parts = {title: split_heading(title) for title in set(titles.values())}
    if len({name for name, _ in parts.values()}) < len(parts):
        parts = {title: (title, "") for title in parts}
    for row, title in titles.items():
        labels["metric"][row] = ": ".join(
            filter(None, (parts[title][0], labels["metric"].get(row)))
        )
    return {row: parts[title][1] for row, title in titles.items()}


def _add_failures(
    by_quantity: dict[Quantity, list[Observation]], failed: list[_Failed], keys: dict[str, Column]
) -> None:
    """A failed run joins the good ones that share its `keys`, without a value, to be counted."""
    homes = {}
    for quantity, group in by_quantity.items() if failed else ():
        for each in group:
            homes[tuple(c.get(each.row, "").casefold() for c in keys.values())] = quantity
    for row, labels, others in failed:
        cells = labels | {f"other {name}": text for name, text in others.items()}
        if home := homes.get(tuple(cells[key].casefold() for key in keys)):
            by_quantity[home].append(Observation(row, labels["runtime"], labels["block"], math.nan))


def _how_it_was_read(
    sheet: Sheet, positions: dict[str, int], host: str, outcomes: list[str]
) -> str:
    made_up = ("runtime", "value") if sheet.origin else ()
    named = {r: label(sheet.header[i]) for r, i in sorted(positions.items(), key=itemgetter(1))}
    parts = [
        f"the {'direction' if role == 'better' else role} from '{heading}'"
        for role, heading in named.items()
        if split_heading(heading)[0] not in made_up
    ]
    parts += [f"the host from '{host}'"] * bool(host)
    parts += [f"the outcome from '{name}'" for name in outcomes]
    unpaired = "" if "block" in positions else " No column is the block, so runs are not paired."
    return f"read {', '.join(filter(None, (sheet.origin, *parts)))}.{unpaired}"


def read_observations(sheet: Sheet, choices: Choices, notes: list[str]) -> Observations:
    positions = headings.role_positions(sheet.header, choices)
    if missing := [role for role in ("runtime", "value") if role not in positions]:
        raise TareError(
            f"no column is left for the {missing[0]}.", f"name one with --{missing[0]} HEADING."
        )
    _check_size(sheet, positions, choices)
    labels, others, host = _columns(sheet, positions, choices)
    at = len(notes)
    outcomes, failed = _drop_what_is_no_run(labels, others, sheet.place, notes)
    if sheet.has_users_headings:
        notes.insert(at, _how_it_was_read(sheet, positions, host, outcomes))
    for role in (*_KEY, "runtime", "block", "host"):
        labels[role] = _one_spelling(role, labels[role], notes)
    if odd := _words_among_numbers(labels["block"]):
        notes.append(f"'{odd}' counts as a block; if it is a summary, delete its rows.")
    values, cell_units = _values(sheet, positions["value"], labels, choices, notes)
    # Before the parameters and titles change these columns.
    keys = {role: dict(labels[role]) for role in (*_KEY, "runtime")} if failed else {}
    apart = _add_parameters(labels, others, values, sheet, choices, notes)
    title_units = _add_titles(labels, values, sheet, notes)

    members: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, key in _groups(labels).items():
        members[key].append(row)
    heading, heading_unit = split_heading(sheet.header[positions["value"]])
    quantities = []
    problems: dict[int, str] = {}
    for (benchmark, case, metric, point), rows in members.items():
        # A blank cell of the column `unit` follows the others, if these agree.
        stated = {labels["unit"].get(row, "") for row in rows} - {""}
        usual = min(stated) if len(set(map(unit_scale, stated))) == 1 else ""
        usual = usual or title_units.get(rows[0]) or heading_unit
        units = {row: cell_units.get(row) or labels["unit"].get(row) or usual for row in rows}
        unit, wrong = in_one_unit(rows, units, values, sheet.place)
        problems |= wrong or clock_readings(rows, values, unit)
        better = _direction(labels["better"], rows, sheet.place)
        names = (benchmark or heading, case or benchmark or heading, metric or heading)
        quantities.append(Quantity(*names, point, unit, better))
    if problems:
        raise _refuse(problems, sheet.place)

    has_default = sheet.names_value and not choices.value
    runtimes, blocks, hosts = (labels[role] for role in ("runtime", "block", "host"))
    by_quantity = {
        quantity: [
            Observation(row, runtimes[row], blocks.get(row, ""), values[row], hosts.get(row, ""))
            for row in rows
        ]
        for quantity, rows in zip(
            with_directions(quantities, choices, notes, has_default), members.values(), strict=True
        )
    }
    paired = any(blocks.values())
    _add_failures(by_quantity, failed, keys | {f"other {name}": others[name] for name in apart})
    if "block" in positions and not paired:
        notes.append("the block column is empty, so the values are compared unpaired.")
    return Observations(by_quantity, paired, place=sheet.place)
