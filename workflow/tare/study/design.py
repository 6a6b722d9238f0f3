"""Additions to the comparisons that a study lists: the arms of `explain`, and budgeted sizes."""

from collections.abc import Mapping
from typing import Any

from tare.study.arms import with_arms
from tare.study.plan import Comparison
from tare.study.sizes import sizes_file, with_sizes


def apply_design(comparisons: list[Comparison], settings: Mapping[str, Any]) -> list[Comparison]:
    comparisons = with_arms(comparisons)
    if settings["blocks"] or not settings["budgeted"]:
        return comparisons
    sized = with_sizes(comparisons, sizes_file(*(settings[k] for k in ("site", "study", "scale"))))
    return [own if own.is_auto else new for own, new in zip(comparisons, sized, strict=True)]
