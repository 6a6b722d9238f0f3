"""Runtime against runtime: the table contrasts.tsv.

Two runtimes are never in one block. Each is measured against its own native runs, so their
contrast is the difference of two independent overheads.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from tare.analysis.contrasts import joint_flags
from tare.analysis.effects import LIMITS
from tare.analysis.intervals import SEQUENTIAL, Estimate, weighted_sum
from tare.analysis.overhead import add_verdicts, rounded
from tare.analysis.tables import OVERHEAD_COLUMNS, typed
from tare.analysis.verdicts import MIN_BLOCKS
from tare.columns import COMPARISON_KEY

CONTRAST_COLUMNS = [*OVERHEAD_COLUMNS, "against"]
_SHARED = ["site", "benchmark", "case", "metric", "point", "unit", "better", "scale", "margin"]
_NO_CHOICE = ("native", "control")


def _matched(overhead: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row beside the like row of every runtime that comes before it in its case."""
    rows = overhead.reset_index(drop=True)
    places = rows[_SHARED].assign(
        row=rows.index, rank=rows.groupby(COMPARISON_KEY, sort=False).ngroup()
    )
    both = places.merge(places, on=_SHARED, suffixes=("", "_against"))
    both = both[both["rank"] > both["rank_against"]].sort_values(["rank", "rank_against", "row"])
    own, other = (rows.iloc[both[name]].reset_index(drop=True) for name in ("row", "row_against"))
    return own, other


def _differences(own: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    terms = [Estimate(*rows[["effect", "se", "df"]].to_numpy(float).T) for rows in (own, other)]
    total = weighted_sum(terms, [1, -1])
    sequential = ((own["interval"] == SEQUENTIAL) | (other["interval"] == SEQUENTIAL)).to_numpy()
    limits = np.where(sequential[:, None], total.t_limits(True), total.t_limits())
    table = pd.DataFrame(limits, columns=LIMITS).assign(
        p_value=np.where(sequential, total.p_values(True), total.p_values()),
        interval=np.where(sequential, SEQUENTIAL, "welch"),
    )
    table = table.where(np.minimum(own["n"], other["n"]) >= MIN_BLOCKS)
    return table.assign(effect=total.mean, se=total.se, df=total.df)


def contrast_table(
    overhead: pd.DataFrame, leave_out: Collection[tuple[str, str]] = ()
) -> pd.DataFrame:
    """Each pair once: positive means that `runtime` costs more than `against`.

    `native` and `n_native` are those of `against`. `leave_out` holds cases and runtimes that are
    no choice of a user's, such as the arms of `explain`.
    """
    is_left_out = overhead.set_index(["case", "runtime"]).index.isin(list(leave_out))
    is_compared = (overhead["scale"] != "descriptive") & (overhead["n"] > 0)
    own, other = _matched(
        overhead[is_compared & ~overhead["runtime"].isin(_NO_CHOICE) & ~is_left_out]
    )
    table = own.assign(
        **_differences(own, other),
        **{
            name: np.minimum(own[name], other[name])
            for name in ("n", "n_planned", "n_hosts", "n_runs")
        },
        against=other["runtime"],
        native=other["value"],
        n_native=other["n_runtime"],
        n_failed=own["n_failed"] + other["n_failed"],
        stall_bound=np.maximum(own["stall_bound"], other["stall_bound"]),
        note=own["note"].where(own["note"] != "", other["note"]),
    )
    for name in ("flags", "hosts", "records"):
        table[name] = [
            joint_flags([{"flags": cell} for cell in cells])
            for cells in zip(own[name], other[name], strict=True)
        ]
    add_verdicts(table, [*COMPARISON_KEY, "against"])
    return rounded(typed(table[CONTRAST_COLUMNS]))
