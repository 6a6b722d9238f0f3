"""A study's named figures and sets of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from tare.study.document import Document
from tare.study.plan import Comparison


def read_figures(
    document: Document, study: Mapping[str, Any], comparisons: Sequence[Comparison]
) -> Mapping[str, Any]:
    return {"figures": study["figures"], "figure_sets": study["figure_sets"]}
