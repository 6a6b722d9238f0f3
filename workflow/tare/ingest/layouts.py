"""Tables that lack the headings that Tare looks for, but whose layout is plain all the same."""

import re
from dataclasses import replace

from tare.errors import TareError
from tare.ingest import headings
from tare.ingest.choices import Choices
from tare.ingest.headings import label, needed_headings, positions_of, with_names
from tare.ingest.parameters import counts_up
from tare.ingest.sheets import Sheet, spread_out
from tare.ingest.suggestion import unknown_columns

_NUMBERED = re.compile(r"(\D*?)[ _#-]*0*(\d{1,6})")


def _with_runtime_heading(sheet: Sheet, choices: Choices, notes: list[str]) -> Sheet:
    """The column without a heading that holds the baseline's name is that of the runtimes."""
    if choices.wide or choices.runtime or positions_of("runtime", sheet.header):
        return sheet
    for index, heading in enumerate(sheet.header):
        names = (label(row[index]).casefold() for row in sheet.rows.values())
        if heading == "" and choices.baseline.casefold() in names:
            notes.append(f"column {index + 1} has no heading, and is read as 'runtime'.")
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
    if not (headings.counts_runs(word) if word else counts_up(numbers, fewest=3)):
        shown = ", ".join(repr(match[0]) for match in list(matches.values())[:6])
        raise TareError(
            f"the table has one row for each runtime, and its headings {shown} do not count runs.",
            "transpose it, give the first column a heading for what they are, and add --wide.",
        )
    kept = [index for index in range(len(sheet.header)) if index not in matches]
    header = [*(sheet.header[index] for index in kept), word or "heading", "value"]
    labels = {index: [match[2]] for index, match in matches.items()}
    origin = f"a run from each of the columns '{sheet.header[min(matches)]}' and on"
    return replace(spread_out(sheet, kept, labels), header=header, origin=origin)


def with_needed_headings(sheet: Sheet, choices: Choices, notes: list[str]) -> Sheet:
    """The sheet with all the columns that the choices need, or a refusal with a command to try."""
    needed = needed_headings(choices)
    if all(positions_of(name, sheet.header) for name in needed):
        return sheet
    sheet = _with_a_row_for_each_run(_with_runtime_heading(sheet, choices, notes), choices)
    named = with_names(sheet.header)
    if not all(positions_of(name, named) for name in needed):
        raise unknown_columns(sheet.header, list(sheet.rows.values()), choices)
    asked = {index for name in needed for index in positions_of(name, named)}
    return replace(
        sheet, header=[named[i] if i in asked else h for i, h in enumerate(sheet.header)]
    )
