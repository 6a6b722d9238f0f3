"""Writes what results/STUDY/paper holds besides the study's named tables."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

from tare.analysis.results import Results
from tare.base.figure_spec import TableSpec
from tare.base.files import replace_text
from tare.present import selection
from tare.present.about import About
from tare.present.paper.macros import macros
from tare.present.paper.markup import latex, markdown
from tare.present.paper.methods import BIBLIOGRAPHY, methods_paragraph, setup_table
from tare.present.paper.tables import write_table
from tare.present.workloads import means_by_work

_PREVIEW = r"""% Made by Tare. Shows every generated part: run pdflatex in this folder.
\documentclass{article}
\usepackage[margin=0.75in]{geometry}
\usepackage{booktabs,graphicx}
\setlength{\parindent}{0pt}
\input{macros}
\begin{document}
\section*{Methods}\input{methods}
\section*{Set-up}\input{setup}
"""


def _figure(folder: Path, name: str) -> str:
    caption = (folder.parent / f"figures/{name}.txt").read_text(encoding="utf-8")
    size = r"width=\linewidth,height=0.85\textheight,keepaspectratio"
    picture = f"\\includegraphics[{size}]{{../figures/{name}.pdf}}"
    return f"\\clearpage\n{picture}\\par\n{latex(caption)}\n"


def write_paper(
    results: Results, about: About, folder: Path, tables: Mapping[str, TableSpec]
) -> None:
    """`tables` are those that no job of their own writes."""
    means = means_by_work(results, selection.chosen_rows(results, about.spec))
    methods = methods_paragraph(results, about)
    lines = textwrap.wrap(latex(methods), 100, break_long_words=False, break_on_hyphens=False)
    pages = [
        f"\\section*{{{latex(name)}}}\\input{{{name}-caption}}\\par\\medskip\\input{{{name}.tex}}\n"
        for name in (*tables, *about.tables)
    ]
    if about.has_claims:
        pages.append(f"\\section*{{Claims}}\\input{{claims}}\n{_figure(folder, 'claims')}")
    pages += (_figure(folder, name) for name in about.figures)
    texts = {
        "macros.tex": macros(results.overhead, means, about.spec),
        "methods.tex": "% tare.bib has the two works that this cites.\n" + "\n".join(lines) + "\n",
        "methods.md": markdown(methods) + "\n",
        "tare.bib": BIBLIOGRAPHY,
        "preview.tex": f"{_PREVIEW}{''.join(pages)}\\end{{document}}\n",
    }
    for name, text in texts.items():
        replace_text(folder / name, text)
    for name, spec in tables.items():
        write_table(results, spec, folder / name)
    setup_table(results, about).write(folder / "setup")
