"""How each overhead changed from one site to another, and whether that is a regression."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from tare.analysis.contrasts import Row, contrast, joint_flags
from tare.analysis.intervals import LOOK_TAILS, SEQUENTIAL, TAILS, Floats
from tare.analysis.overhead import rounded
from tare.analysis.tables import typed
from tare.analysis.verdicts import MIN_BLOCKS, SIGNIFICANCE, holm, judge, margin_levels

REGRESSION, DRIFT = "regression", "drift"
_KEY = ["benchmark", "case", "runtime", "metric", "point", "unit", "scale"]
CHANGE_COLUMNS = [
    *(*_KEY, "margin", "primary", "n_a", "n_b", "native_a", "native_b", "value_a", "value_b"),
    *("overhead_a", "overhead_b", "overhead_pct", "ci_low", "ci_high"),
    *("diff", "diff_low", "diff_high", "p_adjusted", "p_regression", "verdict", "flags"),
    *("n_hosts_a", "n_hosts_b"),
]
_TIMES = ("s", "ms", "us", "ns")
_VERDICTS = {"slower": "worse", "faster": "better", "equivalent": "unchanged"}


def _by_key(overhead: pd.DataFrame) -> dict[tuple[str, ...], Row]:
    judged = overhead[(overhead["n"] > 0) & (overhead["scale"] != "descriptive")]
    return {tuple(row[name] for name in _KEY): row for row in judged.to_dict("records")}


def _changes(first: pd.DataFrame, second: pd.DataFrame) -> Iterator[dict[str, Any]]:
    before, after = _by_key(first), _by_key(second)
    for key in before | after:
        sides = {side: rows[key] for side, rows in (("a", before), ("b", after)) if key in rows}
        hosts = [set(row.get("hosts", "").split(",")) - {""} for row in sides.values()]
        is_moved = len(hosts) == 2 and min(map(len, hosts)) == 1 and not hosts[0] & hosts[1]
        moved = {"flags": "different-hosts" * is_moved}
        change: dict[str, Any] = {"flags": joint_flags([*sides.values(), moved])}
        for side, row in sides.items():
            change |= {name: row[name] for name in (*_KEY, "margin", "primary")}
            change |= {f"{name}_{side}": row[name] for name in ("n", "native", "value")}
            change[f"n_hosts_{side}"] = row.get("n_hosts", 0)
            change[f"overhead_{side}"] = row["overhead_pct" if row["scale"] == "ratio" else "diff"]
        if len(sides) == 2:
            yield change | contrast([(1, sides["b"]), (-1, sides["a"])])
        else:
            yield change | {"verdict": f"only-in-{next(iter(sides))}"}


def _drift(table: pd.DataFrame) -> Floats:
    """How much of each change the machine alone may have made.

    The control has no overhead, so whatever its own changed by is drift. And a cost in a unit, such
    as a start's milliseconds, grows on a busy machine as native's does.
    """
    control = table[(table["runtime"] == "control") & (table["n"] >= MIN_BLOCKS)]
    shared = [name for name in _KEY if name != "runtime"]
    of_control = table[shared].merge(control[[*shared, "effect"]], how="left")["effect"]
    before, after, cost = table[["native_a", "native_b", "overhead_a"]].to_numpy(float).T
    is_time = (table["scale"] == "difference") & table["unit"].isin(_TIMES) & (before > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        of_native = np.where(is_time, np.maximum(cost, 0) * np.maximum(after / before - 1, 0), 0)
    drift: Floats = np.nan_to_num(np.abs(of_control.to_numpy(float))) + np.nan_to_num(of_native)
    return drift


def _p_beyond(table: pd.DataFrame, tolerated: Floats) -> Floats:
    """Adjusted one-sided p-values against a change of at most so much."""
    effect, se, df = table[["effect", "se", "df"]].to_numpy(float).T
    for_looks = np.where(table["interval"] == SEQUENTIAL, TAILS[2] / LOOK_TAILS[2], 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return holm(stdtr(df, (tolerated - effect) / se) * for_looks)


def change_table(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """From two overhead tables of separate blocks. All rows are one family of tests."""
    working = ["n", "effect", "se", "df", "low_90", "high_90", "p_value", "interval"]
    table = pd.DataFrame(list(_changes(first, second)), columns=[*CHANGE_COLUMNS, *working])
    table["p_adjusted"] = holm(table["p_value"].to_numpy(float))
    margin = np.nan_to_num(margin_levels(table))
    table["p_regression"] = _p_beyond(table, margin + _drift(table))
    verdicts = np.array([_VERDICTS.get(verdict, verdict) for verdict in judge(table)])
    control_moved = (table["runtime"] == "control") & np.isin(verdicts, ["worse", "better"])
    is_drift = control_moved | (_p_beyond(table, margin) < SIGNIFICANCE)
    rules = [table["p_regression"] < SIGNIFICANCE, is_drift]
    judged = np.select(rules, [REGRESSION, DRIFT], default=verdicts)
    table["verdict"] = np.where(table["verdict"].isna(), judged, table["verdict"])
    return rounded(typed(table[CHANGE_COLUMNS]))
