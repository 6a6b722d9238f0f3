"""The tables of results: overheads, contrasts, and each runtime's mean by kind of work."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pandas as pd

from tare.analysis.results import Results
from tare.base.figure_spec import TableSpec
from tare.base.files import replace_text
from tare.present import phrases, selection
from tare.present.paper.markup import Table, TableRow, latex
from tare.present.phrases import Row
from tare.present.typeset import amount, estimate_and_interval, unit
from tare.present.workloads import is_known, means_by_work

_CSV_COLUMNS = [
    *("site", "benchmark", "case", "metric", "point", "unit", "better", "runtime", "against"),
    *("n", "n_planned", "native", "value", "overhead_pct", "ci_low", "ci_high"),
    *("diff", "diff_low", "diff_high", "level", "margin", "verdict", "flags", "records"),
    *("no_worse", "n_hosts", "stall_bound", "reason"),
]
_WIDE = ("native", "value", "overhead", "interval", "n", "verdict")
_NARROW = ("overhead", "interval", "verdict")
_WIDE_FROM_INCHES = 5
# In a table that is too wide, these go under the cell to their left.
_UNDER = {"interval": "overhead", "value": "native", "verdict": "n"}


def verdict_of(row: Row) -> str:
    return "emulated" if "emulated" in row["flags"] else str(row["verdict"])


def _cells(row: Row) -> dict[str, str]:
    estimate, interval = estimate_and_interval(row)
    return {
        **{side: amount(row[side]) for side in ("native", "value")},
        "overhead": estimate,
        "interval": interval,
        "n": phrases.blocks(row).removeprefix("n="),
        "verdict": verdict_of(row) + (" †" if selection.doubts(row) else ""),
    }


def _heading(row: Row, spec: TableSpec, columns: Sequence[str]) -> str:
    what = spec.metric(row["metric"]) or "not measured"
    direction = f"{row['better']} is better" if row["scale"] != "descriptive" else ""
    if row["metric"] and {"native", "value"} & set(columns):
        what += f" ({', '.join(filter(None, [unit(row['unit']), direction]))})".replace(" ()", "")
    return f"{selection.case_title(row, spec)}: {what}"


def _result_rows(
    shown: pd.DataFrame, spec: TableSpec, columns: Sequence[str]
) -> Iterator[TableRow]:
    for part in selection.split(shown, ["benchmark", "case", "metric", "unit"]):
        members = part.to_dict("records")
        yield TableRow([_heading(members[0], spec, columns)])
        for row, point in zip(members, selection.telling_points(members, spec), strict=True):
            sides = " vs ".join(map(spec.label, filter(None, [row["runtime"], row.get("against")])))
            cells = _cells(row)
            name = f"{sides} {point}".strip()
            yield TableRow([name, *(cells[each] for each in columns)], row["records"])


def _table(
    spec: TableSpec,
    columns: Sequence[str],
    rows: list[TableRow],
    notes: list[str],
    data: pd.DataFrame,
) -> Table:
    level = selection.levels(data)
    titles = {
        "native": "Other" if spec.kind == "contrasts" else spec.labels.get("native", "Native"),
        "interval": f"{level} interval" if data["level"].nunique() == 1 else "Interval",
        "n": "n",
    }
    header = ["Runtime", *(titles.get(name, name.capitalize()) for name in columns)]
    alignment = ["l", *("l" if name == "verdict" else "r" for name in columns)]
    neighbours = enumerate(pairwise(columns), 2)
    places = {name: at for at, (left, name) in neighbours if _UNDER.get(name) == left}
    foldable = [places[name] for name in _UNDER if name in places]
    return Table(header, alignment, rows, " ".join(filter(None, notes)), data, spec.width, foldable)


def _results_table(results: Results, spec: TableSpec) -> Table:
    is_contrast = spec.kind == "contrasts"
    shown = (selection.pairs if is_contrast else selection.chosen_rows)(results, spec)
    columns = spec.shown or (_WIDE if spec.width >= _WIDE_FROM_INCHES else _NARROW)
    flags, has_verdict = selection.flag_note(shown), "verdict" in columns
    is_left_out = selection.is_emulated(selection.in_scope(results.overhead, spec)).any()
    notes = [
        "Positive: the first runtime costs more." if is_contrast else "Positive overhead is worse.",
        selection.count_note(shown),
        selection.interval_note(shown, "Brackets") if "interval" in columns else "",
        selection.verdict_note(shown) if has_verdict else "",
        flags and "† " * has_verdict + flags,
        "Emulated runs are left out." if is_left_out else "",
    ]
    data = shown[[name for name in _CSV_COLUMNS if name in shown]]
    return _table(spec, columns, list(_result_rows(shown, spec, columns)), notes, data)


def _means_table(results: Results, spec: TableSpec) -> Table:
    """Runtimes are grouped by their cases, since only those of one group can be compared."""
    chosen = selection.chosen_rows(results, spec)
    means, columns, rows = means_by_work(results, chosen), spec.shown or _WIDE[2:5], []
    for part in selection.split(means, ["work", "cases"]):
        work, joined = (selection.first(part)[name] for name in ("work", "cases"))
        cases = [
            spec.case(name) for name in chosen["case"].unique() if f",{name}," in f",{joined},"
        ]
        named = phrases.listed(cases) if len(cases) <= 4 else f"{len(cases)} cases"
        rows.append(TableRow([f"{work}: {named}" if is_known(work) else named]))
        for row in part.to_dict("records"):
            estimate, interval = estimate_and_interval({**row, "scale": "ratio"})
            cells = {"overhead": estimate, "interval": interval, "n": str(row["n"])}
            name = spec.label(row["runtime"])
            rows.append(TableRow([name, *(cells[each] for each in columns)], row["records"]))
    notes = [
        "Geometric means over the cases of one kind of work; positive is worse.",
        selection.interval_note(means, "Brackets") if "interval" in columns else "",
        "n: the fewest blocks of any case." if "n" in columns else "",
        "Withheld rows are left out." if (chosen["verdict"] == "withheld").any() else "",
    ]
    return _table(spec, columns, rows, notes, means)


def write_table(results: Results, spec: TableSpec, stem: Path) -> None:
    """STEM.tex, .md and .csv, and the caption as STEM-caption.tex."""
    table = (_means_table if spec.kind == "summary" else _results_table)(results, spec)
    caption = spec.description
    if not spec.note:
        caption, table = f"{caption} {table.note}", replace(table, note="")
    table.write(stem)
    replace_text(Path(f"{stem}-caption.tex"), f"{latex(caption)}%\n")
