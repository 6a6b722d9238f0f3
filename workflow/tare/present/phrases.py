"""Rows of overhead.tsv in words, the same in figures and in the terminal."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tare.units import unit_scale

# Cells are text when the csv module read them, and numbers when pandas did.
Row = Mapping[Any, Any]

UNDECIDED = ("inconclusive", "too-few", "withheld")
# From the worst news to the best.
WORDS = ("slower", *UNDECIDED, "no-worse", "equivalent", "faster")


def is_undecided(row: Row) -> bool:
    return row["verdict"] in UNDECIDED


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


def _side(value: float, mark: float) -> int:
    return (value > mark) - (value < mark)


def _reads_true(text: str, value: float, row: Row) -> bool:
    """Whether it is printed on its own side of the margin, and an interval's end of zero too."""
    printed, margin = float(text.replace(",", "")), float(row.get("margin") or math.nan)
    marks = [margin, -margin, *([0] if value != estimate_and_limits(row)[0] else [])]
    return all(_side(printed, mark) == _side(value, mark) for mark in marks)


def signed(row: Row, value: float, decimals: int) -> str:
    """With more decimals where fewer would contradict the verdict."""
    texts = (f"{value:+z,.{count}f}" for count in range(decimals, decimals + 12))
    return next((text for text in texts if _reads_true(text, float(value), row)), f"{value:+}")


def _signed(row: Row, value: float) -> str:
    if row["scale"] == "ratio" or abs(value) >= 100:
        return signed(row, value, int(abs(value) < 100))
    text = amount(value, "+")
    return text if _reads_true(text, float(value), row) else signed(row, value, 1)


def overhead(row: Row, value: float) -> str:
    unit = "%" if row["scale"] == "ratio" else f" {row['unit']}".rstrip()
    return _signed(row, value) + unit


def overhead_with_interval(row: Row) -> str:
    estimate, low, high = estimate_and_limits(row)
    if math.isnan(estimate):
        return "no result"
    interval = "" if math.isnan(low) else f" [{_signed(row, low)}, {_signed(row, high)}]"
    return overhead(row, estimate) + interval


def margin(row: Row) -> str:
    return f"{number(row, 'margin'):.12g}" + ("%" if row["scale"] == "ratio" else f" {row['unit']}")


def step_length_note(rows: Sequence[Row]) -> str:
    """A sentence, if these rows of one comparison are a pipeline's and bound the cost of a step."""
    found = {row["metric"]: row for row in rows if row["benchmark"] == "pipeline"}
    # The step's own margin is a time. The case's, in percent, is that of the total.
    step, total = found.get("step"), found.get("total")
    if not (step and total) or step["verdict"] in ("too-few", "withheld"):
        return ""
    most = estimate_and_limits(step)[2]
    if not math.isfinite(most) or step["runtime"] == "control":
        return ""
    start = f"A step costs {overhead_with_interval(step)}, which is under {margin(total)}"
    if most <= 0:
        return f"{start} of a step of any length."
    seconds = most * unit_scale(step["unit"])[1] / (number(total, "margin") / 100)
    # Rounded up, so that it stays true.
    last_place = 10.0 ** (math.floor(math.log10(seconds)) - 1)
    return f"{start} of a step longer than {math.ceil(seconds / last_place) * last_place:g} s."


def levels(rows: Iterable[Row]) -> str:
    """Of the rows' intervals; empty if they have none."""
    found = {level for row in rows if not math.isnan(level := number(row, "level"))}
    return listed((f"{level:g}%" for level in sorted(found)), "or")


def blocks(row: Row) -> str:
    is_short = "missing-blocks" in row["flags"] and int(row["n"]) < int(row["n_planned"])
    return f"n={row['n']} of {row['n_planned']}" if is_short else f"n={row['n']}"


def verdict_counts(rows: list[Row]) -> str:
    verdicts = [row["verdict"] for row in rows]
    order = ("slower", "faster", "equivalent", "no-worse", *UNDECIDED)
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
    # A study's case has a name of its own. One from a user's table, which has no parameters, may
    # need its benchmark's.
    is_partial = row.get("parameters") == "" and benchmark.lower() not in case.lower()
    name = f"{benchmark} {case}".strip() if is_partial else case
    return f"{row['site']}: {name}" if with_site else str(name)
