"""Site labels in time order, each compared with an earlier one by the rule of `tare diff`.

The table has three kinds of row, told apart by `of`: a label's `overhead`, its `change` against
the label in `against`, and the change of `native` itself. `mark` says where a slowdown starts
(`since`, or `from` if it ends later) and where it ends (`until`).
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any

import pandas as pd

from tare.analysis.changes import FINE, REGRESSION, Estimates, change_table
from tare.analysis.overhead import overhead_table
from tare.analysis.rows.snapshots import Snapshot, changed_settings, estimates, follow_upgrades
from tare.analysis.tables import OVERHEAD_COLUMNS, typed
from tare.analysis.verdicts import REASSURING
from tare.study.case import Case

HISTORY_COLUMNS = ["of", "date", "against", "mark", "changed", *OVERHEAD_COLUMNS]
_KEY = ["benchmark", "case", "runtime", "metric", "point", "unit"]

Row = dict[Any, Any]
_Key = tuple[str, ...]


def began(snapshot: Snapshot) -> str:
    return min(stored.started for records in snapshot.paired.values() for stored in records)


def in_time_order(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    """With cases matched across versions of a program. Imported logs have no date, and stay out."""
    dated = sorted((replace(each, imported=[]) for each in snapshots if each.paired), key=began)
    for later, earlier in combinations(reversed(dated), 2):
        follow_upgrades(earlier, later)
    return dated


def _by_key(table: pd.DataFrame) -> dict[_Key, Row]:
    rows = table[table["primary"] & (table["scale"] != "descriptive")].to_dict("records")
    return {tuple(row[name] for name in _KEY): row for row in rows}


def _whole_native_runs(readings: pd.DataFrame) -> pd.DataFrame:
    """Values from turns are scaled to a few whole runs, and would look surer than those are."""
    own = readings[(readings["side"] == "native") & readings["primary"]]
    values = own["value"].where(own["pairing"] != "turns", own["whole_value"])
    return own.assign(value=values)[values.notna()]


def _native_change(before: Estimates, after: Estimates) -> pd.DataFrame:
    """The native runs of two labels are two unpaired sides, like any others."""
    sides = [
        own.assign(side=side, block=side + own["record"].astype(str))
        for side, (_, readings) in (("native", before), ("runtime", after))
        for own in [_whole_native_runs(readings)]
    ]
    return overhead_table(
        pd.concat(sides).assign(site="", runtime="native", paired=False, flags="")
    )


def _walk(labels: Sequence[str], change: Callable[[str, str], Row | None]) -> Iterator[Row]:
    """Each label against the first, or against a later one that was shown to be better."""
    reference, start = labels[0], None
    for label in labels[1:]:
        if not (found := change(reference, label)):
            continue
        row = found | {"site": label, "against": reference, "mark": ""}
        if row["verdict"] in (REGRESSION, "slower") and not start:
            start, row["mark"] = row, "since"
        elif row["verdict"] in (*FINE, *REASSURING) and start:
            start["mark"], row["mark"], start = "from", "until", None
        if row["verdict"] in ("better", "faster"):
            reference = label
        yield row


def _what_changed(before: Snapshot, after: Snapshot, row: Row, cases: Mapping[str, Case]) -> str:
    ids = {key.split()[0] for key, case in cases.items() if case.name == row["case"]}
    is_native = row["runtime"] == "native"
    keys = [
        key for key in after.paired if key[0] in ids and (is_native or key[1] == row["runtime"])
    ]
    settings = changed_settings(before, replace(after, paired={k: after.paired[k] for k in keys}))
    of_runtimes = tuple(f"{runtime}: " for _, runtime in keys) if is_native else ()
    return "; ".join(
        "{}: {} -> {}".format(*s) for s in settings if not s[0].startswith(of_runtimes)
    )


def history_table(
    snapshots: Sequence[Snapshot], cases: Mapping[str, Case], margin: float | None = None
) -> pd.DataFrame:
    """Of the primary metrics. `snapshots` are `in_time_order`."""
    by_label = {each.name: each for each in snapshots if each.paired}
    found = {label: estimates(each, cases, margin) for label, each in by_label.items()}
    overheads = {label: _by_key(own[own["n"] > 0]) for label, (own, _) in found.items()}
    changes = cache(lambda a, b: _by_key(change_table(found[a], found[b])))
    natives = cache(lambda a, b: _by_key(_native_change(found[a], found[b])))

    rows = [r | {"of": "overhead", "site": s} for s, own in overheads.items() for r in own.values()]
    series: dict[_Key, dict[str, None]] = {}
    for row in rows:
        for runtime in (row["runtime"], "native"):
            key = tuple((row | {"runtime": runtime})[name] for name in _KEY)
            series.setdefault(key, {})[row["site"]] = None
    for key, own in series.items():
        kind, between = ("native", natives) if key[2] == "native" else ("change", changes)
        labels = list(own)
        for row in list(_walk(labels, lambda a, b: between(a, b).get(key))):  # noqa: B023
            if row["mark"]:
                previous = by_label[labels[labels.index(row["site"]) - 1]]
                row["changed"] = _what_changed(previous, by_label[row["site"]], row, cases)
            rows.append(row | {"of": kind})
    table = pd.DataFrame(rows, columns=HISTORY_COLUMNS)
    dates = {label: began(each) for label, each in by_label.items()}
    parameters = {case.name: json.dumps(case.workload.parameters) for case in cases.values()}
    return typed(
        table.assign(date=table["site"].map(dates), parameters=table["case"].map(parameters))
    )
