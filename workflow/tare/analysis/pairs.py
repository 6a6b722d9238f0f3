"""Runtime against runtime: the table contrasts.tsv.

Two runtimes are never in one block. Each is measured against its own native runs, so their
contrast is the difference of two independent overheads.
"""

from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from tare.analysis.contrasts import Row, contrasts, joined
from tare.analysis.samples import comparison_key, with_samples
from tare.analysis.tables import OVERHEAD_COLUMNS, rounded, typed

CONTRAST_COLUMNS = [*OVERHEAD_COLUMNS, "against"]
_SHARED = ["site", "benchmark", "case", "metric", "point", "unit", "better", "scale", "margin"]
_NO_CHOICE = ("native", "control")


def _matched(rows: Sequence[Row]) -> list[tuple[Row, Row]]:
    """Each row beside the like row of every runtime that comes before it in its case."""
    ranks = {key: rank for rank, key in enumerate(dict.fromkeys(map(comparison_key, rows)))}
    earlier: dict[tuple[str, ...], list[Row]] = {}
    pairs: list[tuple[Row, Row]] = []
    for row in rows:
        alike = earlier.setdefault(tuple(str(row[name]) for name in _SHARED), [])
        pairs += ((row, other) for other in alike)
        alike.append(row)
    return sorted(pairs, key=lambda pair: [ranks[comparison_key(row)] for row in pair])


def _of_both(own: Row, other: Row) -> dict[str, Any]:
    return {
        **{name: own[name] + other[name] for name in ("n_failed", "n_failed_launches")},
        "against": other["runtime"],
        "native": other["value"],
        "n_native": other["n_runtime"],
        "n_runs": min(own["n_runs"], other["n_runs"]),
        "note": own["note"] or other["note"],
        "records": joined([own["records"], other["records"]]),
    }


def contrast_table(
    overhead: pd.DataFrame, measurements: pd.DataFrame, leave_out: Collection[tuple[str, str]] = ()
) -> pd.DataFrame:
    """Each pair once: positive means that `runtime` costs more than `against`.

    `native` and `n_native` are those of `against`. `leave_out` holds cases and runtimes that are
    no choice of a user's, such as the arms of `explain`.
    """
    is_compared = (overhead["scale"] != "descriptive") & (overhead["n"] > 0)
    compared = overhead[is_compared & ~overhead["runtime"].isin(_NO_CHOICE)]
    rows = with_samples(compared, measurements) if compared["runtime"].nunique() > 1 else []
    pairs = _matched([row for row in rows if (row["case"], row["runtime"]) not in leave_out])
    found = contrasts([[(1.0, own), (-1.0, other)] for own, other in pairs])
    table = [{**a, **_of_both(a, b), **each} for (a, b), each in zip(pairs, found, strict=True)]
    return rounded(typed(pd.DataFrame(table, columns=CONTRAST_COLUMNS)))
