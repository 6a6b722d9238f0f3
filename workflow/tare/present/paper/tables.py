"""The tables of results: every primary row, and each runtime's geometric mean."""

import math

import pandas as pd

from tare.analysis.results import Results
from tare.present import phrases, selection
from tare.present.paper.markup import Table, TableRow, with_minus
from tare.present.phrases import Row

_CSV_COLUMNS = [
    *(
        "site",
        "benchmark",
        "case",
        "metric",
        "point",
        "unit",
        "better",
        "runtime",
        "n",
        "n_planned",
    ),
    *("native", "value", "overhead_pct", "ci_low", "ci_high", "diff", "diff_low", "diff_high"),
    *("interval", "margin", "verdict", "flags", "records"),
]


def amount(value: float) -> str:
    return "" if math.isnan(value) else with_minus(phrases.amount(value))


def overhead_cells(row: Row) -> tuple[str, str]:
    """The estimate with its unit, and the interval. A descriptive row has neither."""
    if row["scale"] == "descriptive":
        return "", ""
    estimate, bracket, interval = with_minus(phrases.overhead_with_interval(row)).rpartition(" [")
    return (estimate, f"[{interval}") if bracket else (interval, "")


def verdict_of(row: Row) -> str:
    return "emulated" if "emulated" in row["flags"] else str(row["verdict"])


def _overhead_row(row: Row) -> TableRow:
    cells = [
        f"{row['runtime']} {row['point']}".strip(),
        amount(row["native"]),
        amount(row["value"]),
        *overhead_cells(row),
        phrases.blocks(row).removeprefix("n="),
        verdict_of(row) + (" †" if set(row["flags"].split(",")) - {"", "unpaired"} else ""),
    ]
    return TableRow(cells, row["records"])


def overhead_table(results: Results) -> Table:
    overhead = results.overhead
    shown = overhead[overhead["primary"] & ~selection.is_emulated(overhead)]
    rows = []
    for part in selection.split(shown, ["benchmark", "case", "metric", "unit"]):
        row = selection.first(part)
        direction = f", {row['better']} is better" if row["scale"] != "descriptive" else ""
        what = f"{row['metric']} ({row['unit']}{direction})" if row["metric"] else "not measured"
        rows.append(TableRow([f"{phrases.case_title(row, with_site=False)}: {what}"]))
        rows += map(_overhead_row, part.to_dict("records"))
    flags = selection.flag_note(shown)
    notes = [
        "Positive overhead is worse.",
        selection.count_note(shown),
        selection.interval_note(shown, "Brackets"),
        flags and f"† {flags}",
        "Emulated runs are left out." if selection.is_emulated(overhead).any() else "",
    ]
    header = ["Runtime", "Native", "Value", "Overhead", "95% interval", "n", "Verdict"]
    return Table(header, "lrrrrrl", rows, " ".join(filter(None, notes)), shown[_CSV_COLUMNS])


def means_table(means: pd.DataFrame) -> Table:
    """Runtimes are grouped by their cases, since only those of one group can be compared."""
    rows = []
    for part in selection.split(means, ["cases"]):
        cases = phrases.shortened(selection.first(part)["cases"].replace(",", ", "), 70)
        rows.append(TableRow([f"Over {cases}"]))
        for row in part.to_dict("records"):
            cells = overhead_cells({**row, "scale": "ratio"})
            counts = str(row["n_cases"]), str(row["n"])
            rows.append(TableRow([row["runtime"], *cells, *counts], row["records"]))
    note = (
        "Geometric means of the cases' primary ratio metrics; positive is worse. Intervals: "
        "Student's t, from five blocks on. n: the fewest blocks of any case."
    )
    return Table(["Runtime", "Overhead", "95% interval", "Cases", "n"], "lrrrr", rows, note, means)
