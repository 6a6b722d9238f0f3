"""The tables that come from records, as plain rows that JSON can hold."""

from collections.abc import Collection
from typing import Any

from tare.base.errors import TareError

TABLES = ("measurements", "comparisons", "runs", "usage", "provenance", "differences", "time_spent")

Row = dict[str, Any]
# By table.
Rows = dict[str, list[Row]]


def no_rows() -> Rows:
    return {name: [] for name in TABLES}


def damage_note(errors: Collection[TareError]) -> str:
    if not errors:
        return ""
    first = next(iter(errors)).cause.removesuffix(".")
    return f"{len(errors)} damaged record(s) left out, see tare verify: {first}"
