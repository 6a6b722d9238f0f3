"""The rows that a figure shows, and the words that go with them."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from tare.analysis.pairs import contrast_table
from tare.analysis.results import READING_KEY, Results
from tare.analysis.verdicts import MIN_BLOCKS, MIN_LAUNCHES
from tare.base.errors import TareError, nearest_choice
from tare.base.figure_spec import FigureSpec, matches, rank
from tare.present import phrases, typeset
from tare.present.phrases import Row

PANEL_KEY = ["site", "benchmark", "case", "metric", "point", "unit"]
MOST_PANELS = 24
_MOST_POINTS = 4


class NothingToDrawError(Exception):
    """No mistake of the user's: the records that the figure needs do not exist yet."""


def is_emulated(table: pd.DataFrame) -> "pd.Series[bool]":
    return table["flags"].str.contains("emulated")


def _matching(rows: pd.DataFrame, column: str, patterns: Sequence[str]) -> pd.DataFrame:
    names = list(rows[column].unique())
    return rows[rows[column].isin([name for name in names if matches(name, patterns)])]


def _in_order(table: pd.DataFrame, spec: FigureSpec) -> pd.DataFrame:
    """Cases and runtimes as the spec lists them, and else as they stand."""
    ranks = pd.DataFrame(index=table.index)
    for column in ("benchmark", "case", "runtime"):
        if column == "runtime":
            ranks["own"] = table.groupby(["benchmark", "case"], sort=False).ngroup()
        patterns = getattr(spec, f"{column}s")
        ranks[column] = table[column].map({n: rank(n, patterns) for n in table[column].unique()})
    return table.loc[
        ranks.sort_values(["case", "benchmark", "own", "runtime"], kind="stable").index
    ]


def in_scope(table: pd.DataFrame, spec: FigureSpec) -> pd.DataFrame:
    for column in ("benchmark", "case", "runtime"):
        table = _matching(table, column, getattr(spec, f"{column}s"))
    return _in_order(table, spec) if spec.benchmarks or spec.cases or spec.runtimes else table


def chosen_rows(
    results: Results, spec: FigureSpec, usual: Sequence[str] = (), strict: bool = True
) -> pd.DataFrame:
    """Rows of the overhead table: of the figure's metrics, else the `usual`, else the primary.

    An emulator's timings say nothing about a runtime, so no figure holds them.
    """
    rows = in_scope(results.overhead, spec)
    rows = rows[~is_emulated(rows)]
    measured = rows[rows["metric"] != ""]
    is_complete = strict and len(measured) == len(rows) > 0
    for column, patterns in (("metric", spec.metrics), ("point", spec.points)):
        names = set(measured[column]) - {""}
        for pattern in patterns if is_complete else ():
            if not any(matches(name, [pattern]) for name in names):
                cause = f"the figure's cases have no {column} '{pattern}'."
                raise TareError(cause, nearest_choice(pattern, names))
    metrics = spec.metrics or usual
    kept = _matching(measured, "metric", metrics) if metrics else measured[measured["primary"]]
    kept = _matching(kept, "point", spec.points)
    return rows[rows.index.isin(kept.index) | (rows["metric"] == "")]


def pairs(results: Results, spec: FigureSpec) -> pd.DataFrame:
    """The chosen rows of runtime against runtime."""
    # A misspelt metric is named even if there is no pair to draw.
    chosen_rows(results, spec)
    table = contrast_table(in_scope(results.overhead, spec), results.measurements)
    return chosen_rows(replace(results, overhead=table), spec, strict=False)


def with_values(rows: pd.DataFrame) -> pd.DataFrame:
    return some(rows[rows["value"].notna()])


def judged(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["scale"] != "descriptive"]


def some(rows: pd.DataFrame, reason: str = "no records hold what it shows") -> pd.DataFrame:
    if rows.empty:
        raise NothingToDrawError(reason)
    return rows


def sweep_ends(rows: pd.DataFrame, spec: FigureSpec) -> pd.DataFrame:
    """Of a long sweep, the first and the last point, unless the figure names its points."""
    points = rows.groupby(["site", "benchmark", "case", "metric"], sort=False)["point"]
    is_end = rows["point"].eq(points.transform("first")) | rows["point"].eq(
        points.transform("last")
    )
    return rows[is_end | (points.transform("nunique") <= _MOST_POINTS) | bool(spec.points)]


