"""One table as LaTeX, Markdown and CSV. Text stays text in each."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from tare.analysis.cells import escape

_LATEX = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # After `\\`, these would be read as its options.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "†": r"\dag{}",
    "\N{MINUS SIGN}": r"\ensuremath{-}",
    "\N{MULTIPLICATION SIGN}": r"\ensuremath{\times}",
    "\N{MICRO SIGN}": r"\ensuremath{\mu}",
    "\N{GREEK SMALL LETTER MU}": r"\ensuremath{\mu}",
    "±": r"\ensuremath{\pm}",
    "≤": r"\ensuremath{\leq}",
    "≥": r"\ensuremath{\geq}",
}
# A tabular cannot break across pages.
_ROWS_PER_TABULAR = 38
_COMPACT = r"\small\setlength{\tabcolsep}{3.5pt}%"


def latex(text: str) -> str:
    escaped = "".join(_LATEX.get(sign, sign) for sign in " ".join(text.split()))
    return re.sub("-(?=-)", "-{}", escaped)


def markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|$~#]", r"\\\g<0>", " ".join(text.split()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex_comment(records: str) -> str:
    lines = textwrap.wrap(f"records: {records.replace(',', ' ')}", 96) if records else []
    return "".join(f"% {line}\n" for line in lines)


@dataclass(frozen=True)
class TableRow:
    """One cell alone is a heading across the table."""

    cells: Sequence[str]
    records: str = ""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    # As LaTeX writes it, one entry for each column.
    alignment: Sequence[str]
    rows: Sequence[TableRow]
    note: str
    # For the CSV file, where numbers are numbers.
    data: pd.DataFrame

    def _pages(self) -> Iterator[list[TableRow]]:
        page: list[TableRow] = []
        heading: list[TableRow] = []
        for row in self.rows:
            is_heading = len(row.cells) == 1
            if len(page) >= _ROWS_PER_TABULAR - 3 * is_heading:
                yield page
                page = [] if is_heading else [*heading]
            heading = [row] if is_heading else heading
            page.append(row)
        yield page

    def _tabular(self, rows: Sequence[TableRow]) -> str:
        text = f"\\begin{{tabular}}{{@{{}}{''.join(self.alignment)}@{{}}}}\n\\toprule\n"
        text += " & ".join(map(latex, self.header)) + " \\\\\n\\midrule\n"
        for index, row in enumerate(rows):
            line = " & ".join(map(latex, row.cells))
            if len(row.cells) == 1:
                text += "\\addlinespace\n" if index else ""
                line = f"\\multicolumn{{{len(self.header)}}}{{@{{}}l}}{{\\itshape {line}}}"
            text += f"{latex_comment(row.records)}{line} \\\\\n"
        return text + "\\bottomrule\n\\end{tabular}\n"

    def as_latex(self) -> str:
        tabulars = "\\par\\medskip\n".join(map(self._tabular, self._pages()))
        note = f"\\par\\smallskip{{\\footnotesize {latex(self.note)}\\par}}\n" if self.note else ""
        return (
            f"% Made by Tare. Needs \\usepackage{{booktabs}}.\n{{{_COMPACT}\n{tabulars}}}\n{note}"
        )

    def as_markdown(self) -> str:
        lines = [
            [markdown(cell) for cell in self.header],
            ["--:" if side == "r" else "---" for side in self.alignment],
        ]
        for row in self.rows:
            cells = [markdown(cell) for cell in row.cells]
            if len(cells) == 1:
                cells = [f"**{cells[0]}**", *[""] * (len(self.header) - 1)]
            cells[-1] += f" <!-- records: {row.records} -->" if row.records else ""
            lines.append(cells)
        table = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
        return table + (f"\n{markdown(self.note)}\n" if self.note else "")

    def as_csv(self) -> str:
        cells = self.data.map(lambda cell: escape(cell) if isinstance(cell, str) else cell)
        return cells.to_csv(index=False, lineterminator="\n")
