"""How each overhead changed from one site to another, and whether that is a regression."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from tare.analysis.contrasts import Row, contrast, contrasts
from tare.analysis.samples import with_samples
from tare.analysis.tables import rounded, significant, typed
from tare.analysis.verdicts import limits_of, margin_level
from tare.base.looks import MIN_BLOCKS

REGRESSION, DRIFT = "regression", "drift"
# The overhead is shown not to have grown by more than its margin.
FINE = ("better", "unchanged", "no-worse")
_KEY = ["benchmark", "case", "runtime", "metric", "point", "unit", "scale"]
CHANGE_COLUMNS = [
    *(*_KEY, "margin", "primary", "n_a", "n_b", "native_a", "native_b", "value_a", "value_b"),
    *("overhead_a", "overhead_b", "overhead_pct", "ci_low", "ci_high"),
    *("diff", "diff_low", "diff_high", "level", "tolerated", "verdict", "reason", "flags"),
    *("n_hosts_a", "n_hosts_b", "n_launches", "more_blocks", "more_node_hours"),
]
_TIMES = ("s", "ms", "us", "ns")
_VERDICTS = {"slower": REGRESSION, "faster": "better", "equivalent": "unchanged"}
_DRIFT_REASON = (
    "The control or native itself moved enough to account for the change. Measure again on idle "
    "nodes."
)

# A site's overhead table, and the measurements that it was made from.
Estimates = tuple[pd.DataFrame, pd.DataFrame]
_Key = tuple[str, ...]


def _by_key(overhead: Sequence[Row]) -> dict[_Key, Row]:
    rows = (row for row in overhead if row["n"] and row["scale"] != "descriptive")
    return {tuple(row[name] for name in _KEY): row for row in rows}


def _sides(rows: Mapping[str, Row]) -> dict[str, Any]:
    """`rows` has "a", "b" or both."""
    change: dict[str, Any] = {}
    for side, row in rows.items():
        change |= {name: row[name] for name in (*_KEY, "margin", "primary", "flags")}
        change |= {f"{name}_{side}": row[name] for name in ("n", "native", "value", "n_hosts")}
        change[f"overhead_{side}"] = limits_of(row)[0]
    if len(rows) == 1:
        [side] = rows
        lacking = "B" if side == "a" else "A"
        reason = f"Site {lacking} has no such row. Measure it there, or narrow with --study."
        change |= {"verdict": f"only-in-{side}", "reason": reason}
    return change


def _tolerated(change: Row, control: Row | None) -> float:
    """The margin, and as much again as the machine alone may have made of the change.

    The control has no overhead, so whatever its own changed by is drift. And a cost in a unit, such
    as a start's milliseconds, grows on a busy machine as native's does.
    """
    level = margin_level(change)
    if control and control.get("n", 0) >= MIN_BLOCKS:
        level += abs(control["effect"])
    if change["scale"] == "difference" and change["unit"] in _TIMES and change["native_a"] > 0:
        level += max(change["overhead_a"], 0) * max(change["native_b"] / change["native_a"] - 1, 0)
    return significant(100 * math.expm1(level) if change["scale"] == "ratio" else level)


def changes_between(first: Sequence[Row], second: Sequence[Row]) -> pd.DataFrame:
    """From the overhead rows, with their samples, of two sets of separate blocks."""
    before, after = _by_key(first), _by_key(second)
    changes = {
        key: _sides({s: rows[key] for s, rows in (("a", before), ("b", after)) if key in rows})
        for key in before | after
    }
    sums = {key: [(1.0, after[key]), (-1.0, before[key])] for key in before if key in after}
    # That an overhead grew reassures about nothing, so it needs no thirty launches.
    for key, found in zip(sums, contrasts(list(sums.values()), is_contrast=False), strict=True):
        if found["verdict"] == "slower":
            # Any one row can fail the diff, so its interval allows for their number.
            found = contrast(sums[key], family=len(sums), is_contrast=False)
        changes[key] |= found | {"verdict": _VERDICTS.get(found["verdict"], found["verdict"])}
    for key in sums:
        change = changes[key]
        change["tolerated"] = _tolerated(change, changes.get((*key[:2], "control", *key[3:])))
        is_slight = change["verdict"] == REGRESSION and limits_of(change)[1] <= change["tolerated"]
        if is_slight or (change["runtime"], change["verdict"]) == ("control", "better"):
            change.update(verdict=DRIFT, reason=_DRIFT_REASON)
    return rounded(typed(pd.DataFrame(list(changes.values()), columns=CHANGE_COLUMNS)))


def change_table(first: Estimates, second: Estimates) -> pd.DataFrame:
    return changes_between(with_samples(*first), with_samples(*second))


def is_not_shown(row: Row) -> bool:
    """Whether this row keeps a diff without a regression from passing."""
    return bool(row["primary"]) and row["verdict"] not in (*FINE, REGRESSION)


def exit_status(changes: pd.DataFrame) -> int:
    """1 for a regression in any row, 0 if every primary row is shown to be fine, else 3."""
    if (changes["verdict"] == REGRESSION).any():
        return 1
    is_shown = changes["primary"].any() and not any(map(is_not_shown, changes.to_dict("records")))
    return 0 if is_shown else 3
