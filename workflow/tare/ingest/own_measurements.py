"""Tare's own `measurements.tsv`, which already says what is compared with what."""

import math

import pandas as pd

from tare.base.columns import REQUIRED_MEASUREMENT_COLUMNS
from tare.base.errors import TareError
from tare.ingest.headings import label, positions_of
from tare.ingest.sheets import Sheet
from tare.ingest.typed_numbers import read_numbers

_REMEDY = "give the table as the workflow wrote it; you may delete rows."


def is_measurements(sheet: Sheet) -> bool:
    """Its `runtime` names the comparison, on the native side too."""
    return all(positions_of(name, sheet.header) for name in ("side", "scale", "paired"))


def read_measurements(sheet: Sheet, decimal: str | None, notes: list[str]) -> pd.DataFrame:
    """With its numbers read, and all other cells as text."""
    names = [label(cell).casefold() for cell in sheet.header]
    if wrong := [name for name in REQUIRED_MEASUREMENT_COLUMNS if names.count(name) != 1]:
        raise TareError(f"it needs one column each for {', '.join(wrong)}.", _REMEDY)
    columns: dict[str, list[str] | list[float]] = {}
    for index, name in enumerate(names):
        cells = {number: row[index] for number, row in sheet.rows.items()}
        if name in ("value", "margin", "round"):
            numbers = read_numbers(cells, decimal, sheet.usual_decimal, notes, sheet.place)
            for row, number in numbers.items():
                if number is None and label(cells[row]).casefold() not in (
                    "",
                    "nan",
                    "inf",
                    "-inf",
                ):
                    raise TareError(f"{sheet.place(row)}: the {name} is not a number.", _REMEDY)
            columns[name] = [math.nan if each is None else each for each in numbers.values()]
        elif name in ("side", "better", "scale"):
            columns[name] = [label(cell).casefold() for cell in cells.values()]
        elif name:
            columns[name] = list(map(label, cells.values()))
    return pd.DataFrame(columns)
