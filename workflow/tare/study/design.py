"""Additions to the comparisons that a study lists."""

from collections.abc import Mapping
from typing import Any

from tare.study.plan import Comparison


def apply_design(comparisons: list[Comparison], settings: Mapping[str, Any]) -> list[Comparison]:
    return comparisons
