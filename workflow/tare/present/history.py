"""The table of analysis/rows/history.py in words, for the terminal and the report."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import pandas as pd

from tare.analysis.changes import DRIFT, FINE, REGRESSION
from tare.analysis.verdicts import REASSURING
from tare.base.figure_spec import FigureSpec
from tare.present import phrases, selection
from tare.present.phrases import Row, grouped

_PLAIN = FigureSpec("history")


def history_for(table: pd.DataFrame, spec: FigureSpec) -> pd.DataFrame:
    """tables/history.tsv holds one history for each choice of `sites`."""
    return table[table["sites"] == " ".join(spec.sites)]


@dataclass(frozen=True)
class Trend:
    """One case under one runtime, or its native runs. Of a sweep, the point that tells the most."""

    overheads: list[Row]
    changes: list[Row]

    @property
    def row(self) -> Row:
        return (self.overheads or self.changes)[-1]

    def marked(self, mark: str) -> Row | None:
        return next((row for row in reversed(self.changes) if row["mark"] == mark), None)

    @property
    def is_fine(self) -> bool:
        return bool(self.changes) and self.changes[-1]["verdict"] in (*FINE, *REASSURING)

    def status(self, last: str, spec: FigureSpec) -> str:
        if since := self.marked("since"):
            return f"slower since {spec.label(since['site'])}"
        if self.row["site"] != last:
            return f"not measured at {spec.label(last)}"
        if not self.changes:
            return "nothing earlier to compare with"
        now = "not slower" if self.is_fine else "not shown either way"
        if (start := self.marked("from")) and (end := self.marked("until")):
            first, second = (spec.label(row["site"]) for row in (start, end))
            return f"{now}; was slower at {first}, but no longer at {second}"
        return now


def _urgency(trend: Trend) -> tuple[bool, str, bool, bool]:
    since = trend.marked("since")
    return not since, since["date"] if since else "", trend.is_fine, not trend.marked("from")


def trends(rows: list[Row]) -> list[list[Trend]]:
    """By case."""
    found = []
    for case in grouped(rows, "benchmark", "case"):
        runtimes = sorted(grouped(case, "runtime"), key=lambda own: own[0]["runtime"] == "native")
        points = (
            [
                Trend(
                    [row for row in point if row["of"] == "overhead"],
                    [row for row in point if row["of"] != "overhead"],
                )
                for point in grouped(own, "metric", "point")
            ]
            for own in runtimes
        )
        found.append([min(each, key=_urgency) for each in points])
    return found


def _last(rows: list[Row]) -> str:
    return str(max(rows, key=lambda row: row["date"])["site"])


def _point(row: Row) -> str:
    return f" at {selection.point_text(row['point'])}" if "=" in row["point"] else ""


def _result(row: Row) -> str:
    return f"{phrases.overhead_with_interval(row)} {row['verdict']}"


def _cause(row: Row, spec: FigureSpec) -> str:
    where = spec.label(row["site"])
    return f"What changed at {where}: {row['changed'] or 'nothing that the records show'}."


def _label_rows(trend: Trend) -> Iterator[list[str]]:
    own = {row["site"]: row for row in trend.overheads}
    changes = {row["site"]: row for row in trend.changes}
    if not own:
        start = trend.changes[0]
        yield [start["against"], "", f"{phrases.amount(start['native'])} {start['unit']}", ""]
    for label, row in (own or changes).items():
        value = _result(row) if own else f"{phrases.amount(row['value'])} {row['unit']}"
        change = changes.get(label)
        against = f"{_result(change)}, against {change['against']}" if change else ""
        yield [label, row["date"][:10], value, against]


def terminal_lines(rows: list[Row]) -> Iterator[str]:
    last = _last(rows)
    yield "At each label: the overhead against native, then its change. Positive is worse."
    if levels := phrases.levels(row for row in rows if row["verdict"] not in (REGRESSION, DRIFT)):
        yield f"Intervals: {levels}, and wider for a regression, to allow for the number of rows."
    for case in trends(rows):
        row = case[0].row
        title = phrases.case_title(row, with_site=False)
        yield f"\n{title}: {row['metric']} (margin {phrases.margin(row)})"
        tables = [list(_label_rows(trend)) for trend in case]
        widths = [max(map(len, column)) for column in zip(*chain(*tables), strict=True)]
        for trend, table in zip(case, tables, strict=True):
            yield f"  {trend.row['runtime']}{_point(trend.row)}: {trend.status(last, _PLAIN)}"
            for cells in table:
                yield "    " + "  ".join(map(str.ljust, cells, widths)).rstrip()
            if start := trend.marked("since") or trend.marked("from"):
                yield f"    {_cause(start, _PLAIN)}"
            elif trend.changes and trend.changes[-1]["reason"]:
                yield f"    {trend.changes[-1]['reason']}"
    yield f"\n{_totals(rows, _PLAIN)}"


def _totals(rows: list[Row], spec: FigureSpec) -> str:
    last, every = _last(rows), [trend for case in trends(rows) for trend in case]
    slower = sum(bool(trend.marked("since")) for trend in every)
    fine = sum(trend.is_fine and trend.row["site"] == last for trend in every)
    return (
        f"At {spec.label(last)}, counting each case's runtimes and native: {slower} slower than "
        f"before, {fine} not slower, {len(every) - slower - fine} not shown either way."
    )


def trend_lines(rows: list[Row], spec: FigureSpec) -> list[str]:
    """The totals, and a sentence for each slowdown that lasts."""
    lines = [_totals(rows, spec)]
    for trend in (trend for case in trends(rows) for trend in case):
        if since := trend.marked("since"):
            what = f"{selection.case_title(since, spec)}{_point(since)}"
            lines.append(
                f"{what}, {spec.label(since['runtime'])}: {trend.status('', spec)}, by "
                f"{phrases.overhead_with_interval(since)} against {spec.label(since['against'])}. "
                + _cause(since, spec)
            )
    return lines
