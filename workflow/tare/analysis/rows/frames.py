"""Rows from records as tables, each with its columns in their order and types."""

import pandas as pd

from tare.analysis.rows.case_rows import SETUP_COLUMNS
from tare.analysis.rows.circumstances import NODE_FACTS, SERIES, SOFTWARE_FACTS
from tare.analysis.rows.rows import Rows
from tare.analysis.tables import COMPARISON_COLUMNS, typed
from tare.base.columns import COMPARISON_KEY, MEASUREMENT_COLUMNS

_BLOCK = [*COMPARISON_KEY, "block"]
_COLUMNS = {
    "measurements": MEASUREMENT_COLUMNS,
    "comparisons": [*COMPARISON_COLUMNS, *SETUP_COLUMNS],
    "runs": [*_BLOCK, "side", "round", "started", "seconds", "record"],
    "usage": [*_BLOCK, "side", "node", "host", *SERIES, "record"],
    "differences": [*COMPARISON_KEY, "what", "native", "value", "note"],
    "time_spent": [*COMPARISON_KEY, "where", "native", "value", "note"],
    "provenance": [
        *(*_BLOCK, "record", "started", "finished", "hosts", "slurm_job"),
        *(*NODE_FACTS, "cpus", "memory_gib", *SOFTWARE_FACTS),
    ],
}


def frames(*parts: Rows) -> dict[str, pd.DataFrame]:
    """Every table, with the rows of all parts in their order."""
    tables = {}
    for name, columns in _COLUMNS.items():
        rows = [row for part in parts for row in part[name]]
        table = typed(pd.DataFrame(rows, columns=columns))
        tables[name] = table.astype({column: float for column in SERIES if column in table})
    return tables
