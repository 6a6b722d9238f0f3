"""A table with one column for each runtime, turned into one with a row for each value."""

import re
from collections.abc import Mapping
from dataclasses import replace

from tare.errors import TareError
from tare.ingest import headings
from tare.ingest.choices import Choices, likely_baseline
from tare.ingest.headings import Cell, label, split_heading
from tare.ingest.sheets import Sheet
from tare.ingest.summary_rows import is_summary, mentions_summary

_GAPS = ("", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "nan")


def _is_gap(cell: Cell) -> bool:
    return label(cell).casefold() in _GAPS


def _of_other_quantities(names: Mapping[int, str], base: int) -> list[int]:
    """Beside the baseline `vm_time` and `box_time`, the columns `vm_rss` and `box_rss`."""
    words = {i: re.findall(r"[^\W_]+|/", name.casefold()) or [""] for i, name in names.items()}
    if likely_baseline(words[base][1:][-1:]):
        words = {index: each[::-1] for index, each in words.items()}

    def ends_with(index: int, ending: list[str]) -> bool:
        return (
            len(words[index]) > len(ending)
            and words[index][len(words[index]) - len(ending) :] == ending
        )

    endings = [each[1:] for each in words.values() if each[0] == words[base][0]]
    shared = [ending for ending in endings if sum(ends_with(i, ending) for i in words) > 1]
    if len(shared) < 2:
        return []
    return [
        index
        for index in words
        if max((e for e in shared if ends_with(index, e)), key=len, default=None) != words[base][1:]
        and index != base
    ]


def _runtime_columns(sheet: Sheet, choices: Choices) -> tuple[list[int], list[int]]:
    """Those of the runtimes, and those with other numbers, such as their ratio."""
    base = headings.position_of(choices.baseline, sheet.header)
    labels = set(headings.role_positions(sheet.header, choices).values())
    labels |= {headings.position_of(h, sheet.header) for h in (*choices.point, *choices.ignore)}

    def cells(index: int) -> list[Cell]:
        return [row[index] for row in sheet.rows.values() if not _is_gap(row[index])]

    def is_whole(index: int) -> bool:
        return all(label(c).isdecimal() for c in cells(index) if headings.is_number(c))

    like_baseline = headings.is_number if headings.holds_numbers(cells(base)) else headings.is_value
    runtimes, unused = [base], []
    for index, heading in enumerate(sheet.header):
        if index == base or index in labels or (heading == "" and index < base):
            continue
        is_label = (
            headings.counts_runs(heading)
            or headings.is_parameter(heading)
            or headings.is_remark(heading)
            or (index < base and is_whole(index) and not is_whole(base))
        )
        if is_label:
            continue
        is_named_alike = mentions_summary(label(sheet.header[base])) and not is_summary(
            label(heading)
        )
        is_computed = "%" in label(heading) or (
            mentions_summary(label(heading)) and not is_named_alike
        )
        if is_computed or heading == "":
            unused.append(index)
        elif headings.holds_numbers(cells(index), like_baseline):
            runtimes.append(index)
    others = _of_other_quantities({index: label(sheet.header[index]) for index in runtimes}, base)
    return sorted(set(runtimes) - set(others)), sorted(unused + others)


def stacked(sheet: Sheet, choices: Choices, notes: list[str]) -> tuple[Sheet, Choices]:
    """The table with the columns `runtime` and `value`, and the choices for reading that."""
    runtimes, unused = _runtime_columns(sheet, choices)
    if names := ", ".join(filter(None, (label(sheet.header[index]) for index in unused))):
        notes.append(
            f"columns not used, as they hold another quantity than the baseline's: {names}."
        )
    width = len(sheet.header)
    kept = [index for index in range(width) if index not in (*runtimes, *unused)]
    # In `native (s)` the bracket is a unit. In `docker (bridge)` beside `native` it is not.
    base = sheet.header[headings.position_of(choices.baseline, sheet.header)]
    has_units = bool(split_heading(base)[1]) and not split_heading(choices.baseline)[1]
    named = {
        index: split_heading(sheet.header[index]) if has_units else (label(sheet.header[index]), "")
        for index in runtimes
    }
    if len({name.casefold() for name, _ in named.values()}) < len(named):
        raise TareError("two columns have the same runtime's name.", "remove or rename one.")
    if len(units := {unit for _, unit in named.values()} - {""}) > 1:
        raise TareError(
            f"its columns have different units: {', '.join(sorted(units))}.", "convert them to one."
        )
    value = f"value ({units.pop()})" if units else "value"
    header = [*(sheet.header[index] for index in kept), "runtime", value]
    rows = {
        number * width + index: [*(row[i] for i in kept), named[index][0], row[index]]
        for number, row in sheet.rows.items()
        for index in runtimes
        if not _is_gap(row[index])
    }
    if not rows:
        raise TareError("its runtimes' columns hold no values.", "check --baseline.")
    name = split_heading(base)[0] if has_units else label(base)
    long = replace(sheet, header=header, rows=rows, place=lambda key: sheet.place(key // width))
    return long, replace(choices, baseline=name)
