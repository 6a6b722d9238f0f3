"""How much more a row that is `too-few` or `inconclusive` needs, in blocks and node time."""

import math
from collections.abc import Mapping
from typing import Any

from tare.analysis.verdicts import MIN_LAUNCHES, margin_level
from tare.base.looks import LOOKS, MIN_BLOCKS
from tare.units import format_duration

# About the half-width, in standard errors, at a look.
_ERRORS_TO_CLEAR = 2.6
# An estimate that lies nearer to the margin than this share of it may well move away.
_LEAST_DISTANCE = 0.25
_LEAST_GROWTH = 1.5
# Beyond this, a number of blocks is no advice.
_MOST_BLOCKS = 10**6

_Row = Mapping[Any, Any]


def _distance(row: _Row) -> float:
    margin = margin_level(row)
    return max(abs(float(row["effect"]) - margin), _LEAST_DISTANCE * margin)


def _blocks_needed(row: _Row) -> int:
    n = row["n"]
    needed = max(MIN_BLOCKS, MIN_LAUNCHES * n / row["n_launches"] if n else row["n_planned"])
    if row["verdict"] == "inconclusive":
        shrinkage = _ERRORS_TO_CLEAR * row["se"] / _distance(row) if _distance(row) else math.inf
        needed = max(needed, _LEAST_GROWTH * n, n * min(_MOST_BLOCKS, shrinkage) ** 2)
    return math.ceil(min(_MOST_BLOCKS, needed))


def _lack(row: _Row) -> str:
    if row["n"] < MIN_BLOCKS:
        return f"It has {row['n']} of the {MIN_BLOCKS} blocks that an interval needs."
    if row["verdict"] == "too-few":
        return f"It has {row['n_launches']} of the {MIN_LAUNCHES} launches a side that show stalls."
    return "The interval holds the margin."


def _too_coarse(row: _Row) -> str:
    tick = f"{100 * row['tick']:.2g}%" if row["scale"] == "ratio" else f"{row['tick']:.2g}"
    unit = "" if row["scale"] == "ratio" else f" {row['unit']}".rstrip()
    return (
        f"The readings move in steps of {tick}{unit}, too coarse for the margin. More blocks will "
        "not help: use a longer run or a finer timer."
    )


def _size_to_ask_for(row: _Row, needed: int) -> int | None:
    """None if no top-up is judged on so many."""
    if "missing-blocks" in row["flags"] and needed <= row["n_planned"]:
        return int(row["n_planned"])
    needed = max(needed, row["n_planned"] + 1)
    if row["n_planned"] < MIN_BLOCKS:
        # No verdict was seen, so any size is still one that is fixed in advance.
        return needed
    return next((look for look in LOOKS if look >= needed), None)


def further_needs(row: _Row) -> dict[str, Any]:
    """The columns `reason`, `more_blocks` and `more_node_hours`, at the row's present noise."""
    if row["verdict"] == "inconclusive" and row["tick"] >= max(_distance(row), 2 * row["se"]):
        return {"reason": _too_coarse(row)}
    needed, seconds = _blocks_needed(row), row["block_seconds"]
    if needed == _MOST_BLOCKS:
        return {"reason": f"{_lack(row)} It is too noisy for any number of blocks to decide."}
    is_spread = row["resampled"] == "hosts" and row["verdict"] == "inconclusive"
    where = " on further hosts" if is_spread else ""
    # Only the workflow's own rows have a cost, and a plan that can be topped up.
    if not seconds > 0:
        more = needed - row["n"]
        advice = f"It needs about {more} more blocks{where}, or as many more values a side."
        return {"reason": f"{_lack(row)} {advice}", "more_blocks": more}
    size = _size_to_ask_for(row, needed)
    is_whole = "missing-blocks" not in row["flags"]
    more = size - (row["n_planned"] if is_whole else row["n"]) if size else needed
    cost = f"{format_duration(more * seconds)} of node time"
    if size:
        step = "run snakemake again" if size == row["n_planned"] else f"set `blocks` to {size}"
        advice = f"It needs about {more} more blocks{where} ({cost}): {step}."
    else:
        advice = (
            f"It needs about {needed} blocks{where} ({cost}), more than a top-up is judged on: "
            "measure them under a new site label, or widen the margin."
        )
    hours = more * seconds / 3600
    return {"reason": f"{_lack(row)} {advice}", "more_blocks": more, "more_node_hours": hours}
