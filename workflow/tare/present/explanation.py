"""explanation.tsv for people: as a fragment of the report, and as lines for the terminal."""

import csv
import math
import textwrap
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path

from tare.analysis.cells import unescape
from tare.base.errors import TareError
from tare.present import phrases
from tare.present.causes import command_in, with_change
from tare.present.phrases import Row, grouped

_WIDTH = 120
_INTRODUCTION = (
    "What each factor accounts for [interval]. A factor is measured by running without it, "
    "or natively with it alone."
)
_NOTHING = "Nothing to explain: no case with `explain: true` ran in a container."
_VERDICTS = {
    "absent": "not in this runtime",
    "not-measured": "not measured",
    "unconfirmed": "not attributed",
    "no-arm": "a suspect only",
}


def _estimate(row: Row) -> float:
    estimate = phrases.estimate_and_limits(row)[0]
    return -math.inf if math.isnan(estimate) else estimate


def _sections(rows: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    """One for each comparison and metric, its total first. A sweep shows its worst point."""
    with_site = len({row["site"] for row in rows}) > 1
    for metric in grouped(rows, "site", "case", "runtime", "metric"):
        points = grouped(metric, "point", "unit")
        parts = max(points, key=lambda p: (p[0]["verdict"] == "slower", _estimate(p[0])))
        total = parts[0]
        title = f"{phrases.case_title(total, with_site)} under {total['runtime']}"
        title += f": {total['metric']} {total['point']}".rstrip(": ")
        yield title + (f" (the worst of {len(points)} points)" if len(points) > 1 else ""), parts


def _amount(row: Row) -> str:
    return "" if _estimate(row) == -math.inf else phrases.overhead_with_interval(row)


def _level(row: Row) -> str:
    return f"{float(row['level']):g}%" if row["level"] else ""


def _verdict(row: Row) -> str:
    return str(_VERDICTS.get(row["verdict"], row["verdict"]))


def _remarks(row: Row) -> str:
    overlaps = row["part"] == "unexplained" and row["verdict"] == "saves"
    finding = row["finding"] if row["cure"] or row["part"] == "suspect" else ""
    remarks = [
        finding[:1].upper() + finding[1:],
        with_change(row) if row["cure"] else "",
        f"To remove it: {row['cure']}." if row["cure"] else "",
        "Below zero: the factors overlap, or another one helps." if overlaps else "",
        row["reason"],
        row["note"][:1].upper() + row["note"][1:],
        f"Flags: {row['flags'].replace(',', ', ')}." if row["flags"] else "",
    ]
    return " ".join(filter(None, remarks))


def _html(rows: list[Row]) -> str:
    lines = ['<div class="explanation">', f"<p>{escape(_INTRODUCTION if rows else _NOTHING)}</p>"]
    header = ("Factor", "Accounts for", "Level", "Verdict", "Blocks", "Arm", "Evidence", "Remarks")
    for title, parts in _sections(rows):
        head = "".join(f'<th scope="col">{name}</th>' for name in header)
        lines += [f"<h3>{escape(title)}</h3>", f"<table><thead><tr>{head}</tr></thead><tbody>"]
        for row in parts:
            evidence = "" if row["part"] == "total" else row["evidence"]
            cells = [_amount(row), _level(row), _verdict(row), row["n"], row["arm"]]
            cells += [evidence, _remarks(row)]
            body = "".join(f"<td>{escape(cell)}</td>" for cell in cells)
            lines.append(f'<tr><th scope="row">{escape(row["factor"])}</th>{body}</tr>')
        lines.append("</tbody></table>")
        if command := command_in(parts):
            lines.append(f"<p>To run it so:</p><p><code>{escape(command)}</code></p>")
        if seen := parts[0]["evidence"]:
            items = "".join(f"<li>{escape(item)}</li>" for item in seen.split("; "))
            lines.append(f"<p>The witness saw these differ from native:</p><ul>{items}</ul>")
    return "\n".join([*lines, "</div>"])


def _wrapped(text: str, indent: int) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(
        text, _WIDTH, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False
    )


def _text(rows: list[Row]) -> str:
    lines = [_INTRODUCTION if rows else _NOTHING]
    for title, parts in _sections(rows):
        title += f", at {level}" if (level := _level(parts[0])) else ""
        lines.append(phrases.shortened(title, _WIDTH))
        names = [phrases.shortened(row["factor"], 44) for row in parts]
        name_width, width = max(map(len, names)), max(len(_amount(row)) for row in parts)
        for name, row in zip(names, parts, strict=True):
            lines.append(f"  {name:{name_width}}  {_amount(row):{width}}  {_verdict(row)}")
            doubt = row["evidence"] if row["verdict"] == "unconfirmed" else ""
            lines += _wrapped(_remarks(row) or doubt, 6)
        if command := command_in(parts):
            lines.append(f"  To run it so: {command}")
        if seen := parts[0]["evidence"]:
            differing = ", ".join(item.partition(":")[0] for item in seen.split("; "))
            lines += _wrapped(f"The witness saw these differ from native: {differing}.", 2)
    return "\n".join(lines)


def _render(path: Path | str, form: Callable[[list[Row]], str]) -> str:
    remedy = "run snakemake, which makes the table from the records."
    try:
        with open(path, encoding="utf-8", newline="") as file:
            reader = csv.DictReader(file, delimiter="\t", restval="")
            return form([{name: unescape(cell) for name, cell in row.items()} for row in reader])
    except OSError as error:
        raise TareError(f"{path}: {error.strerror}.", remedy) from None
    except (KeyError, TypeError, ValueError, csv.Error):
        raise TareError(f"{path} is not an explanation table.", f"delete it and {remedy}") from None


def explanation_html(path: Path | str) -> str:
    """A `div` with headings of level 3. It needs no style sheet and no script."""
    return _render(path, _html)


def explanation_text(path: Path | str) -> str:
    return _render(path, _text)
