"""What becomes of the columns that have no role. None that matters is pooled in silence."""

import shlex
from collections.abc import Collection, Mapping

from tare.base.errors import TareError
from tare.ingest import headings
from tare.ingest.headings import Column
from tare.ingest.parameters import Rows, Spread, parameters_among


def _check_unused(name: str, column: Column, rows: Rows, notes: list[str]) -> None:
    spread = Spread(column, rows)
    if spread.explains_values():
        shown = ", ".join(f"'{text}'" for text in list(dict.fromkeys(column.values()))[:6])
        raise TareError(
            f"the values change with the column '{name}' ({shown}), by up to "
            f"{spread.factor() - 1:.0%}, but the runtimes do not share its labels.",
            f"add --point {shlex.quote(name)} to compare only rows that agree there, or --ignore "
            f"{shlex.quote(name)} to pool them. If it tells variants of a runtime apart, put it "
            "into the runtime's name.",
        )
    if spread.varies() and not spread.varies_within_a_runtime():
        notes.append(
            f"the runtimes also differ in {name}. If that changes the work, it is part of the "
            "overhead."
        )


def columns_kept_apart(
    others: Mapping[str, Column],
    asked: Collection[str],
    defined: Collection[str],
    rows: Rows,
    notes: list[str],
) -> list[str]:
    """`asked` are named by --point, and `defined` are parameters by the file's format."""
    candidates = {
        name: column
        for name, column in others.items()
        if name in asked or not (headings.counts_runs(name) or headings.is_remark(name))
    }
    known = [n for n in candidates if n in asked or n in defined or headings.is_parameter(n)]
    found, rows = parameters_among(candidates, known, rows)
    if unasked := [name for name in found if name not in asked]:
        notes.append(
            f"rows that differ in {' or '.join(unasked)} are kept apart; "
            "--ignore HEADING pools them."
        )
    apart = [name for name in others if name in found or name in asked]
    unused = [n for n, c in others.items() if n not in (*apart, *known) and any(c.values())]
    for name in unused:
        if name in candidates:
            _check_unused(name, others[name], rows, notes)
    if unused:
        notes.append(
            f"columns not used: {', '.join(unused)}. Rows that differ only there count as "
            "repetitions; --point HEADING keeps them apart."
        )
    return apart
