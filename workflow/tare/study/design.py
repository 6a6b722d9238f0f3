"""Additions to the comparisons that a study lists."""

from collections.abc import Mapping
from typing import Any

from tare.study.arms import with_arms
from tare.study.plan import Comparison


def apply_design(comparisons: list[Comparison], settings: Mapping[str, Any]) -> list[Comparison]:
    return with_arms(comparisons)
