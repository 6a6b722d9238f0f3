"""The answer: for each case and runtime, the one row that speaks for it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from tare.base.figure_spec import FigureSpec
from tare.present import phrases, selection, typeset
from tare.present.phrases import Row, grouped
from tare.present.workloads import is_known, with_work

# With more cases, the picture has a line for each kind of work.
_MOST_LINES = 10


@dataclass(frozen=True)
class Cell:
    """The worst of some primary rows, so that it reassures only if all of them do."""

    row: Row
    count: int
    # Findings in metrics other than the primary one, which the verdict does not cover.
    others: Sequence[Row]

    @property
    def numbers(self) -> tuple[str, str]:
        return typeset.estimate_and_interval(self.row)

    @property
    def word(self) -> str:
        return str(self.row["verdict"])


@dataclass(frozen=True)
class Line:
    name: str
    work: str
    margins: str
    # By runtime.
    cells: dict[str, Cell]


def _severity(row: Row) -> tuple[int, float]:
    estimate = phrases.estimate_and_limits(row)[0]
    size = 0 if math.isnan(estimate) else estimate / (row["margin"] or 1)
    return -phrases.WORDS.index(row["verdict"]), size


def worst(rows: Sequence[Row]) -> Cell:
    primary = [row for row in rows if row["primary"]]
    found = [row for row in rows if not row["primary"] and row["verdict"] in ("slower", "faster")]
    others = [max(points, key=_severity) for points in grouped(found, "metric", "verdict")]
    return Cell(max(primary or rows, key=_severity), len(primary or rows), others * bool(primary))


def _with_note(rows: Sequence[Row]) -> Cell:
    cell = worst(rows)
    reason = f"{cell.row['reason']} {phrases.step_length_note(rows)}".strip()
    return replace(cell, row={**cell.row, "reason": reason})


def choices(overhead: pd.DataFrame, arms: Collection[tuple[str, str]]) -> pd.DataFrame:
    """The judged rows of the runtimes that a user can choose between, with their kind of work."""
    rows = selection.judged(overhead[~selection.is_emulated(overhead)])
    is_arm = rows.set_index(["case", "runtime"]).index.isin(list(arms))
    return with_work(rows[~rows["runtime"].isin(["control", "native"]) & ~is_arm])


def work_title(row: Row, spec: FigureSpec) -> str:
    return str(row["work"]) if is_known(row["work"]) else selection.case_title(row, spec)


def _line(name: str, rows: list[Row], spec: FigureSpec) -> Line:
    cells = {own[0]["runtime"]: _with_note(own) for own in grouped(rows, "runtime")}
    margins = phrases.listed((phrases.margin(c.row) for c in cells.values() if c.row["n"]), "or")
    return Line(name, work_title(rows[0], spec), margins, cells)


def by_case(chosen: pd.DataFrame, spec: FigureSpec) -> list[Line]:
    kinds = grouped(list(chosen.to_dict("records")), "work")
    cases = (case for kind in kinds for case in grouped(kind, "benchmark", "case"))
    return [_line(selection.case_title(case[0], spec), case, spec) for case in cases]


def picture(chosen: pd.DataFrame, spec: FigureSpec) -> list[Line]:
    if len(lines := by_case(chosen, spec)) <= _MOST_LINES:
        return lines
    kinds = grouped(list(chosen.to_dict("records")), "work")
    return [_line(work_title(kind[0], spec), kind, spec) for kind in kinds]
