"""How each overhead changed from one site to another, and whether that is a regression."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from tare.analysis.contrasts import Row, contrast, joint_flags
from tare.analysis.overhead import rounded
from tare.analysis.tables import typed
from tare.analysis.verdicts import SIGNIFICANCE, holm, judge

REGRESSION = "regression"
_KEY = ["benchmark", "case", "runtime", "metric", "point", "unit", "scale"]
CHANGE_COLUMNS = [
    *(*_KEY, "margin", "primary", "n_a", "n_b", "native_a", "native_b", "value_a", "value_b"),
    *("overhead_a", "overhead_b", "overhead_pct", "ci_low", "ci_high"),
    *("diff", "diff_low", "diff_high", "p_adjusted", "p_regression", "verdict", "flags"),
]
_VERDICTS = {"slower": "worse", "faster": "better", "equivalent": "unchanged"}


def _by_key(overhead: pd.DataFrame) -> dict[tuple[str, ...], Row]:
    judged = overhead[(overhead["n"] > 0) & (overhead["scale"] != "descriptive")]
    return {tuple(row[name] for name in _KEY): row for row in judged.to_dict("records")}


def _changes(first: pd.DataFrame, second: pd.DataFrame) -> Iterator[dict[str, Any]]:
    before, after = _by_key(first), _by_key(second)
    for key in before | after:
        sides = {side: rows[key] for side, rows in (("a", before), ("b", after)) if key in rows}
        change: dict[str, Any] = {"flags": joint_flags(list(sides.values()))}
        for side, row in sides.items():
            change |= {name: row[name] for name in (*_KEY, "margin", "primary")}
            change |= {f"{name}_{side}": row[name] for name in ("n", "native", "value")}
            change[f"overhead_{side}"] = row["overhead_pct" if row["scale"] == "ratio" else "diff"]
        if len(sides) == 2:
            yield change | contrast([(1, sides["b"]), (-1, sides["a"])])
        else:
            yield change | {"verdict": f"only-in-{next(iter(sides))}"}


def _beyond_margin(table: pd.DataFrame) -> Any:
    """One-sided p-values against a change of at most the margin."""
    margin, effect, se, df = table[["margin", "effect", "se", "df"]].to_numpy(float).T
    margin = np.where(table["scale"] == "ratio", np.log1p(margin / 100), np.nan_to_num(margin))
    with np.errstate(divide="ignore", invalid="ignore"):
        return stdtr(df, (margin - effect) / se)


def change_table(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """From two overhead tables of separate blocks. All rows are one family of tests."""
    working = ["n", "effect", "se", "df", "low_90", "high_90", "p_value"]
    table = pd.DataFrame(list(_changes(first, second)), columns=[*CHANGE_COLUMNS, *working])
    table["p_adjusted"] = holm(table["p_value"].to_numpy(float))
    table["p_regression"] = holm(_beyond_margin(table))
    verdicts = [_VERDICTS.get(verdict, verdict) for verdict in judge(table)]
    judged = np.where(table["p_regression"] < SIGNIFICANCE, REGRESSION, verdicts)
    table["verdict"] = np.where(table["verdict"].isna(), judged, table["verdict"])
    return rounded(typed(table[CHANGE_COLUMNS]))
