"""One table as LaTeX, Markdown and CSV. Text stays text in each."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from tare.analysis.cells import escape
from tare.base.files import replace_text
from tare.present.paper.fitting import Fit, fit, pieces, text_points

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
# In a row's last cell, `\raggedright` would take the meaning from `\\`.
_RAGGED = r"\rightskip=0pt plus 6em\relax "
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


def _within(text: str, points: float, size: int, font: str = "") -> str:
    if text_points(text, size) <= points:
        return f"{{{font}{latex(text)}}}" if font else latex(text)
    parts = pieces(" ".join(text.split()), points, size)
    broken = "".join(latex(p) + (" " if p.endswith(" ") else r"\allowbreak{}") for p in parts)
    return rf"\parbox[t]{{{points:.1f}pt}}{{\raggedright {font}{broken}\strut}}"


def _stacked(cells: Sequence[str], side: str) -> str:
    lines = [latex(cell) for cell in cells if cell]
    stack = rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"
    return stack if len(lines) > 1 else "".join(lines)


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
    # The width that it must not exceed, and the columns that may go under their left neighbour.
    inches: float | None = None
    foldable: Sequence[int] = ()

    def _pages(self) -> Iterator[list[TableRow]]:
        page: list[TableRow] = []
        heading: list[TableRow] = []
        height = max(map(len, self._fit.stacks)) if self._fit else 1
        for row in self.rows:
            is_heading = len(row.cells) == 1
            if len(page) >= _ROWS_PER_TABULAR // height - 3 * is_heading:
                yield page
                page = [] if is_heading else [*heading]
            heading = [row] if is_heading else heading
            page.append(row)
        yield page

    @cached_property
    def _fit(self) -> Fit | None:
        rows = [self.header, *(row.cells for row in self.rows if len(row.cells) > 1)]
        return fit(rows, self.inches, self.foldable) if self.inches else None

    @property
    def _sides(self) -> Sequence[str]:
        stacks = self._fit and [[0], *self._fit.stacks]
        return [self.alignment[stack[0]] for stack in stacks] if stacks else self.alignment

    def _line(self, cells: Sequence[str]) -> str:
        fitted = self._fit
        if len(cells) == 1:
            text = rf"\itshape {latex(cells[0])}"
            if fitted:
                text = _within(cells[0], fitted.points, fitted.size, r"\itshape ")
            return f"\\multicolumn{{{len(self._sides)}}}{{@{{}}l@{{}}}}{{{text}}}"
        if not fitted:
            ragged = (_RAGGED * side.startswith("p") for side in self.alignment)
            return " & ".join(
                start + latex(cell) for start, cell in zip(ragged, cells, strict=True)
            )
        stacks = zip(fitted.stacks, self._sides[1:], strict=True)
        numbers = (_stacked([cells[index] for index in stack], side) for stack, side in stacks)
        return " & ".join([_within(cells[0], fitted.name_points, fitted.size), *numbers])

    def _tabular(self, rows: Sequence[TableRow]) -> str:
        text = f"\\begin{{tabular}}{{@{{}}{''.join(self._sides)}@{{}}}}\n\\toprule\n"
        text += f"{self._line(self.header)} \\\\\n\\midrule\n"
        for index, row in enumerate(rows):
            text += "\\addlinespace\n" if index and len(row.cells) == 1 else ""
            text += f"{latex_comment(row.records)}{self._line(row.cells)} \\\\\n"
        return text + "\\bottomrule\n\\end{tabular}%\n"

    def as_latex(self) -> str:
        tabulars = "\\par\\medskip\\noindent\n".join(map(self._tabular, self._pages()))
        look = _COMPACT
        if self._fit:
            size, gap = self._fit.size, self._fit.gap_points / 2
            look = (
                rf"\fontsize{{{size}}}{{{size + 2}}}\selectfont\setlength{{\tabcolsep}}{{{gap}pt}}%"
            )
        note = f"\\par\\smallskip{{\\footnotesize\\raggedright {latex(self.note)}\\par}}"
        return (
            f"% Made by Tare. Needs \\usepackage{{booktabs}}.\n\\noindent{{{look}\n{tabulars}}}%\n"
            + (f"{note}\n" if self.note else "")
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

    def write(self, stem: Path) -> None:
        forms = {"tex": self.as_latex(), "md": self.as_markdown(), "csv": self.as_csv()}
        for ending, text in forms.items():
            replace_text(Path(f"{stem}.{ending}"), text)
