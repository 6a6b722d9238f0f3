"""The parts in which records are parsed and estimated: one case on one site."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tare import layout
from tare.errors import TareError
from tare.figure_spec import FigureSpec
from tare.study.looks import with_looks
from tare.study.plan import Comparison, Plan
from tare.study.sizes import sizes_file, with_sizes

# The one part of a study without cases, such as that of the imported logs.
_WHOLE = "all"
PARSED = "rows.json"
ESTIMATED = ".estimated"
TABLES = ("overhead", "contrasts", "measurements", "comparisons", "runs", "usage", "provenance")


@dataclass(frozen=True, eq=False)
class Part:
    plan: Plan
    # The case's slug. After an `@`, a mask in hexadecimal picks some of its runtimes.
    name: str
    comparisons: Sequence[Comparison]

    @cached_property
    def folder(self) -> Path:
        return layout.RESULTS / self.plan.study / "cases" / self.plan.site.label / self.name

    @cached_property
    def tables(self) -> Path:
        """One folder, since each input of each figure costs Snakemake time in a large study."""
        return self.folder / "tables"

    @property
    def parsed_stamp(self) -> Path:
        return self.folder / ".parsed"


class Parts:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._by_case: dict[str, list[Comparison]] = {}
        for comparison in plan.comparisons:
            self._by_case.setdefault(comparison.case.slug, []).append(comparison)
        self._known: dict[str, Part] = {}
        self._elsewhere: dict[str, Parts] = {}

    def named(self, name: str) -> Part:
        if name not in self._known:
            slug, _, mask = name.partition("@")
            if slug not in (self._by_case or [_WHOLE]):
                raise TareError(f"the study has no case '{slug}'.", "ask for a table or a figure.")
            own = enumerate(self._by_case.get(slug, ()))
            chosen = [each for bit, each in own if not mask or int(mask, 16) >> bit & 1]
            self._known[name] = Part(self.plan, name, chosen)
        return self._known[name]

    def whole(self, comparisons: Sequence[Comparison]) -> list[Part]:
        """The cases of these, each with all of its runtimes."""
        slugs = dict.fromkeys(comparison.case.slug for comparison in comparisons)
        return [self.named(slug) for slug in slugs or [*self._by_case, _WHOLE][:1]]

    def narrowed(self, part: Part, comparisons: Sequence[Comparison]) -> Part:
        mask = sum(1 << bit for bit, each in enumerate(part.comparisons) if each in comparisons)
        return self.named(f"{part.name}@{mask:x}")

    def on(self, label: str) -> "Parts":
        """Another site's records are read, never measured."""
        if label == self.plan.site.label:
            return self
        if label not in self._elsewhere:
            plan, site = self.plan, replace(self.plan.site, label=label)
            moved = [
                replace(c, site=site, design={k: v for k, v in c.design.items() if k != "pilot"})
                for c in plan.comparisons
            ]
            sized = with_sizes(moved, sizes_file(label, plan.study, plan.scale))
            other = replace(plan, site=site, comparisons=sized, measure=False)
            self._elsewhere[label] = Parts(with_looks(other))
        return self._elsewhere[label]

    def other_sites(self, spec: FigureSpec) -> list["Parts"]:
        if spec.kind != "sites":
            return []
        labels = spec.sites or sorted(path.name for path in layout.RAW.glob("*") if path.is_dir())
        return [self.on(label) for label in labels if label != self.plan.site.label]
