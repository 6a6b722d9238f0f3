"""Several tables as one. A file without a column of runtimes is named for its runtime."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from tare.base.errors import TareError
from tare.ingest.choices import Choices
from tare.ingest.headings import Cell, is_value, label, plain, positions_of, split_heading
from tare.ingest.sheets import Rows, Sheet, clean
from tare.ingest.text_tables import MAX_ROWS, lines_of
from tare.ingest.typed_numbers import is_one_number, without_units

# Row numbers of one file stay below this, so that a joined row tells its file.
_STRIDE = 2**32


def read_list(text: str, choices: Choices, notes: list[str]) -> Sheet | None:
    """One number a line, perhaps below a heading or a title. None for any other text."""
    lines = (clean(line.strip().rstrip(",;").strip('"')) for line in lines_of(text))
    cells = {number: cell for number, cell in enumerate(lines, 1) if cell != ""}
    first = next((number for number, cell in cells.items() if is_value(cell)), None)
    if first is None:
        return None
    rows: Rows = {number: [cell] for number, cell in cells.items() if number >= first}
    sample = without_units({number: cells[number] for number in list(rows)[:100]})[0].values()
    if 2 * sum(not isinstance(c, str) or is_one_number(c) for c in sample) <= len(sample):
        return None
    above = [label(cell) for number, cell in cells.items() if number < first]
    if above:
        notes.append(f"'{above[-1][:60]}' is read as the heading of the values.")
    name, unit = split_heading(above[-1] if above else "")
    heading = split_heading(choices.value or "value")[0]
    unit = unit or split_heading(choices.value or "")[1]
    return Sheet([f"{heading} ({unit})" if unit else heading], rows, names_value=name == "value")


def _runtimes(paths: list[Path]) -> list[str]:
    """The stems, or the folders' names where these are all that differs."""
    stems = [path.stem for path in paths]
    return stems if len(set(stems)) > 1 else [path.absolute().parent.name for path in paths]


def _cells_by_heading(sheet: Sheet, choices: Choices) -> tuple[dict[str, int], str]:
    """Where each heading stands, and the unit that the heading of the values gives."""
    columns = {plain(label(h)) or f"column {i + 1}": i for i, h in enumerate(sheet.header)}
    if len(columns) < len(sheet.header):
        raise TareError("two columns have the same heading.", "remove or rename one.")
    if not (found := positions_of(choices.value or "value", sheet.header)):
        return columns, ""
    name, unit = split_heading(sheet.header[found[0]])
    return {plain(name) if i == found[0] else key: i for key, i in columns.items()}, unit


def _share_a_runtime(sheets: Iterable[Sheet], heading: str) -> bool:
    names = [
        name
        for sheet in sheets
        for index in positions_of(heading, sheet.header)[:1]
        for name in {label(row[index]).casefold() for row in sheet.rows.values()}
    ]
    return len(set(names)) < len(names)


def joined(sheets: Mapping[str, Sheet], choices: Choices) -> Sheet:
    names, paths = list(sheets), [Path(name) for name in sheets]
    if sum(len(sheet.rows) for sheet in sheets.values()) > MAX_ROWS:
        raise TareError(
            f"together, the files are longer than the limit of {MAX_ROWS:,} rows.",
            "name those of one benchmark at a time.",
        )
    layouts = [_cells_by_heading(sheet, choices) for sheet in sheets.values()]
    first = sheets[names[0]]
    by_key: dict[str, Cell] = {}
    for sheet, (columns, _) in zip(sheets.values(), layouts, strict=True):
        by_key |= {key: sheet.header[i] for key, i in columns.items() if key not in by_key}
    keys, header = list(by_key), list(by_key.values())
    for name, (columns, _) in zip(names, layouts, strict=True):
        # A file may lack a column that Tare does not need, such as one for remarks.
        lacking = [by_key[key] for key in keys if key not in columns]
        needed = (choices.value or "value", choices.runtime or "runtime")
        if any(positions_of(each, lacking) for each in needed):
            raise TareError(
                f"{name} lacks the columns {', '.join(map(label, lacking))}, which others have.",
                "give all files the same headings.",
            )
    added: dict[str, list[str]] = {}
    if choices.wide or choices.runtime or positions_of("runtime", header):
        origin = ""
        # Like any other column, this keeps rows apart if the runtimes have it in common.
        if choices.wide or _share_a_runtime(sheets.values(), choices.runtime or "runtime"):
            added["file"] = names
    else:
        added["runtime"], origin = _runtimes(paths), "the runtimes from the files' names"
        if len(set(added["runtime"])) < len(paths):
            added["folder"] = [str(path.parent) for path in paths]
    if len({unit for _, unit in layouts}) > 1:
        if positions_of("unit", header) or not all(unit for _, unit in layouts):
            raise TareError("the files' headings differ in the unit.", "give all the same one.")
        added["unit"] = [unit for _, unit in layouts]
    rows: Rows = {}
    sections = []
    for number, (sheet, (columns, _)) in enumerate(zip(sheets.values(), layouts, strict=True)):
        order = [columns.get(key) for key in keys]
        own = [clean(texts[number]) for texts in added.values()]
        start = number * _STRIDE
        rows |= {
            start + n: [*("" if i is None else row[i] for i in order), *own]
            for n, row in sheet.rows.items()
        }
        sections += [each._replace(start=start + each.start) for each in sheet.sections]
    if len({sheet.usual_decimal for sheet in sheets.values()}) > 1:
        first = replace(first, usual_decimal="point")
    return replace(
        first,
        header=[*header, *added],
        rows=rows,
        place=lambda key: f"{names[key // _STRIDE]} row {key % _STRIDE}",
        sections=sections if len(sections) > len(sheets) else (),
        origin=origin,
        names_value=all(sheet.names_value for sheet in sheets.values()),
    )
