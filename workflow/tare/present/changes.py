"""The table of `tare diff` as lines for the terminal, and as JUnit XML for a CI system."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from tare.analysis.changes import DRIFT, REGRESSION
from tare.present import phrases
from tare.present.phrases import Row

HEADER = ("case", "runtime", "metric", "verdict", "A", "B", "change [95%]", "blocks", "flags")
_UNTESTED = (DRIFT, "inconclusive", "too-few", "only-in-a", "only-in-b")
_ORDER = (REGRESSION, "worse", "better", "unchanged", *_UNTESTED)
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
        *(f"{row['n_a']}/{row['n_b']}", row["flags"]),
    )


def worth_showing(rows: Sequence[Row]) -> list[Row]:
    """The primary metrics and whatever changed, regressions first."""
    shown = [row for row in rows if row["primary"] or row["verdict"] in (*_ORDER[:3], DRIFT)]
    return sorted(shown, key=lambda row: _ORDER.index(row["verdict"]))


def totals(rows: Sequence[Row]) -> str:
    counts = Counter(row["verdict"] for row in rows)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in _ORDER if counts[verdict])


def cautions(rows: Sequence[Row]) -> list[str]:
    """What may pass for a change, and is none."""
    shared = [row for row in rows if row["n_a"] and row["n_b"]]
    doubts = {
        "drift: the control or native itself moved enough to account for the change. Measure "
        "again on idle nodes.": any(row["verdict"] == DRIFT for row in shared),
        "No control was measured at both sites, so drift cannot be told from change.": all(
            row["runtime"] != "control" for row in shared
        ),
        "Some rows rest on one host, so a change may be that host's alone.": any(
            1 in (row["n_hosts_a"], row["n_hosts_b"]) for row in shared
        ),
    }
    return [text for text, applies in doubts.items() if applies]


def setting_line(setting: Setting) -> str:
    return "{}: {} -> {}".format(*setting)


def junit(title: str, rows: Sequence[Row], settings: Sequence[Setting]) -> str:
    """One test a row. Only a regression fails; a row that shows nothing either way is skipped."""
    counts = {
        "tests": str(len(rows)),
        "failures": str(sum(row["verdict"] == REGRESSION for row in rows)),
        "errors": "0",
    }
    skipped = str(sum(row["verdict"] in _UNTESTED for row in rows))
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=title, skipped=skipped)
    for row in rows:
        group = f"{row['benchmark']}.{row['runtime']}"
        name = f"{row['case']}: {_metric(row)}"
        test = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
        message = (
            f"{row['verdict']}: overhead {_overhead(row, 'a')} -> {_overhead(row, 'b')}, "
            f"change {_change(row)}, margin {phrases.overhead(row, row['margin'])}"
        )
        if row["verdict"] == REGRESSION:
            ElementTree.SubElement(test, "failure", message=message, type=REGRESSION).text = message
        elif row["verdict"] in _UNTESTED:
            ElementTree.SubElement(test, "skipped", message=message)
        else:
            ElementTree.SubElement(test, "system-out").text = message
    ElementTree.SubElement(suite, "system-out").text = "\n".join(map(setting_line, settings))
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
