"""Rows of overhead.tsv in words, the same in figures and in the terminal."""

import math
from collections.abc import Mapping
from typing import Any

# Cells are text when the csv module read them, and numbers when pandas did.
Row = Mapping[Any, Any]

UNDECIDED = ("inconclusive", "too-few")


def number(row: Row, column: str) -> float:
    return math.nan if row[column] == "" else float(row[column])


def estimate_and_limits(row: Row) -> tuple[float, float, float]:
    """In percent for a ratio, else in the metric's unit."""
    if row["scale"] == "ratio":
        return number(row, "overhead_pct"), number(row, "ci_low"), number(row, "ci_high")
    return number(row, "diff"), number(row, "diff_low"), number(row, "diff_high")


def amount(value: float, sign: str = "") -> str:
    """Three significant digits, but no exponent for large numbers."""
    return f"{value:{sign},.0f}" if abs(value) >= 100 else f"{value:{sign}.3g}"


def _signed(row: Row, value: float) -> str:
    return f"{value:+.1f}" if row["scale"] == "ratio" and abs(value) < 100 else amount(value, "+")


def overhead(row: Row, value: float) -> str:
    unit = "%" if row["scale"] == "ratio" else f" {row['unit']}".rstrip()
    return _signed(row, value) + unit


def overhead_with_interval(row: Row) -> str:
    estimate, low, high = estimate_and_limits(row)
    if math.isnan(estimate):
        return "no result"
    interval = "" if math.isnan(low) else f" [{_signed(row, low)}, {_signed(row, high)}]"
    return overhead(row, estimate) + interval


def blocks(row: Row) -> str:
    n, planned = int(row["n"]), int(row["n_planned"])
    return f"n={n} of {planned}" if n < planned else f"n={n}"


def verdict_counts(rows: list[Row]) -> str:
    verdicts = [row["verdict"] for row in rows]
    order = ("slower", "faster", "equivalent", *UNDECIDED)
    return ", ".join(f"{verdicts.count(name)} {name}" for name in order if name in verdicts)


def shortened(text: str, width: int) -> str:
    """On one line. Names tend to differ at their ends, so it is the middle that goes."""
    text = " ".join(text.split())
    keep = (width - 3) // 2
    return text if len(text) <= width else f"{text[:keep]}...{text[-keep:]}"


def grouped(rows: list[Row], *columns: str) -> list[list[Row]]:
    """In the order first seen."""
    groups: dict[tuple[object, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[name] for name in columns), []).append(row)
    return list(groups.values())


def case_title(row: Row, with_site: bool) -> str:
    case, benchmark = row["case"], row["benchmark"]
    name = case if case.startswith(benchmark) else f"{benchmark} {case}".strip()
    return f"{row['site']}: {name}" if with_site else str(name)
