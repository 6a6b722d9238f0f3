"""Tables that lack the headings that Tare looks for, but whose layout is plain all the same."""

import re
from dataclasses import replace

from tare.base.errors import TareError
from tare.ingest import headings
from tare.ingest.choices import Choices
from tare.ingest.headings import label, needed_headings, positions_of, with_names
from tare.ingest.parameters import OTHER_WORK, counts_up
from tare.ingest.sheets import Sheet, spread_out
from tare.ingest.suggestion import unknown_columns
from tare.ingest.summary_rows import is_summary
from tare.ingest.typed_numbers import rough_number

_NUMBERED = re.compile(r"(\D*?)[ _#-]*0*(\d{1,6})(?:[.,]0+|E\+00)?")


def _with_runtime_heading(sheet: Sheet, choices: Choices, notes: list[str]) -> Sheet:
    """A column that holds the baseline's name, if it has no heading or the runs stand in rows."""
    if choices.wide or choices.runtime or positions_of("runtime", sheet.header):
        return sheet
    for index, heading in enumerate(sheet.header):
        names = (label(row[index]).casefold() for row in sheet.rows.values())
        if (heading == "" or sheet.origin) and choices.baseline.casefold() in names:
            notes.append(f"column {index + 1} is read as 'runtime', since it holds the baseline.")
            header = [*sheet.header[:index], "runtime", *sheet.header[index + 1 :]]
            return replace(sheet, header=header)
    return sheet


def _with_a_row_for_each_run(sheet: Sheet, choices: Choices) -> Sheet:
    """From one with the headings `1, 2, 3` or `run1, run2, run3`."""
    matches = {i: m for i, h in enumerate(sheet.header) if (m := _NUMBERED.fullmatch(label(h)))}
    words = {match[1].casefold() for match in matches.values()}
    if choices.wide or choices.value or positions_of("value", sheet.header):
        return sheet
    if len(matches) < 2 or len(words) > 1:
        return sheet
    numbers, (word,) = [match[2] for match in matches.values()], words
    first = next(iter(sheet.rows.values()))
    values = [value for index in matches if (value := rough_number(first[index]))] or [1]
    # 1, 2, 3 may be threads too, but then the values are far apart.
    is_alike = counts_up(numbers, fewest=3) and max(values) < OTHER_WORK * min(values)
    if not (headings.counts_runs(word) or (is_alike and not headings.is_parameter(word))):
        shown = ", ".join(repr(match[0]) for match in list(matches.values())[:6])
        raise TareError(
            f"the table has one row for each runtime, and its headings {shown} may not count runs.",
            "if they do, call them run1, run2 and so on. Else transpose it, give the first column "
            "a heading for what they are, and add --wide.",
        )
    kept = [i for i, h in enumerate(sheet.header) if i not in matches and not is_summary(label(h))]
    header = [*(sheet.header[index] for index in kept), "run", "value"]
    labels = {index: [match[2]] for index, match in matches.items()}
    origin = f"a run from each of the {len(matches)} numbered columns"
    return replace(spread_out(sheet, kept, labels), header=header, origin=origin)


def with_needed_headings(sheet: Sheet, choices: Choices, notes: list[str]) -> Sheet:
    """The sheet with all the columns that the choices need, or a refusal with a command to try."""
    needed = needed_headings(choices)
    if all(positions_of(name, sheet.header) for name in needed):
        return sheet
    sheet = _with_runtime_heading(_with_a_row_for_each_run(sheet, choices), choices, notes)
    named = with_names(sheet.header)
    if not all(positions_of(name, named) for name in needed):
        raise unknown_columns(sheet.header, list(sheet.rows.values()), choices)
    asked = {index for name in needed for index in positions_of(name, named)}
    return replace(
        sheet, header=[named[i] if i in asked else h for i, h in enumerate(sheet.header)]
    )
