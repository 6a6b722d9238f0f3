"""The explanation table: what each factor accounts for in an overhead, and what is left."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tare.analysis.contrasts import Row, contrast, joint_flags
from tare.analysis.overhead import rounded
from tare.analysis.tables import typed
from tare.analysis.verdicts import holm, judge
from tare.columns import COMPARISON_KEY

_METRIC = ["metric", "point", "unit", "scale", "margin", "primary"]
EXPLANATION_COLUMNS = [
    *(*COMPARISON_KEY, *_METRIC, "part", "factor", "arm", "n"),
    *("overhead_pct", "ci_low", "ci_high", "diff", "diff_low", "diff_high", "p_adjusted"),
    *("verdict", "counted", "evidence", "cure", "flags", "note"),
]
_VERDICTS = {"slower": "costs", "faster": "saves", "equivalent": "negligible"}

# The values of `COMPARISON_KEY`.
Key = tuple[str, ...]
_Rows = dict[tuple[str, str, str], Row]


@dataclass(frozen=True)
class ArmEvidence:
    key: Key
    factor: str
    is_alone: bool
    cure: str
    # What the records show of the change, and whether that is the change that was meant.
    evidence: str
    is_confirmed: bool
    # Whether the explained runtime has this factor at all.
    is_present: bool = True
    # Two arms that change one of these measure the same cost.
    changes: frozenset[str] = frozenset()
    # Why it cannot run on the site.
    obstacle: str = ""


@dataclass(frozen=True)
class Explained:
    key: Key
    witnessed: str
    arms: Sequence[ArmEvidence]


def _metric_key(row: Row) -> tuple[str, str, str]:
    return row["metric"], row["point"], row["unit"]


def _parts(total: Row, explained: Explained, rows: dict[Key, _Rows]) -> Iterator[dict[str, Any]]:
    yield {**total, "part": "total", "factor": "total", "evidence": explained.witnessed}
    if not total["n"]:
        return
    shared = {name: total[name] for name in (*COMPARISON_KEY, *_METRIC)}
    used, left = {explained.key: total}, defaultdict(float, {explained.key: 1.0})
    changed: set[str] = set()
    for arm in explained.arms:
        part = shared | {"part": "alone" if arm.is_alone else "removed", "factor": arm.factor}
        part["arm"] = arm.key[3] if arm.key[2] == total["case"] else " under ".join(arm.key[2:])
        row = rows[arm.key].get(_metric_key(total))
        if row is None or not row["n"]:
            why = next((each["note"] for each in rows[arm.key].values() if each["note"]), "")
            yield part | {"verdict": "not-measured", "note": arm.obstacle or why}
            continue
        part["evidence"] = arm.evidence
        if not arm.is_confirmed:
            yield part | {"verdict": "unconfirmed", "n": row["n"]}
            continue
        used[arm.key] = row
        weights = {arm.key: 1.0} if arm.is_alone else {explained.key: 1.0, arm.key: -1.0}
        part |= contrast([(weight, used[key]) for key, weight in weights.items()])
        part |= {"cure": arm.cure, "flags": joint_flags([used[key] for key in weights])}
        if not arm.is_present:
            part["verdict"] = "absent"
        elif arm.changes & changed:
            part["note"] = "an earlier factor holds this cost, so it is not counted again."
        else:
            part["counted"] = True
            changed |= arm.changes
            for key, weight in weights.items():
                left[key] -= weight
        yield part
    terms = [(weight, used[key]) for key, weight in left.items() if weight]
    rest = {"part": "unexplained", "factor": "unexplained"}
    yield shared | rest | contrast(terms) | {"flags": joint_flags([row for _, row in terms])}


def _add_verdicts(table: pd.DataFrame) -> None:
    is_open = table["verdict"].isna().to_numpy()
    p_values = np.where(is_open, table["p_value"].to_numpy(float), np.nan)
    p_adjusted = np.full(len(table), np.nan)
    for family in table.groupby([*COMPARISON_KEY, "metric"], sort=False).indices.values():
        p_adjusted[family] = holm(p_values[family])
    table["p_adjusted"] = np.where(is_open, p_adjusted, table["p_adjusted"])
    verdicts = [_VERDICTS.get(verdict, verdict) for verdict in judge(table)]
    table["verdict"] = np.where(is_open, verdicts, table["verdict"])
    table["cure"] = table["cure"].where(table["verdict"] == "costs")


def explanation_table(overhead: pd.DataFrame, all_explained: Sequence[Explained]) -> pd.DataFrame:
    """For the primary metric, and for every other in which the runtime differs from native."""
    rows: dict[Key, _Rows] = defaultdict(dict)
    for row in overhead.to_dict("records"):
        rows[tuple(row[name] for name in COMPARISON_KEY)][_metric_key(row)] = row
    parts = [
        part
        for explained in all_explained
        for total in list(rows[explained.key].values())
        if total["scale"] != "descriptive"
        and (total["primary"] or total["verdict"] in ("slower", "faster"))
        for part in _parts(total, explained, rows)
    ]
    working = ["effect", "low_90", "high_90", "p_value"]
    table = pd.DataFrame(parts, columns=[*EXPLANATION_COLUMNS, *working])
    if parts:
        _add_verdicts(table)
    return rounded(typed(table[EXPLANATION_COLUMNS]))
