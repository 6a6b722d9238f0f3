"""The refusal of a table whose columns are not known: its headings, and a command to try."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from tare.base.errors import TareError
from tare.ingest import headings
from tare.ingest.choices import Choices, likely_baseline
from tare.ingest.directions import with_either_direction
from tare.ingest.headings import Cell, label, positions_of
from tare.ingest.outcomes import tells_outcome

_MOST_HEADINGS = 40
_MOST_ROWS = 50_000

Columns = Mapping[str, Sequence[Cell]]


def _baseline_among(names: Sequence[Cell], choices: Choices) -> str:
    texts = list(dict.fromkeys(map(label, names)))
    if positions_of(choices.baseline, texts):
        return choices.baseline
    return likely_baseline(texts)


def _corrected(choices: Choices, names: Sequence[str]) -> Choices:
    """With each heading that is not there replaced by the nearest one, or left out."""

    def nearest(given: str | None) -> str | None:
        if given is None or positions_of(given, names):
            return given
        by_key = {name.casefold(): name for name in names}
        return next((by_key[key] for key in get_close_matches(given.casefold(), by_key, 1)), None)

    return replace(
        choices,
        benchmark=nearest(choices.benchmark),
        runtime=nearest(choices.runtime),
        value=nearest(choices.value),
        block=nearest(choices.block),
        metric=nearest(choices.metric),
        point=tuple(filter(None, map(nearest, choices.point))),
        ignore=tuple(filter(None, map(nearest, choices.ignore))),
    )


def _guess(columns: Columns, choices: Choices) -> Choices:
    choices = _corrected(choices, list(columns))
    numbers = [name for name in columns if headings.holds_numbers(columns[name], headings.is_value)]
    texts = [name for name in columns if name not in numbers and not headings.is_remark(name)]
    measured = [
        name
        for name in numbers
        if not (headings.counts_runs(name) or headings.is_parameter(name) or name == choices.block)
        and not (tells_outcome(name) and len(set(columns[name])) <= 3)
    ]
    baseline = _baseline_among(measured, choices)
    if len(measured) > 1 and (baseline or not texts):
        baseline = baseline or measured[0]
        return replace(choices, wide=True, runtime=None, value=None, baseline=baseline)

    def as_runtime(name: str) -> tuple[bool, bool, int]:
        distinct = len(set(columns[name]))
        return distinct < 2, not _baseline_among(columns[name], choices), distinct

    def as_value(name: str) -> tuple[bool, int]:
        return bool(positions_of("value", [name])), len(set(columns[name]))

    runtime = choices.runtime or min(texts, key=as_runtime, default="HEADING")
    value = choices.value or max(measured, key=as_value, default="HEADING")
    cells = next((columns[name] for name in columns if positions_of(runtime, [name])), [])
    return replace(
        choices,
        wide=False,
        runtime=None if positions_of("runtime", [runtime]) else runtime,
        value=None if positions_of("value", [value]) else value,
        baseline=_baseline_among(cells, choices) or label(cells[0] if cells else choices.baseline),
    )


def unknown_columns(
    header: Sequence[Cell], rows: Sequence[Sequence[Cell]], choices: Choices
) -> TareError:
    columns, unnamed = {}, ""
    for index, name in enumerate(headings.with_names(header[:_MOST_HEADINGS])):
        cells = [row[index] for row in rows[:_MOST_ROWS] if row[index] != ""]
        if cells or header[index] != "":
            columns[label(name)] = cells
            unnamed += f" Column {index + 1} has no heading." * (header[index] == "")
    missing = [name for name in headings.needed_headings(choices) if not positions_of(name, header)]
    guess = _guess(columns, choices)
    if (guess.value or guess.wide) and not (guess.better or positions_of("better", header)):
        remedy = f"name the columns and the direction. Try one of{with_either_direction(guess)}"
    else:
        remedy = f"name the columns. Try\n    {guess.command()}"
    if not guess.block and (run := next(filter(headings.counts_runs, columns), None)):
        remedy += (
            f"\n  If values with the same '{run}' were measured together, name it with --block."
        )
    return TareError(
        f"it has no column {' or '.join(map(repr, missing))}. "
        f"Its headings are {', '.join(map(repr, columns))}.{unnamed}",
        remedy,
    )
