"""A study's claims as tables, a figure, a section of the report and a line for the terminal."""

import base64
from collections.abc import Mapping
from html import escape
from pathlib import Path

import pandas as pd

from tare.analysis.tables import read_table, write_table
from tare.base.files import replace_text
from tare.claims.outcomes import CLAIM_COLUMNS, FAILS, HOLDS, NOT_TESTABLE, UNDECIDED
from tare.present.paper.markup import Table, TableRow
from tare.present.phrases import Row

_HEADER = ("Id", "Claim", "Published", "Here", "Outcome")
_WIDTHS = (0.08, 0.24, 0.14, 0.18, 0.26)
_NOTE = (
    "An outcome speaks for this site, and does not judge a paper. Positive is worse. Intervals are "
    "95%, or wider after a look or to contradict one of many tests; claim_tests.tsv has each level."
)
_CAPTION = "Each claim's published figure beside the one measured here."
# A row is a paragraph high, and a tabular cannot break across pages.
_CLAIMS_PER_TABULAR = 4


def _cells(row: Row) -> list[str]:
    source = f" ({row['source']})" if row["source"] else ""
    reason = f": {row['reason']}" if row["reason"] else ""
    flags = f" Flags: {row['flags'].replace(',', ', ')}." if row["flags"] else ""
    outcome = f"{row['outcome']}{reason}.{flags}"
    return [row["id"], row["claim"] + source, row["paper"], row["ours"], outcome]


def _table(claims: pd.DataFrame, note: str) -> Table:
    columns = [rf"p{{{width}\linewidth}}" for width in _WIDTHS]
    rows = [TableRow(_cells(row)) for row in claims.to_dict("records")]
    return Table(_HEADER, columns, rows, note, claims)


def _as_latex(claims: pd.DataFrame) -> str:
    starts = range(0, len(claims), _CLAIMS_PER_TABULAR)
    return "\\par\\medskip\n".join(
        _table(claims[at : at + _CLAIMS_PER_TABULAR], _NOTE * (at == starts[-1])).as_latex()
        for at in starts
    )


def _write_figure(claims: pd.DataFrame, tests: pd.DataFrame, stem: Path) -> None:
    # The closing summary reads this module too, and should not wait for Matplotlib.
    from tare.present import style
    from tare.present.claims_figure import claims_figure

    with style.figure_style():
        drawing = claims_figure(claims, tests)
        style.save(drawing.figure, drawing.data, stem)
    replace_text(Path(f"{stem}.txt"), f"{_CAPTION} {drawing.note}\n")


def write_claims(table: pd.DataFrame, tests: pd.DataFrame, folder: Path) -> None:
    """Writes the two tables, their forms for a paper and the figure into a study's folder."""
    write_table(table, folder / "tables/claims.tsv")
    write_table(tests, folder / "tables/claim_tests.tsv")
    replace_text(folder / "paper/claims.tex", _as_latex(table))
    replace_text(folder / "paper/claims.md", _table(table, _NOTE).as_markdown())
    _write_figure(table, tests, folder / "figures/claims")


def write_claims_by_site(tables: Mapping[str, pd.DataFrame], folder: Path) -> None:
    """`tables` holds the claims table of each site, by its label."""
    rows = pd.concat([table.assign(site=site) for site, table in tables.items()])
    # Each table is numbered by claim.
    rows = rows.sort_index(kind="stable")[["site", *CLAIM_COLUMNS]]
    write_table(rows, folder / "tables/claims_by_site.tsv")
    lines = []
    for name, sites in rows.groupby("id", sort=False):
        own = sites.to_dict("records")
        lines.append(TableRow([str(name), "published", own[0]["paper"], ""]))
        lines += [TableRow(["", row["site"], row["ours"], row["outcome"]]) for row in own]
    columns = ["l", "l", r"p{0.45\linewidth}", "l"]
    table = Table(("Id", "Site", "Figure", "Outcome"), columns, lines, _NOTE, rows)
    replace_text(folder / "paper/claims-by-site.tex", table.as_latex())
    replace_text(folder / "paper/claims-by-site.md", table.as_markdown())


def _read(folder: Path) -> pd.DataFrame:
    return read_table(folder / "tables/claims.tsv", CLAIM_COLUMNS)


def claims_line(folder: Path) -> str:
    outcomes = list(_read(folder)["outcome"])
    order = (HOLDS, FAILS, UNDECIDED, NOT_TESTABLE)
    counts = (f"{outcomes.count(name)} {name}" for name in order if name in outcomes)
    return f"Claims: {', '.join(counts)}."


def claims_html(folder: Path) -> str:
    """A `div` with the table and the figure. It needs no style sheet and no script."""
    head = "".join(f'<th scope="col">{name}</th>' for name in _HEADER)
    lines = ['<div class="claims">', f"<p>{escape(claims_line(folder))} {escape(_NOTE)}</p>"]
    lines.append(f"<table><thead><tr>{head}</tr></thead><tbody>")
    for row in _read(folder).to_dict("records"):
        name, *cells = map(escape, _cells(row))
        body = "".join(f'<td style="white-space: normal">{cell}</td>' for cell in cells)
        lines.append(f'<tr><th scope="row">{name}</th>{body}</tr>')
    picture = base64.b64encode((folder / "figures/claims.svg").read_bytes()).decode()
    image = f'<img src="data:image/svg+xml;base64,{picture}" alt="{escape(_CAPTION)}">'
    return "\n".join([*lines, "</tbody></table>", f"<figure>{image}</figure>", "</div>"])
