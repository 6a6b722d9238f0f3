"""Writes results/STUDY/paper."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from tare.analysis.results import Results
from tare.analysis.summary import summary_table
from tare.files import replace_text
from tare.present.paper.macros import macros
from tare.present.paper.markup import latex, markdown
from tare.present.paper.methods import methods_paragraph, setup_table
from tare.present.paper.tables import means_table, overhead_table

_PREVIEW = r"""% Made by Tare. Shows every generated part: run pdflatex in this folder.
\documentclass{article}
\usepackage[margin=0.75in]{geometry}
\usepackage{booktabs,graphicx}
\setlength{\parindent}{0pt}
\input{macros}
\begin{document}
\section*{Methods}\input{methods}
\section*{Set-up}\input{setup}
\section*{Overhead}\input{overhead}
\section*{Summary}\input{summary}
"""


def _figure(folder: Path, name: str) -> str:
    caption = (folder.parent / f"figures/{name}.txt").read_text(encoding="utf-8")
    size = r"width=\linewidth,height=0.85\textheight,keepaspectratio"
    picture = f"\\includegraphics[{size}]{{../figures/{name}.pdf}}"
    return f"\\clearpage\n{picture}\\par\n{latex(caption)}\n"


def write_paper(
    results: Results, folder: Path, figures: Sequence[str] = (), has_claims: bool = False
) -> None:
    means = summary_table(results.measurements, results.overhead)
    methods = methods_paragraph(results)
    lines = textwrap.wrap(latex(methods), 100, break_long_words=False, break_on_hyphens=False)
    pages = "".join(_figure(folder, name) for name in figures)
    if has_claims:
        pages = f"\\section*{{Claims}}\\input{{claims}}\n{_figure(folder, 'claims')}{pages}"
    texts = {
        "macros.tex": macros(results.overhead, means),
        "methods.tex": "\n".join(lines) + "\n",
        "methods.md": markdown(methods) + "\n",
        "preview.tex": f"{_PREVIEW}{pages}\\end{{document}}\n",
    }
    tables = {
        "overhead": overhead_table(results),
        "summary": means_table(means),
        "setup": setup_table(results),
    }
    for name, table in tables.items():
        texts[f"{name}.tex"] = table.as_latex()
        texts[f"{name}.md"] = table.as_markdown()
        texts[f"{name}.csv"] = table.as_csv()
    for name, text in texts.items():
        replace_text(folder / name, text)
