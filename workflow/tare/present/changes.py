"""The table of `tare diff` as lines for the terminal, and as JUnit XML for a CI system."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from tare.analysis.changes import DRIFT, FINE, REGRESSION, is_not_shown
from tare.present import phrases
from tare.present.phrases import Row

HEADER = ("case", "runtime", "metric", "verdict", "A", "B", "change", "level", "blocks", "flags")
_NOT_SHOWN = (DRIFT, "withheld", "inconclusive", "too-few", "only-in-a", "only-in-b")
_ORDER = (REGRESSION, *_NOT_SHOWN, *FINE)
_MOST_REASONS = 10
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

Setting = tuple[str, str, str]


def _metric(row: Row) -> str:
    return f"{row['metric']} {row['point']}".strip()


def _overhead(row: Row, side: str) -> str:
    return phrases.overhead(row, row[f"overhead_{side}"]) if row[f"n_{side}"] else "-"


def _change(row: Row) -> str:
    return phrases.overhead_with_interval(row) if row["n_a"] and row["n_b"] else "-"


def cells(row: Row) -> tuple[str, ...]:
    names = (phrases.case_title(row, with_site=False), row["runtime"], _metric(row))
    return (
        *(phrases.shortened(name, 48) for name in names),
        *(row["verdict"], _overhead(row, "a"), _overhead(row, "b"), _change(row)),
        "" if math.isnan(row["level"]) else f"{row['level']:g}%",
        *(f"{row['n_a']}/{row['n_b']}", row["flags"]),
    )


def worth_showing(rows: Sequence[Row]) -> list[Row]:
    """The primary metrics and whatever changed, the worst first."""
    shown = [r for r in rows if r["primary"] or r["verdict"] in (REGRESSION, DRIFT, "better")]
    return sorted(shown, key=lambda row: _ORDER.index(row["verdict"]))


def totals(rows: Sequence[Row]) -> str:
    counts = Counter(row["verdict"] for row in rows)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in _ORDER if counts[verdict])


def cautions(rows: Sequence[Row]) -> list[str]:
    """Why primary rows are not shown to be fine, and what the others speak for."""
    by_reason: dict[str, list[str]] = {}
    for row in filter(is_not_shown, rows):
        by_reason.setdefault(row["reason"], []).append(f"{row['case']} under {row['runtime']}")
    lines = []
    for reason, names in by_reason.items():
        first, *others = dict.fromkeys(names)
        lines.append(f"{first}{f' and {len(others)} more' if others else ''}: {reason}")
    if lines[_MOST_REASONS:]:
        lines[_MOST_REASONS:] = [f"--tsv has the reasons for {len(lines) - _MOST_REASONS} more."]
    shared = [row for row in rows if row["n_a"] and row["n_b"]]
    if all(row["runtime"] != "control" for row in shared):
        lines.append("No control was measured at both sites, so drift cannot be told from change.")
    if any(1 in (row["n_hosts_a"], row["n_hosts_b"]) for row in shared):
        lines.append("Some rows rest on one host, and speak for that host alone.")
    return lines


def conclusion(status: int, rows: Sequence[Row]) -> str:
    """The exit status in words."""
    return {
        0: "No primary overhead grew by more than its margin.",
        1: "An overhead grew by more than its margin.",
        2: "Damaged records were left out, so nothing is shown. Run `tare verify`.",
        3: f"Not shown either way: {sum(map(is_not_shown, rows))} primary row(s) may have grown.",
    }[status]


def setting_line(setting: Setting) -> str:
    return "{}: {} -> {}".format(*setting)


def _outcome(row: Row) -> str:
    """JUnit's element for a row. Only those that decide the exit status fail."""
    if row["verdict"] == REGRESSION:
        return "failure"
    if row["verdict"] in FINE:
        return "system-out"
    return "error" if is_not_shown(row) else "skipped"


def _message(row: Row) -> str:
    return (
        f"{row['verdict']}: overhead {_overhead(row, 'a')} -> {_overhead(row, 'b')}, "
        f"change {_change(row)}, margin {phrases.overhead(row, row['margin'])}. {row['reason']}"
    ).rstrip()


def junit(title: str, rows: Sequence[Row], settings: Sequence[Setting], status: int) -> str:
    """One test a row. Exit status 1 means a failure, and 2 or 3 an error and no failure."""
    tests = [
        (f"{r['benchmark']}.{r['runtime']}", f"{r['case']}: {_metric(r)}", _outcome(r), _message(r))
        for r in rows
    ]
    if status == 2 or (status == 3 and not any(map(is_not_shown, rows))):
        tests.append(("tare", "records", "error", conclusion(status, rows)))
    outcomes = Counter(outcome for _, _, outcome, _ in tests)
    numbers = {"tests": len(tests), "failures": outcomes["failure"], "errors": outcomes["error"]}
    counts = {name: str(number) for name, number in numbers.items()}
    root, skipped = ElementTree.Element("testsuites", counts), str(outcomes["skipped"])
    suite = ElementTree.SubElement(root, "testsuite", counts, name=title, skipped=skipped)
    for group, name, outcome, message in tests:
        test = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
        told = {"message": message} if outcome != "system-out" else {}
        told |= {"type": REGRESSION} if outcome == "failure" else {}
        ElementTree.SubElement(test, outcome, told).text = message
    ElementTree.SubElement(suite, "system-out").text = "\n".join(map(setting_line, settings))
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
