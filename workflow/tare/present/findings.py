"""What a study found, as a few lines for the terminal. Imports nothing heavy, so it is instant."""

import csv
import math
import statistics
import textwrap
from pathlib import Path

from tare.analysis.cells import unescape
from tare.base.errors import TareError
from tare.present import phrases
from tare.present.phrases import Row, grouped, number
from tare.units import format_duration

MAX_CASE_LINES = 80
_MAX_NAMED = 3
_WIDTH = 120
_DIFFERENT = ("slower", "faster")


def _label(row: Row) -> str:
    return f"{row['metric']} {row['point']}".strip()


def _estimate(row: Row) -> float:
    return phrases.estimate_and_limits(row)[0]


def _one_result(row: Row) -> str:
    if not int(row["n"]):
        failed = f", {row['n_failed']} failed" if int(row["n_failed"]) else ""
        return f"no result ({phrases.blocks(row)}{failed})"
    value, native = (phrases.amount(number(row, side)) for side in ("value", "native"))
    absolute = f"{value} vs {native} {row['unit']}".strip()
    result = f"{phrases.overhead_with_interval(row)} {row['verdict']}"
    result += f" ({absolute}, {phrases.blocks(row)})"
    if more := int(row["more_blocks"]):
        hours = number(row, "more_node_hours")
        time = "" if math.isnan(hours) else f", {format_duration(math.ceil(3600 * hours))}"
        result += f"; needs {more} more{time}"
    return result


def _sweep_result(rows: list[Row]) -> str:
    counts = f"{len(rows)} points: {phrases.verdict_counts(rows)}"
    measured = [row for row in rows if int(row["n"])]
    if not measured:
        return counts
    # The largest of many noisy estimates means little, so a finding goes before it.
    slower = [row for row in measured if row["verdict"] == "slower"]
    worst = max(slower or measured, key=_estimate)
    return f"{counts}; worst at {worst['point']}: {_one_result(worst)}"


def _other_findings(rows: list[Row]) -> str:
    named = []
    for points in grouped(
        [row for row in rows if row["verdict"] in _DIFFERENT], "metric", "verdict"
    ):
        row = max(points, key=lambda point: abs(_estimate(point)))
        size = phrases.overhead_with_interval(row)
        named.append(
            f"{_label(row)} {size} {row['verdict']}"
            if len(points) == 1
            else f"{row['metric']} {row['verdict']} at {len(points)} points, by up to {size}"
        )
    more = len(named) - _MAX_NAMED
    return "; ".join(named[:_MAX_NAMED]) + (f"; and {more} more" if more > 0 else "")


def _leading(rows: list[Row]) -> list[Row]:
    """The points of the primary metric, or of the first where none is marked."""
    primary = [row for row in rows if row["primary"] == "true"]
    return grouped(primary or rows, "metric")[0]


def _comparison_parts(rows: list[Row], metric: str) -> list[str]:
    lead = _leading(rows)
    result = _one_result(lead[0]) if len(lead) == 1 else _sweep_result(lead)
    if lead[0]["metric"] not in (metric, ""):
        result = f"{lead[0]['metric']}: {result}"
    flags = sorted({flag for row in lead for flag in row["flags"].split(",") if flag})
    others = _other_findings([row for row in rows if row["metric"] != lead[0]["metric"]])
    unsaid = (row["reason"] for row in lead if int(row["n"]) and not int(row["more_blocks"]))
    reason = next(filter(None, unsaid), "")
    extras = {"also": others, "flags": ", ".join(flags), "note": lead[0]["note"]}
    parts = [f"{name}: {phrases.shortened(text, 240)}" for name, text in extras.items() if text]
    return [result, reason, phrases.step_length_note(rows), "; ".join(parts)]


def _case_lines(rows: list[Row], with_site: bool) -> list[str]:
    lead = _leading([row for row in rows if row["metric"]] or rows)[0]
    title, metric = phrases.case_title(rows[0], with_site), lead["metric"]
    if metric:
        title += f": {metric}" + (f" (margin {phrases.margin(lead)})" if lead["margin"] else "")
    lines = textwrap.wrap(title, _WIDTH, break_on_hyphens=False)
    width = max(len(row["runtime"]) for row in rows)
    for comparison in grouped(rows, "runtime"):
        start = f"  {comparison[0]['runtime']:{width}}  "
        indent = " " * len(start)
        for part in _comparison_parts(comparison, metric):
            lines += textwrap.wrap(
                part,
                max(_WIDTH, width + 60),
                initial_indent=start,
                subsequent_indent=indent,
                break_on_hyphens=False,
            )
            start = indent
    return lines


def noise(rows: list[Row]) -> list[str]:
    control = [row for row in rows if row["runtime"] == "control" and int(row["n"])]
    sizes = [abs(_estimate(row)) for row in control if row["scale"] == "ratio"]
    lines = []
    if sizes := [size for size in sizes if math.isfinite(size)]:
        lines.append(
            f"Noise: the control (native against itself) is off by {statistics.median(sizes):.1f}% "
            f"at the median and {max(sizes):.1f}% at most."
        )
    if alarms := sum(row["verdict"] in _DIFFERENT for row in control):
        lines.append(
            f"The control is called slower or faster in {alarms} of {len(control)} rows: "
            "doubt findings of that size."
        )
    return lines


def _account(rows: list[Row]) -> str:
    if not rows:
        return "No comparisons: nothing was measured."
    with_site = len({row["site"] for row in rows}) > 1
    cases = grouped(rows, "site", "benchmark", "case")
    body = [line for case in cases for line in _case_lines(case, with_site)]
    if len(body) > MAX_CASE_LINES:
        cases.sort(key=lambda case: not any(row["verdict"] in _DIFFERENT for row in case))
        body = [line for case in cases for line in _case_lines(case, with_site)]
        rest = f"... and {len(body) - MAX_CASE_LINES} more lines; overhead.tsv has every row."
        body = [*body[:MAX_CASE_LINES], rest]
    level = phrases.levels(rows)
    heading = f"Overhead against native{level and f' [{level} interval]'}; positive is worse."
    totals = f"All metrics and points: {phrases.verdict_counts(rows)}."
    if any(int(row["more_blocks"]) and int(row["n"]) and row["primary"] == "true" for row in rows):
        body.append("Needs: about so many blocks and node time. `reason` in overhead.tsv says how.")
    return "\n".join([heading, *body, *noise(rows), *phrases.one_host_note(rows), totals])


def findings(overhead: Path) -> str:
    remedy = "run snakemake, which makes the table from the records."
    try:
        with overhead.open(encoding="utf-8", newline="") as file:
            rows: list[Row] = [
                {name: unescape(cell) for name, cell in row.items()}
                for row in csv.DictReader(file, delimiter="\t", restval="")
            ]
        judged = [row for row in rows if row["verdict"] != "descriptive"]
        emulated = sorted({row["runtime"] for row in rows if "emulated" in row["flags"]})
        notes = [f"{name} ran emulated, so its values are no overhead." for name in emulated]
        return "\n".join([_account(judged), *notes] if judged or not notes else notes)
    except OSError as error:
        raise TareError(f"{overhead}: {error.strerror}.", remedy) from None
    except (KeyError, TypeError, ValueError, csv.Error):
        raise TareError(
            f"{overhead} is not an overhead table.", f"delete it and {remedy}"
        ) from None
