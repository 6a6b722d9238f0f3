"""The explanation table: what each factor accounts for in an overhead, and what is left."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tare.analysis.contrasts import Row, Terms, contrast
from tare.analysis.samples import comparison_key
from tare.analysis.tables import rounded, typed
from tare.analysis.verdicts import limits_of
from tare.base.columns import COMPARISON_KEY
from tare.study.diagnosis import Suspect

_METRIC = ["metric", "point", "unit", "scale", "margin", "primary"]
EXPLANATION_COLUMNS = [
    *(*COMPARISON_KEY, *_METRIC, "part", "factor", "arm", "n"),
    *("overhead_pct", "ci_low", "ci_high", "diff", "diff_low", "diff_high", "level"),
    *("verdict", "counted", "evidence", "cure", "flags", "note", "reason"),
    *("finding", "change", "left", "left_low", "left_high", "command"),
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
    # The arm that differs from it in just this factor, if that is not the explained comparison.
    against: Key | None = None
    # What was seen of the factor, the change in words, and a line that makes it.
    finding: str = ""
    change: str = ""
    command: str = ""


@dataclass(frozen=True)
class Explained:
    key: Key
    witnessed: str
    arms: Sequence[ArmEvidence]
    without_arm: Sequence[Suspect] = ()


def _metric_key(row: Row) -> tuple[str, str, str]:
    return row["metric"], row["point"], row["unit"]


def _share(terms: Terms, **settings: bool) -> dict[str, Any]:
    found = contrast(terms, 1, **settings)
    return found | {"verdict": _VERDICTS.get(found["verdict"], found["verdict"])}


def _parts(
    total: Row, explained: Explained, rows: dict[Key, _Rows], **settings: bool
) -> Iterator[dict[str, Any]]:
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
        against = arm.against or explained.key
        if row is None or not row["n"] or against not in used:
            why = next((each["note"] for each in rows[arm.key].values() if each["note"]), "")
            yield part | {"verdict": "not-measured", "note": arm.obstacle or why}
            continue
        part["evidence"] = arm.evidence
        if not arm.is_confirmed:
            yield part | {"verdict": "unconfirmed", "n": row["n"]}
            continue
        used[arm.key] = row
        weights = {arm.key: 1.0} if arm.is_alone else {against: 1.0, arm.key: -1.0}
        part |= _share([(weight, used[key]) for key, weight in weights.items()], **settings)
        if not arm.is_alone:
            part |= zip(("left", "left_low", "left_high"), limits_of(row), strict=True)
            part |= {"finding": arm.finding, "change": arm.change}
        if arm.is_present and part["verdict"] == "costs":
            part |= {"cure": arm.cure, "command": arm.command}
        if not arm.is_present:
            part |= {"verdict": "absent", "reason": ""}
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
    rest |= _share(terms)
    for suspect in explained.without_arm if rest["verdict"] == "costs" else ():
        note = f"{suspect.obstacle} To try: {suspect.cure}."
        told = {"factor": suspect.what, "finding": suspect.finding, "note": note}
        yield shared | told | {"part": "suspect", "verdict": "no-arm"}
    yield shared | rest


def explanation_table(
    overhead: Sequence[Row], all_explained: Sequence[Explained], is_brief: bool = False
) -> pd.DataFrame:
    """For the primary metric, and for every other in which the runtime differs from native.

    `overhead` has the rows with their samples. With `is_brief`, a factor `costs` on as few launches
    as make a runtime `slower`.
    """
    rows: dict[Key, _Rows] = defaultdict(dict)
    for row in overhead:
        rows[comparison_key(row)][_metric_key(row)] = row
    parts = [
        part
        for explained in all_explained
        for total in list(rows[explained.key].values())
        if total["scale"] != "descriptive"
        and (total["primary"] or total["verdict"] in ("slower", "faster"))
        for part in _parts(total, explained, rows, **({"is_contrast": False} if is_brief else {}))
    ]
    return rounded(typed(pd.DataFrame(parts, columns=EXPLANATION_COLUMNS)))
