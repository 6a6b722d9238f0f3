"""The tables of results: every primary row, and each runtime's geometric mean."""

import pandas as pd

from tare.analysis.results import Results
from tare.present import phrases, selection
from tare.present.paper.markup import Table, TableRow
from tare.present.phrases import Row
from tare.present.typeset import amount, estimate_and_interval, unit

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
    *("interval", "margin", "verdict", "flags", "records", "no_worse", "n_hosts", "stall_bound"),
]


def verdict_of(row: Row) -> str:
    return "emulated" if "emulated" in row["flags"] else phrases.verdict(row)


def _overhead_row(row: Row, point: str) -> TableRow:
    cells = [
        f"{row['runtime']} {point}".strip(),
        amount(row["native"]),
        amount(row["value"]),
        *estimate_and_interval(row),
        phrases.blocks(row).removeprefix("n="),
        verdict_of(row) + (" †" if selection.doubts(row) else ""),
    ]
    return TableRow(cells, row["records"])


def overhead_table(results: Results) -> Table:
    overhead = results.overhead
    shown = overhead[overhead["primary"] & ~selection.is_emulated(overhead)]
    rows = []
    for part in selection.split(shown, ["benchmark", "case", "metric", "unit"]):
        row = selection.first(part)
        direction = f", {row['better']} is better" if row["scale"] != "descriptive" else ""
        what = (
            f"{row['metric']} ({unit(row['unit'])}{direction})" if row["metric"] else "not measured"
        )
        rows.append(TableRow([f"{phrases.case_title(row, with_site=False)}: {what}"]))
        members = part.to_dict("records")
        rows += map(_overhead_row, members, selection.telling_points(members))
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
            cells = estimate_and_interval({**row, "scale": "ratio"})
            counts = str(row["n_cases"]), str(row["n"])
            rows.append(TableRow([row["runtime"], *cells, *counts], row["records"]))
    note = (
        "Geometric means of the cases' primary ratio metrics; positive is worse. Intervals: "
        "Student's t, from five blocks on. n: the fewest blocks of any case."
    )
    return Table(["Runtime", "Overhead", "95% interval", "Cases", "n"], "lrrrl", rows, note, means)
