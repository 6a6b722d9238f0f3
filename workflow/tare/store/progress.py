"""How far a plan has come, from the files under results/ alone."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tare import layout
from tare.errors import TareError
from tare.ids import spec_id
from tare.store.site_state import SiteState
from tare.study.arms import is_arm
from tare.study.plan import Block, Comparison, Plan
from tare.study.site import RuntimeChoice
from tare.study.trial import trial_settings


def _names_in(folder: Path) -> list[str]:
    with suppress(FileNotFoundError):
        return sorted(os.listdir(folder))
    return []


@dataclass(frozen=True)
class ComparisonProgress:
    comparison: Comparison
    done: list[Block]
    missing: list[Block]
    # Of every failed attempt, oldest first, also where a later one succeeded.
    evidence: dict[Block, list[Path]]

    @property
    def failed(self) -> list[Block]:
        return [block for block in self.missing if block in self.evidence]

    @classmethod
    def of(cls, comparison: Comparison) -> "ComparisonProgress":
        stored = set(_names_in(layout.RAW / comparison.folder))
        by_stem = {block.file_stem: block for block in comparison.blocks}
        evidence: dict[Block, list[Path]] = {}
        for name in _names_in(failed := layout.FAILED / comparison.folder):
            if block := by_stem.get("-".join(name.split("-")[:2])):
                evidence.setdefault(block, []).append(failed / name)
        done = [block for stem, block in by_stem.items() if f"{stem}.json" in stored]
        missing = [block for stem, block in by_stem.items() if f"{stem}.json" not in stored]
        return cls(comparison, done, missing, evidence)


class Progress:
    def __init__(self, plan: Plan, comparisons: Iterable[Comparison] | None = None) -> None:
        self.plan = plan
        self.site_state = SiteState(plan.site.label)
        chosen = plan.comparisons if comparisons is None else comparisons
        self._all = [ComparisonProgress.of(comparison) for comparison in chosen]
        self.broken = {
            runtime.name: TareError(trial["cause"], trial["remedy"])
            for runtime in {each.comparison.runtime for each in self._all if each.missing}
            if not (trial := self.site_state.preflight(runtime.name)).get("works", True)
        }

    def is_left_out(self, runtime: RuntimeChoice) -> bool:
        return self.plan.skip_unavailable and runtime.name in self.broken

    def is_settled_as_broken(self, runtime: RuntimeChoice) -> bool:
        """Only a study that can do without a runtime takes an earlier preflight's word."""
        if not self.is_left_out(runtime) or self.plan.recheck:
            return False
        stored = self.site_state.preflight(runtime.name)["settings"]
        return bool(stored == trial_settings(self.plan.site, runtime))

    def __iter__(self) -> Iterator[ComparisonProgress]:
        """All but those that are left out and have nothing to show."""
        return (e for e in self._all if e.done or not self.is_left_out(e.comparison.runtime))

    def to_measure(self) -> list[ComparisonProgress]:
        settled = {n for n in self.broken if self.is_settled_as_broken(self.plan.runtimes[n])}
        return [e for e in self._all if e.missing and e.comparison.runtime.name not in settled]

    def gaps(self) -> list[ComparisonProgress]:
        def is_excused(c: Comparison) -> bool:
            return self.is_left_out(c.runtime) or (is_arm(c) and c.runtime.name in self.broken)

        return [e for e in self if e.missing and not is_excused(e.comparison)]

    def imported_records(self) -> list[Path]:
        return sorted((layout.RAW / self.plan.site.label / "imported").rglob("*.json"))

    def digest(self) -> str:
        """Changes whenever the tables would."""
        state = [
            [
                (case := each.comparison.case).name,
                case.workload.parameters,
                case.margin,
                case.absolute_margin,
                each.comparison.spec,
                each.comparison.n_blocks,
                each.comparison.design,
                each.comparison.runtime.name in self.broken,
                [block.number for block in each.done],
                [file.name for files in each.evidence.values() for file in files],
            ]
            for each in self
        ]
        files = [block.record for each in self for block in each.done]
        # A record that was deleted and measured again has its old name, but not its old size.
        sizes = [(file.name, file.stat().st_size) for file in files or self.imported_records()]
        return spec_id({"site": self.plan.site.label, "state": state, "records": sizes})
