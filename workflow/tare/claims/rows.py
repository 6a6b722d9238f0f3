"""The rows of overhead.tsv that a claim is about, and those that it needs worked out anew."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tare.analysis.blocks import Blocks
from tare.analysis.contrasts import Row, joint_flags
from tare.analysis.intervals import Floats
from tare.analysis.overhead import overhead_rows
from tare.analysis.samples import Sample, with_samples
from tare.base.errors import nearest_choice
from tare.study.claim_spec import PERCENT, POINTS, Pair, Part, matching

# Imported logs repeat a metric's mean as its extremes and its iterations.
_MEAN = "mean"


class NotTestableError(Exception):
    """The study lacks something that the claim names. Its argument says what."""


class NotMeasuredError(Exception):
    """A comparison is planned, and has no block yet."""

    def __init__(self, pair: Pair) -> None:
        super().__init__(f"{' under '.join(pair)} has no block yet")
        self.pair = pair


@dataclass(frozen=True)
class Tables:
    overhead: pd.DataFrame
    measurements: pd.DataFrame
    comparisons: pd.DataFrame

    @cached_property
    def rows(self) -> dict[Pair, list[Row]]:
        rows: dict[Pair, list[Row]] = defaultdict(list)
        for row in with_samples(self.overhead, self.measurements):
            rows[row["case"], row["runtime"]].append(row)
        return dict(rows)

    @cached_property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(case for case, _ in self.rows))

    def measured(self, pair: Pair) -> list[Row]:
        case, runtime = pair
        if pair not in self.rows:
            raise NotTestableError(f"{runtime} does not run {case} here")
        first = self.rows[pair][0]
        flags = {flag for row in self.rows[pair] for flag in row["flags"].split(",")}
        if "emulated" in flags:
            raise NotTestableError(f"{runtime} was emulated, so its times mean nothing")
        if rows := [row for row in self.rows[pair] if row["n"]]:
            return rows
        why = f": {first['note'].rstrip('.')}" if first["note"] else ""
        if "unavailable" in flags:
            raise NotTestableError(f"{runtime} is not available{why}")
        if first["n_failed"] or "not-compared" in flags:
            raise NotTestableError(f"{case} has no result under {runtime}{why}")
        raise NotMeasuredError(pair)


def _in_unit(rows: list[Row], part: Part) -> bool:
    """Whether the rows can be used as they are. Refuses those that cannot be made to fit."""
    unit = "%" if part.unit == POINTS else part.unit
    for row in rows:
        own = POINTS if row["unit"] == "%" else row["unit"]
        if part.unit in ("", PERCENT) and row["scale"] == "descriptive":
            raise NotTestableError(
                f"{row['metric']} is descriptive; to test it, give the claim a margin in {own}"
            )
        if part.unit == PERCENT and row["scale"] != "ratio":
            raise NotTestableError(f"{row['metric']} is compared in {own}, and the claim in %")
        if part.unit not in ("", PERCENT) and row["unit"] != unit:
            raise NotTestableError(f"{row['metric']} is in {own}, and the claim in {part.unit}")
    return part.unit in ("", PERCENT) or all(row["scale"] == "difference" for row in rows)


def _pulls(blocks: Blocks, is_ratio: bool) -> tuple[float, Floats]:
    """The ratio of the totals, and how far each block pulls it or its log."""
    ratio = blocks.top.sum() / blocks.bottom.sum()
    pulls = (blocks.top - ratio * blocks.bottom) / blocks.bottom.mean()
    return ratio, pulls / ratio if is_ratio else pulls


def _change_between(first: Row, second: Row) -> Row:
    """Two points of a run share its noise, so their change is taken block by block."""
    is_ratio, parts = second["scale"] == "ratio", []
    for (_, old), (sign, new) in zip(first["sample"].parts, second["sample"].parts, strict=True):
        if old.hosts != new.hosts:
            raise NotTestableError(f"some blocks of {first['case']} lack one of the two points")
        (before, old_pulls), (after, pulls) = _pulls(old, is_ratio), _pulls(new, is_ratio)
        pulls = pulls - old_pulls
        top = after / before * (1 + pulls) if is_ratio else after - before + pulls
        parts.append((sign, replace(new, top=top, bottom=np.ones(len(new)))))
    return {
        **second,
        "point": f"{first['point']} to {second['point']}",
        "flags": joint_flags([first, second]),
        "sample": Sample(parts, first["sample"].tick + second["sample"].tick),
    }


def _changes(rows: list[Row], first: str, second: str) -> list[Row]:
    before = {row["metric"]: row for row in rows if matching([row["point"]], first)}
    later = (row for row in rows if matching([row["point"]], second) and row["metric"] in before)
    return [_change_between(before[row["metric"]], row) for row in later]


def _with_baseline(tables: Tables, readings: pd.DataFrame, part: Part, case: str) -> pd.DataFrame:
    """The runtime's runs against native's in another case, with the same values of a sweep."""
    own = set(case.split())
    alike = [
        name
        for name in matching(tables.cases, part.baseline)
        if all(word in own for word in name.split() if "=" in word)
    ]
    if len(alike) != 1:
        raise NotTestableError(f"no one case of '{part.baseline}' corresponds to {case}")
    every = tables.measurements
    native = every[(every["case"] == alike[0]) & (every["side"] == "native")]
    native = native.merge(readings[["metric", "point"]].drop_duplicates())
    same = {name: readings[name].iloc[0] for name in ("case", "runtime", "margin")}
    native = native.assign(block=native["runtime"] + " " + native["block"], **same)
    return pd.concat([readings[readings["side"] == "runtime"], native]).assign(paired=False)


def _chosen(rows: list[Row], part: Part, case: str) -> list[Row]:
    metrics = list(dict.fromkeys(row["metric"] for row in rows))
    named = {name for pattern in part.metrics for name in matching(metrics, pattern)}
    rows = [row for row in rows if (row["metric"] in named if part.metrics else row["primary"])]
    if not rows:
        wanted = " or ".join(part.metrics) or "that is primary"
        hint = nearest_choice(wanted, metrics).partition("Valid")[0].strip()
        raise NotTestableError(f"{case} has no metric {wanted}" + (f" ({hint})" if hint else ""))
    points, patterns = [row["point"] for row in rows], part.between_points or part.points
    for pattern in patterns:
        if not matching(points, pattern):
            raise NotTestableError(f"{case} has no point {pattern}")
    if not patterns:
        averaged = {row["metric"] for row in rows if row["point"] == _MEAN}
        return [row for row in rows if row["point"] == _MEAN or row["metric"] not in averaged]
    return [row for row in rows if any(matching([row["point"]], each) for each in patterns)]


def _anew(tables: Tables, part: Part, pair: Pair, rows: list[Row], is_in_unit: bool) -> list[Row]:
    case, runtime = pair
    readings, comparisons = (
        table[(table["case"] == case) & (table["runtime"] == runtime)]
        for table in (tables.measurements, tables.comparisons)
    )
    readings = readings.merge(pd.DataFrame(rows)[["metric", "point"]].drop_duplicates())
    if part.baseline:
        readings = _with_baseline(tables, readings, part, case)
    if not is_in_unit:
        readings = readings.assign(scale="difference", margin=part.margin)
    anew = overhead_rows(readings, comparisons)
    if not all(row["n"] for row in anew):
        raise NotTestableError(f"{case} under {runtime} lacks the runs to compare")
    return list(anew)


def rows_for(tables: Tables, part: Part, pair: Pair) -> list[Row]:
    """One comparison's rows for the part's metrics and points, on the scale of its amounts."""
    rows = _chosen(tables.measured(pair), part, pair[0])
    if not (is_in_unit := _in_unit(rows, part)) or part.baseline:
        rows = _anew(tables, part, pair, rows, is_in_unit)
    return _changes(rows, *part.between_points) if part.between_points else rows
