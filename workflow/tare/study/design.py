"""Additions to the comparisons that a study lists: the arms of `explain`, and earlier sizes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tare.base.looks import LOOKS
from tare.study.arms import with_arms
from tare.study.plan import Comparison
from tare.study.sizes import sizes_file, with_sizes


def apply_design(comparisons: list[Comparison], settings: Mapping[str, Any]) -> list[Comparison]:
    # Records keep the design, so this tells them from those of an earlier release.
    comparisons = [replace(c, design={**c.design, "looks": LOOKS}) for c in with_arms(comparisons)]
    if settings["blocks"]:
        return comparisons
    return with_sizes(comparisons, sizes_file(*(settings[k] for k in ("site", "study", "scale"))))
