"""Rows of overhead.tsv in words, the same in figures and in the terminal."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# Cells are text when the csv module read them, and numbers when pandas did.
Row = Mapping[Any, Any]

UNDECIDED = ("inconclusive", "too-few")
NO_WORSE = "no worse"


def verdict(row: Row) -> str:
    """The table's, except where only the one-sided question has an answer."""
    is_no_worse = row["verdict"] == "inconclusive" and row.get("no_worse") == "true"
    return NO_WORSE if is_no_worse else str(row["verdict"])


def is_undecided(row: Row) -> bool:
    return verdict(row) in UNDECIDED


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


def signed(value: float, decimals: int) -> str:
    """With more decimals where it would round to zero, so that a limit keeps its sign."""
    while value and not round(value, decimals) and decimals < 4:
        decimals += 1
    return f"{value:+z,.{decimals}f}"


def _signed(row: Row, value: float) -> str:
    return signed(value, 1) if row["scale"] == "ratio" and abs(value) < 100 else amount(value, "+")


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
    verdicts = [verdict(row) for row in rows]
    order = ("slower", "faster", "equivalent", NO_WORSE, *UNDECIDED)
    return ", ".join(f"{verdicts.count(name)} {name}" for name in order if name in verdicts)


def listed(names: Iterable[object], last: str = "and") -> str:
    *others, final = [str(name) for name in dict.fromkeys(names) if name != ""] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def one_host_note(rows: Sequence[Row]) -> list[str]:
    """A sentence, if any of these rows was measured on a single host."""
    measured = {
        (row["case"], row["runtime"]): int(row.get("n_hosts", 0)) for row in rows if int(row["n"])
    }
    if not (single := list(measured.values()).count(1)):
        return []
    which = "Each result" if single == len(measured) else f"Of {len(measured)} results, {single}"
    verb = "rests" if single in (1, len(measured)) else "rest"
    return [f"{which} {verb} on one host; on other hosts the overhead may differ."]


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
