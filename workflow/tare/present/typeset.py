"""Numbers as a paper prints them: true minus signs, and one precision for estimate and limits."""

import math

from tare.present import phrases
from tare.present.phrases import Row

# For where a word has no room, or colour must not be all that tells it.
SIGNS = {
    "slower": "▲",
    "faster": "▼",
    "equivalent": "≈",
    "no-worse": "≤",
    "inconclusive": "?",
    "too-few": "…",
    "withheld": "⊘",
}


def _decimals(size: float) -> int:
    """For three significant digits."""
    return max(0, 2 - math.floor(math.log10(size))) if 0 < size < math.inf else 0


def _with_minus(text: str) -> str:
    return text.replace("-", "\N{MINUS SIGN}")


def unit(name: str) -> str:
    return {"us": "\N{MICRO SIGN}s"}.get(name, name)


def amount(value: float) -> str:
    return "" if math.isnan(value) else _with_minus(f"{value:,.{_decimals(abs(value))}f}")


def signed(row: Row, value: float) -> str:
    estimate = abs(phrases.estimate_and_limits(row)[0])
    if row["scale"] == "ratio":
        decimals = int(estimate < 100)
    else:
        decimals = _decimals(max(estimate, row["margin"]))
    return _with_minus(phrases.signed(row, value, decimals))


def overhead(row: Row, value: float) -> str:
    return signed(row, value) + (
        "%" if row["scale"] == "ratio" else f" {unit(row['unit'])}".rstrip()
    )


def estimate_and_interval(row: Row) -> tuple[str, str]:
    """A descriptive row has neither."""
    estimate, low, high = phrases.estimate_and_limits(row)
    if row["scale"] == "descriptive":
        return "", ""
    if math.isnan(estimate):
        return "no result", ""
    interval = "" if math.isnan(low) else f"[{signed(row, low)}, {signed(row, high)}]"
    return overhead(row, estimate), interval


def result(row: Row) -> str:
    return " ".join(estimate_and_interval(row)).strip()
