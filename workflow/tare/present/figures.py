"""Draws a figure of any kind."""

import importlib
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from tare.analysis.results import Results
from tare.base.figure_spec import KINDS, FigureSpec
from tare.base.files import replace_text
from tare.present import selection, style
from tare.present.canvas import Drawing, wrapped
from tare.present.paper.markup import latex
from tare.present.scales import mark_what_is_cut_off


def draw(results: Results, spec: FigureSpec) -> Drawing:
    """Call inside `style.figure_style()`. Without data, the figure says so and nothing fails."""
    module, _, function = KINDS[spec.kind][0].partition(".")
    try:
        drawing: Drawing = getattr(importlib.import_module(f"tare.present.{module}"), function)(
            results, spec
        )
    except selection.NothingToDrawError as reason:
        note = f"Nothing to draw: {reason}."
        figure = Figure(figsize=(spec.width, 0.6))
        figure.text(0.5, 0.5, wrapped(note, spec.width - 0.2), ha="center", va="center")
        drawing = Drawing(figure, results.overhead.head(0), note)
    notes = [drawing.note]
    if spec.limits and sum(map(mark_what_is_cut_off, drawing.figure.axes)):
        notes.append("Arrows at an edge: values beyond the axis.")
    if selection.is_emulated(selection.in_scope(results.overhead, spec)).any():
        notes.append("Emulated runs are left out.")
    return replace(drawing, note=" ".join(notes))


def as_svg(results: Results, spec: FigureSpec) -> tuple[bytes, str]:
    """With its caption."""
    with style.figure_style():
        drawing = draw(results, spec)
        return style.rendered(drawing.figure, "svg"), f"{spec.description} {drawing.note}"


def write_figure(results: Results, spec: FigureSpec, stem: Path) -> Figure:
    """STEM.pdf, .svg and .png, the plotted data as STEM.tsv, and the caption as .txt and .tex."""
    with style.figure_style():
        drawing = draw(results, spec)
        style.save(drawing.figure, drawing.data, stem)
    caption = f"{spec.description} {drawing.note}"
    replace_text(Path(f"{stem}.txt"), f"{caption}\n")
    replace_text(Path(f"{stem}.tex"), f"{latex(caption)}%\n")
    return drawing.figure