def readings_of(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    """The measurements behind the rows, in their order."""
    return with_series(rows[READING_KEY].drop_duplicates().merge(results.measurements))


def with_series(table: pd.DataFrame) -> pd.DataFrame:
    """`series` is the runtime, or native for its side."""
    return table.assign(series=table["runtime"].where(table["side"] == "runtime", "native"))


def series_in(names: Iterable[str], spec: FigureSpec) -> list[str]:
    """In the order of the figure's `runtimes`. Else native and the control come first."""
    order = spec.runtimes if "native" in spec.runtimes else ["native", *spec.runtimes, "control"]
    return sorted(dict.fromkeys(names), key=lambda name: rank(name, order))


def has_one_native(rows: pd.DataFrame) -> bool:
    """Each runtime's blocks have native runs of their own. Imported logs may share theirs."""
    return bool(rows.groupby(PANEL_KEY, dropna=False)["native"].nunique().max() <= 1)


def split(rows: pd.DataFrame, columns: Sequence[str]) -> list[pd.DataFrame]:
    return [part for _, part in rows.groupby(list(columns), sort=False, dropna=False)]


def first_panels(
    parts: list[pd.DataFrame], most: int = MOST_PANELS
) -> tuple[list[pd.DataFrame], str]:
    """As many as stay legible, and a sentence if that is not all."""
    cut = f"The first {most} of {len(parts)} panels; filter by `cases` for the others."
    return parts[:most], cut if len(parts) > most else ""


def first(rows: pd.DataFrame) -> Row:
    return rows.iloc[0].to_dict()


def coordinates(row: Row) -> dict[str, Any]:
    """The case's parameters, and the parts of a point such as `kB=64,reclen=4`."""
    found: dict[str, Any] = json.loads(row["parameters"] or "{}")
    if "nodes" in found and "ranks_per_node" in found:
        found.setdefault("ranks", found["nodes"] * found["ranks_per_node"])
    for part in filter(None, row["point"].split(",")):
        key, is_named, value = part.partition("=")
        found[key if is_named else ""] = int(value) if value.isdecimal() else value or key
    return {key: str(v) if isinstance(v, list | dict | None) else v for key, v in found.items()}


def coordinate_text(key: str, value: Any) -> str:
    if key == "threads" and value == 0:
        return "all"
    factor = 1024 if key in ("kB", "reclen") else int(key.endswith("size"))
    if not factor or isinstance(value, str):
        return f"{value:g}" if isinstance(value, float) else str(value)
    size, units = value * factor, ["B", "KiB", "MiB", "GiB", "TiB"]
    while size >= 1024 and len(units) > 1:
        size, units = size / 1024, units[1:]
    return f"{size:.4g} {units[0]}"


def point_text(point: str, spec: FigureSpec | None = None) -> str:
    sizes = r"\b(size|kB|reclen)=(\d+)"
    shown = re.sub(sizes, lambda found: coordinate_text(found[1], int(found[2])), point)
    return (spec and spec.labels.get(point)) or shown.replace(",", ", ")


def telling_points(rows: Sequence[Row], spec: FigureSpec | None = None) -> list[str]:
    """For the rows of one metric. Its only point, such as `mean`, tells none of them apart."""
    is_sweep = len({row["point"] for row in rows} - {""}) > 1
    return [point_text(r["point"], spec) if is_sweep or "=" in r["point"] else "" for r in rows]


def case_title(row: Row, spec: FigureSpec) -> str:
    label = spec.case(row["case"])
    return label if label != row["case"] else phrases.case_title(row, with_site=False)


def panel_title(row: Row, spec: FigureSpec) -> str:
    point = row.get("point", "")
    shown = "" if point == "mean" else point_text(point, spec)
    return ", ".join(filter(None, [case_title(row, spec), shown]))


def value_label(row: Row, spec: FigureSpec) -> str:
    unit = f" ({typeset.unit(row['unit'])})" if row["unit"] else ""
    direction = "" if row["scale"] == "descriptive" else f", {row['better']} is better"
    return f"{spec.metric(row['metric'])}{unit}{direction}"


def overhead_label(row: Row) -> str:
    return (
        "Overhead (%)" if row["scale"] == "ratio" else f"Added cost ({typeset.unit(row['unit'])})"
    )


def margins(rows: pd.DataFrame) -> str:
    distinct = rows.loc[rows["margin"].notna(), ["margin", "scale", "unit"]].drop_duplicates()
    return phrases.listed(map(phrases.margin, distinct.to_dict("records")), "or")


def levels(rows: pd.DataFrame) -> str:
    return phrases.levels(rows[["level"]].drop_duplicates().to_dict("records"))


def count_note(rows: pd.DataFrame) -> str:
    counts = rows.loc[rows["n"] > 0, "n"]
    if counts.empty:
        return "No runtime could be compared with native."
    low, high = counts.min(), counts.max()
    what = "unpaired job" if rows["flags"].str.contains("unpaired").any() else "paired block"
    span = f"{low}" if low == high else f"{low} to {high}"
    return f"n = {span} {what}{'s' if high > 1 else ''} per runtime."


def interval_note(rows: pd.DataFrame, marks: str) -> str:
    if not (level := levels(rows)):
        return "Too few for intervals."
    which = " (the higher level where n was not fixed in advance)" * (rows["level"].nunique() > 1)
    return f"{marks}: {level} intervals{which}."


def verdict_note(rows: pd.DataFrame) -> str:
    """What a reader needs, besides an interval, to arrive at its word."""
    rows = rows[rows["n"] > 0]
    meanings = {
        "too-few": f"Too-few: a verdict needs {MIN_BLOCKS} blocks, and a reassuring one "
        f"{MIN_LAUNCHES} launches a side.",
        "withheld": "Withheld: the sides cannot be compared, or too many runs failed.",
    }
    used = (text for word, text in meanings.items() if (rows["verdict"] == word).any())
    return " ".join([*(f"Margin: {text}." for text in filter(None, [margins(rows)])), *used])


def doubts(row: Row) -> set[str]:
    """The row's flags, except that it is unpaired, which `count_note` tells."""
    return set(row["flags"].split(",")) - {"", "unpaired"}


def flag_note(rows: pd.DataFrame) -> str:
    flags = doubts({"flags": ",".join(rows["flags"].unique())})
    return f"Flags: {', '.join(sorted(flags))}." if flags else ""
