"""The parts in which records are parsed and estimated: one case on one site, or a few."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tare import layout
from tare.analysis.rows import rows
from tare.base.errors import TareError
from tare.base.figure_spec import FigureSpec, matches
from tare.records.record import read_paired, record_files
from tare.study.case import Case
from tare.study.looks import with_looks
from tare.study.plan import Comparison, Plan
from tare.study.sizes import sizes_file, with_sizes

# The one part of a study without cases, such as that of the imported logs.
_WHOLE = "all"
# A job spends longer on loading its libraries than on a case, so a large study groups them.
_MOST_PARTS = 16
PARSED = "rows.json"
TABLES = ("overhead", "contrasts", *rows.TABLES)


@dataclass(frozen=True, eq=False)
class Part:
    plan: Plan
    # The case's slug, or a group's name. After an `@`, a hexadecimal mask picks comparisons.
    name: str
    comparisons: Sequence[Comparison]

    @cached_property
    def folder(self) -> Path:
        return layout.RESULTS / self.plan.study / "cases" / self.plan.site.label / self.name

    @cached_property
    def tables(self) -> Path:
        """One folder, since each input of each figure costs Snakemake time in a large study."""
        return self.folder / "tables"


def _as_measured_on(label: str, cases: Sequence[Case]) -> dict[Case, Case]:
    """Each case with the version of its program that the site ran, where that leaves no doubt."""

    def folder(case: Case) -> Path:
        return layout.RAW / label / f"{case.benchmark_name}-{case.id[:8]}"

    lacking = [case for case in cases if case.supply and not folder(case).exists()]
    own, versions = set(map(folder, cases)), set()
    for benchmark in {case.benchmark_name for case in lacking}:
        for other in set((layout.RAW / label).glob(f"{benchmark}-*")) - own:
            with suppress(TareError, IndexError, KeyError):
                versions.add(read_paired(record_files(other)[0]).spec["program"]["version"])
    found = {case: case for case in cases}
    for case in lacking:
        assert case.supply
        each = (replace(case, supply=replace(case.supply, version=v)) for v in versions)
        if len(measured := [old for old in each if folder(old).exists()]) == 1:
            found[case] = measured[0]
    return found


class Parts:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        by_case: dict[str, list[Comparison]] = {}
        for comparison in plan.comparisons:
            by_case.setdefault(comparison.case.slug, []).append(comparison)
        size = math.ceil(len(by_case) / _MOST_PARTS)
        self._name_of = {
            slug: slug if size == 1 else f"cases_{index // size + 1}"
            for index, slug in enumerate(by_case)
        }
        self._by_name: dict[str, list[Comparison]] = {}
        for slug, name in self._name_of.items():
            self._by_name.setdefault(name, []).extend(by_case[slug])
        self._known: dict[str, Part] = {}
        self._elsewhere: dict[str, Parts] = {}

    def named(self, name: str) -> Part:
        if name not in self._known:
            slug, _, mask = name.partition("@")
            if slug not in (self._by_name or [_WHOLE]):
                raise TareError(f"the study has no case '{slug}'.", "ask for a table or a figure.")
            own = enumerate(self._by_name.get(slug, ()))
            chosen = [each for bit, each in own if not mask or int(mask, 16) >> bit & 1]
            self._known[name] = Part(self.plan, name, chosen)
        return self._known[name]

    def whole(self, comparisons: Sequence[Comparison]) -> list[Part]:
        """The parts that hold these."""
        slugs = dict.fromkeys(self._name_of[each.case.slug] for each in comparisons)
        return [self.named(slug) for slug in slugs or [*self._by_name, _WHOLE][:1]]

    def narrowed(self, part: Part, comparisons: Sequence[Comparison]) -> Part:
        mask = sum(1 << bit for bit, each in enumerate(part.comparisons) if each in comparisons)
        return self.named(f"{part.name}@{mask:x}")

    def on(self, label: str) -> "Parts":
        """Another site's records are read, never measured."""
        if label == self.plan.site.label:
            return self
        if label not in self._elsewhere:
            plan, site = self.plan, replace(self.plan.site, label=label)
            cases = _as_measured_on(label, list(dict.fromkeys(c.case for c in plan.comparisons)))
            moved = [replace(c, site=site, case=cases[c.case]) for c in plan.comparisons]
            sized = with_sizes(moved, sizes_file(label, plan.study, plan.scale))
            other = replace(plan, site=site, comparisons=sized, measure=False)
            self._elsewhere[label] = Parts(with_looks(other))
        return self._elsewhere[label]

    def other_sites(self, spec: FigureSpec) -> list["Parts"]:
        if spec.kind != "sites":
            return []
        measured = sorted(path.name for path in layout.RAW.glob("*") if path.is_dir())
        labels = (label for label in measured if matches(label, spec.sites))
        return [self.on(label) for label in labels if label != self.plan.site.label]
