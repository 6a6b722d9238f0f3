"""A plan: each case's comparisons with native, and their blocks, with their ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from tare import layout
from tare.base.ids import spec_id
from tare.images.recipe import Image
from tare.study.case import Case
from tare.study.claim_spec import Claims
from tare.study.diagnosis import Change
from tare.study.site import RuntimeChoice, Site


@dataclass(frozen=True, eq=False)
class Comparison:
    """One case under one runtime, against native."""

    site: Site
    case: Case
    runtime: RuntimeChoice
    image: Image
    n_blocks: int
    # What `study/design.py` wants the records and the analysis to know. Not part of an id.
    design: Mapping[str, Any] = field(default_factory=dict)
    # Of an arm. It follows from a record, so it is not part of an id either.
    change: Change = field(default_factory=Change)

    @property
    def is_auto(self) -> bool:
        """Whether it has `blocks: auto`. Then `n_blocks` is the look that it has come to."""
        return bool(self.design.get("auto"))

    @cached_property
    def spec(self) -> dict[str, Any]:
        return {**self.case.spec, "runtime": self.runtime.spec}

    @cached_property
    def id(self) -> str:
        return spec_id(self.spec)

    @cached_property
    def folder(self) -> Path:
        """Under results/raw and results/failed alike."""
        case = f"{self.case.benchmark_name}-{self.case.id[:8]}"
        return Path(self.site.label, case, self.runtime.name)

    @cached_property
    def blocks(self) -> list["Block"]:
        return [Block(self, number) for number in range(1, self.n_blocks + 1)]

    def __str__(self) -> str:
        return f"{self.case.name} under {self.runtime.name}"


@dataclass(frozen=True, eq=False)
class Block:
    comparison: Comparison
    number: int

    @property
    def spec(self) -> dict[str, Any]:
        return {**self.comparison.spec, "block": self.number}

    @cached_property
    def id(self) -> str:
        return spec_id(self.spec)

    @cached_property
    def file_stem(self) -> str:
        return f"{self.number:03d}-{self.id}"

    @property
    def record(self) -> Path:
        return layout.RAW / self.comparison.folder / f"{self.file_stem}.json"

    def __str__(self) -> str:
        return f"{self.comparison}, block {self.number}"


@dataclass(frozen=True)
class Plan:
    study: str
    site: Site
    comparisons: Sequence[Comparison]
    description: str = ""
    scale: str = "full"
    margin: float = 2.0
    skip_unavailable: bool = False
    measure: bool = True
    recheck: bool = False
    # In node-seconds.
    budget: float | None = None
    claims: Claims = field(default_factory=Claims)
    # As `study/figures.py` reads them.
    figures: Any = None
    # Cases that need a program or an input which the site has not supplied, and the remedy.
    unsupplied: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def blocks(self) -> list[Block]:
        return [block for comparison in self.comparisons for block in comparison.blocks]

    @cached_property
    def runtimes(self) -> Mapping[str, RuntimeChoice]:
        return {c.runtime.name: c.runtime for c in self.comparisons}

    @cached_property
    def twins(self) -> Mapping[str, list[Comparison]]:
        """By id. Cases that do the same work share their records, and each reads them its way."""
        by_id: dict[str, list[Comparison]] = {}
        for comparison in self.comparisons:
            by_id.setdefault(comparison.id, []).append(comparison)
        return by_id
