"""A cause in sentences, and a fall back to TCP: the same for a try, a study and its report."""

import math
from collections.abc import Iterator, Sequence

from tare.base.columns import FALLS_BACK
from tare.present import phrases
from tare.present.phrases import Row, number

_BAR_WIDTH = 24


def _left(row: Row) -> str:
    """The arm's own overhead."""
    limits = (row[name] for name in ("left", "left_low", "left_high"))
    is_ratio = row["scale"] == "ratio"
    names = ("overhead_pct", "ci_low", "ci_high") if is_ratio else ("diff", "diff_low", "diff_high")
    return phrases.overhead_with_interval({**row, **dict(zip(names, limits, strict=True))})


def with_change(row: Row) -> str:
    """Empty for a part of an explanation that is no arm of the runtime."""
    return "" if math.isnan(number(row, "left")) else f"With {row['change']}: {_left(row)}."


def cause_lines(parts: Sequence[Row]) -> Iterator[str]:
    """The parts of one explained metric, its total first. Each arm keeps the changes before it."""
    causes = [row for row in parts if row["cure"]]
    for row in causes:
        size = f"it accounts for {phrases.overhead_with_interval(row)}."
        yield f"{row['factor']}: {row['finding'] or size}"
        sentence = with_change(row).replace(":", " too:", row is not causes[0])
        yield f"{sentence} To keep that: {row['cure']}."
    for row in parts:
        if row["part"] == "suspect":
            yield f"Suspect, not shown by an arm. {row['factor']}: {row['finding']} {row['note']}"
        elif row["part"] == "removed" and not row["cure"]:
            why = with_change(row) or row["note"] or row["evidence"]
            what = "measured" if row["verdict"] == "not-measured" else "shown to be a cause"
            yield f"Not {what}: {row['factor']}. {why[:1].upper()}{why[1:]}"
    rest = phrases.overhead_with_interval(parts[-1])
    yield f"Left unexplained: {rest}." if causes else "No cause was found."


def command_in(parts: Sequence[Row]) -> str:
    """That of the last cause, which makes the earlier ones' changes too."""
    return next((row["command"] for row in reversed(parts) if row["command"]), "")


def fall_back_lines(differences: Sequence[Row]) -> Iterator[str]:
    for row in differences:
        if row["note"].startswith(FALLS_BACK):
            used = f"natively {row['native']}; under {row['runtime']}, {row['value']}"
            yield f"{row['case']}: {row['note']} ({used})."


def time_lines(rows: Sequence[Row]) -> Iterator[str]:
    """Of one comparison, as bars side by side."""
    longest = max(number(row, side) for row in rows for side in ("native", "value"))
    width = max(len(row["where"]) for row in rows)

    def bar(seconds: float) -> str:
        return f"{seconds:6.2f} s {'#' * round(_BAR_WIDTH * seconds / longest):{_BAR_WIDTH}}"

    yield f"{'':{width}} {'native':>8} {'':{_BAR_WIDTH}} {rows[0]['runtime']:>8}"
    for row in rows:
        bars = " ".join(bar(number(row, side)) for side in ("native", "value"))
        yield f"{row['where']:{width}} {bars}".rstrip()
    if note := rows[0]["note"]:
        yield f"The time is not split by library: {note}."
