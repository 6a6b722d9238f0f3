"""The estimate, interval and word for a row, or for a weighted sum of rows of separate blocks."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tare.analysis import intervals
from tare.analysis.allowance import widened
from tare.analysis.blocks import Weighted, on_like_hosts
from tare.analysis.intervals import FIXED_LEVEL, Estimate, Sum
from tare.analysis.needs import further_needs
from tare.analysis.tables import significant
from tare.analysis.verdicts import (
    LIMITS,
    OPEN,
    REASSURING,
    failure_reason,
    flag_reason,
    judge,
    unseen_stalls_pct,
)
from tare.base.looks import MIN_BLOCKS

Row = Mapping[Any, Any]
# Rows with their `sample`, each with its weight. No row may repeat.
Terms = Sequence[tuple[float, Row]]

# Keeps the upper end of a ratio finite.
_LARGEST_LOG = 200.0


def joined(cells: Iterable[str]) -> str:
    """Lists with commas as one such list."""
    return ",".join(sorted({word for cell in cells for word in cell.split(",") if word}))


def joint_flags(rows: Iterable[Row]) -> str:
    return joined(row["flags"] for row in rows)


def _describe(terms: Terms) -> tuple[dict[str, Any], list[Weighted]]:
    """What the sum rests on, and its blocks."""
    rows = [row for _, row in terms]
    parts = [(w * sign, blocks) for w, row in terms for sign, blocks in row["sample"].parts]
    matched = on_like_hosts(parts)
    parts, apart = matched or parts, {"flags": "" if matched else "different-hosts"}
    found = {name: rows[0][name] for name in ("metric", "unit", "scale", "margin")}
    found.update(
        n=min(len(blocks) for _, blocks in parts),
        n_launches=int(min(blocks.launches.sum() for _, blocks in parts)),
        n_hosts=min(len(blocks.by_node) for _, blocks in parts),
        hosts=joined(node for _, blocks in parts for node in blocks.by_node),
        resampled="hosts" if all(blocks.resamples_hosts for _, blocks in parts) else "blocks",
        # A row without an interval has no level.
        level=max(FIXED_LEVEL, *(row["level"] for row in rows)),
        tick=sum(abs(weight) * row["sample"].tick for weight, row in terms),
        flags=joint_flags([*rows, apart]),
        block_seconds=sum(row["block_seconds"] for row in rows),
        n_planned=min(row["n_planned"] for row in rows),
        # Whether a cost above the margin reassures about another runtime.
        is_contrast=any(weight < 0 for weight, _ in terms),
        obstacle=next(filter(None, (flag_reason(r["flags"], r["metric"]) for r in rows)), "")
        or flag_reason(apart["flags"], ""),
        failures=next(filter(None, map(failure_reason, rows)), ""),
    )
    return found, parts


def _stretch(level: float, wider: float, units: int) -> float:
    """The resamples are too few to reach far into the tails, so Student's t leads on."""
    from scipy.special import stdtrit  # seldom needed, and a third of a short job's time

    return float(stdtrit(units - 1, 0.5 + wider / 200) / stdtrit(units - 1, 0.5 + level / 200))


def _add_limits(found: dict[str, Any], estimate: Estimate, terms: Terms) -> None:
    half_width = max(estimate.half_width, found["tick"])
    if found["n"] < MIN_BLOCKS or not math.isfinite(half_width):
        half_width, found["level"], found["resampled"] = math.nan, math.nan, ""
    effect = estimate.effect
    numbers = [effect, effect - half_width, effect + half_width]
    if is_ratio := found["scale"] == "ratio":
        numbers = [100 * math.expm1(min(number, _LARGEST_LOG)) for number in numbers]
    if found["scale"] != "descriptive":
        numbers[1:] = widened(numbers[1], numbers[2], found, terms)
    # Rounded as the table prints them, so that the word follows from what a reader sees.
    found.update(zip(LIMITS[is_ratio], map(significant, numbers), strict=True))
    found.update(dict.fromkeys(LIMITS[not is_ratio], math.nan), effect=effect, se=estimate.se)
    found["margin"] = significant(found["margin"])


def _add_verdict(found: dict[str, Any]) -> None:
    verdict, reason = judge(found)
    found.update(verdict=verdict, reason=reason, more_blocks=0, more_node_hours=math.nan)
    found["no_worse"] = "true" if verdict in REASSURING else "false" if verdict == "slower" else ""
    if verdict in OPEN:
        found.update(further_needs(found))
    if verdict != "descriptive":
        found["ruled_out"] = found[LIMITS[found["scale"] == "ratio"][2]]
        found["stall_bound"] = unseen_stalls_pct(found["n_launches"])


def contrasts(sums: Sequence[Terms], family: int = 1, **settings: Any) -> list[dict[str, Any]]:
    """Each sum in the columns of overhead.tsv. Many at once are much quicker than one by one.

    With a `family` of so many tests, of which any may raise an alarm, the interval is wider.
    `settings` replace what the rows would give, such as the `margin`.
    """
    described = [_describe(terms) for terms in sums]
    measured = [(found, parts) for found, parts in described if found["n"]]
    totals = [
        Sum([blocks.term(w) for w, blocks in parts], found["scale"] == "ratio", found["level"])
        for found, parts in measured
    ]
    estimates = zip(totals, intervals.estimate(totals), strict=True)
    for (found, _), terms in zip(described, sums, strict=True):
        found.update(settings)
        total, estimate = next(estimates) if found["n"] else (None, Estimate(*[math.nan] * 3))
        if total and family > 1:
            found["level"] = 100 - (100 - total.level) / family
            stretch = _stretch(total.level, found["level"], min(len(t.top) for t in total.terms))
            estimate = estimate._replace(half_width=stretch * estimate.half_width)
        _add_limits(found, estimate, terms)
        _add_verdict(found)
    return [found for found, _ in described]


def contrast(terms: Terms, family: int = 1, **settings: Any) -> dict[str, Any]:
    return contrasts([terms], family, **settings)[0]
