"""How far a plan has come, from the files under results/ alone."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tare import layout
from tare.base.errors import TareError
from tare.base.ids import spec_id
from tare.records.checked import Intact, check_records
from tare.records.origin import first_machine, foreign
from tare.records.record import IMPORTED, imported_folder, names_in, read_imported, record_files
from tare.records.site_state import SiteState
from tare.study.arms import is_arm
from tare.study.looks import FINISHED, stored_looks
from tare.study.plan import Block, Comparison, Plan
from tare.study.site import RuntimeChoice
from tare.study.trial import trial_settings


def _file_digest(path: Path) -> str:
    with suppress(OSError):
        return hashlib.sha256(path.read_bytes()).hexdigest()
    return ""


def site_machine(label: str) -> dict[str, str]:
    """The machine that a label stands for."""
    if facts := SiteState(label).stored("machine"):
        return facts
    origins = []
    for folder in (layout.RAW / label).glob("*-*/*"):
        names = (name for name in names_in(folder) if name.endswith(".json"))
        found = check_records(folder, names).values()
        origins += [each.origin for each in found if isinstance(each, Intact)]
    return first_machine(origins)


def _evidence_of(comparison: Comparison) -> dict[Block, list[Path]]:
    by_stem = {block.file_stem: block for block in comparison.blocks}
    evidence: dict[Block, list[Path]] = {}
    for name in names_in(failed := layout.FAILED / comparison.folder):
        if name.endswith(".json") and (block := by_stem.get("-".join(name.split("-")[:2]))):
            evidence.setdefault(block, []).append(failed / name)
    return evidence


@dataclass(frozen=True)
class ComparisonProgress:
    """Each block is done, missing or damaged."""

    comparison: Comparison
    done: list[Block] = field(default_factory=list)
    missing: list[Block] = field(default_factory=list)
    # Of every failed attempt, oldest first, also where a later one succeeded.
    evidence: dict[Block, list[Path]] = field(default_factory=dict)
    # A file has the block's name and cannot be trusted. Nothing overwrites it, so the block is
    # not measured until the user has set it aside.
    damaged: dict[Block, TareError] = field(default_factory=dict)
    # Done blocks from another machine than the site's, which `accept_drift` lets in.
    foreign: list[Block] = field(default_factory=list)
    # Of the content of each done block's record.
    digests: list[str] = field(default_factory=list)

    @property
    def failed(self) -> list[Block]:
        return [block for block in self.missing if block in self.evidence]

    @classmethod
    def of(
        cls, comparison: Comparison, machine: dict[str, str] | None = None
    ) -> "ComparisonProgress":
        """`machine` is the `site_machine`, for a caller that knows it already."""
        if machine is None:
            machine = site_machine(comparison.site.label)
        progress = cls(comparison, evidence=_evidence_of(comparison))
        blocks = {f"{block.file_stem}.json": block for block in comparison.blocks}
        folder = layout.RAW / comparison.folder
        found = check_records(folder, (name for name in names_in(folder) if name in blocks))
        for name, block in blocks.items():
            if (checked := found.get(name)) is None:
                progress.missing.append(block)
            elif isinstance(checked, TareError):
                progress.damaged[block] = checked
            else:
                progress._add(block, checked, checked.origin.differences(machine))
        return progress

    def _add(self, block: Block, intact: Intact, differences: list[str]) -> None:
        if differences and not self.comparison.site.accept_drift:
            self.damaged[block] = foreign(block.record, differences)
            return
        self.done.append(block)
        self.digests.append(intact.digest)
        if differences:
            self.foreign.append(block)

    def digest(self, broken: TareError | None = None) -> str:
        """Changes whenever its rows would. `broken` is why its runtime does not work."""
        comparison, case = self.comparison, self.comparison.case
        evidence = (file for files in self.evidence.values() for file in files)
        return spec_id(
            {
                "case": [comparison.site.label, case.name, comparison.spec, vars(case.workload)],
                "margins": [case.margin, case.absolute_margin],
                "primary": case.benchmark.primary(case.workload),
                "design": [comparison.n_blocks, comparison.design],
                "broken": broken.cause if broken and self.missing else "",
                "records": self.digests,
                "foreign": len(self.foreign),
                "damaged": [error.cause for error in self.damaged.values()],
                "evidence": [(file.name, _file_digest(file)) for file in evidence],
            }
        )


@dataclass(frozen=True)
class ImportedProgress:
    """A site's imported logs."""

    done: list[Path] = field(default_factory=list)
    damaged: dict[Path, TareError] = field(default_factory=dict)
    digests: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, site: str) -> "ImportedProgress":
        progress = cls()
        for path in record_files(imported_folder(site)):
            try:
                progress.digests.append(read_imported(path).digest)
                progress.done.append(path)
            except TareError as error:
                progress.damaged[path] = error
        return progress

    def digest(self, margin: float) -> str:
        """Changes whenever the rows would."""
        damaged = [error.cause for error in self.damaged.values()]
        return spec_id({"records": self.digests, "damaged": damaged, "margin": margin})


class Progress:
    def __init__(self, plan: Plan, comparisons: Iterable[Comparison] | None = None) -> None:
        self.plan = plan
        self.site_state = SiteState(plan.site.label)
        chosen = plan.comparisons if comparisons is None else comparisons
        machine = site_machine(plan.site.label)
        self._all = [
            ComparisonProgress.of(comparison, machine)
            for comparison in chosen
            if comparison.n_blocks
        ]
        self.broken = {
            runtime.name: TareError(trial["cause"], trial["remedy"])
            for runtime in {each.comparison.runtime for each in self._all if each.missing}
            if not (trial := self.site_state.preflight(runtime.name)).get("works", True)
        }

    def is_left_out(self, runtime: RuntimeChoice) -> bool:
        return self.plan.skip_unavailable and runtime.name in self.broken

    def _would_fail_again(self, runtime: RuntimeChoice) -> bool:
        if runtime.name not in self.broken or self.plan.recheck:
            return False
        stored = self.site_state.preflight(runtime.name)["settings"]
        return bool(stored == trial_settings(self.plan.site, runtime))

    def __iter__(self) -> Iterator[ComparisonProgress]:
        """All but those that are left out and have nothing to show."""
        return (
            each
            for each in self._all
            if each.done or each.damaged or not self.is_left_out(each.comparison.runtime)
        )

    def to_measure(self) -> list[ComparisonProgress]:
        """Only a study that can do without a runtime takes an earlier preflight's word.

        Any study can do without an arm. That may have failed with the runtime which it changes,
        so it is tried again beside other work.
        """
        failing = {n for n in self.broken if self._would_fail_again(self.plan.runtimes[n])}
        settled = failing if self.plan.skip_unavailable else set()
        found = [e for e in self._all if e.missing and e.comparison.runtime.name not in settled]
        hopeless = (is_arm(e.comparison) and e.comparison.runtime.name in failing for e in found)
        return [] if all(hopeless) else found

    def gaps(self) -> list[ComparisonProgress]:
        def is_excused(c: Comparison) -> bool:
            return self.is_left_out(c.runtime) or (is_arm(c) and c.runtime.name in self.broken)

        return [e for e in self if e.damaged or (e.missing and not is_excused(e.comparison))]

    @cached_property
    def look_bases(self) -> dict[str, str]:
        """By the id of each `auto` comparison: changes whenever its decision to stop could."""
        plan, own = self.plan, defaultdict(list)
        for each in self._all:
            if each.comparison.is_auto:
                own[each.comparison.id].append([each.digest(), each.comparison.case.weight])
        # A claim may keep one comparison going for what another shows.
        claims = [repr(plan.claims), self.digest()] if own and plan.claims else []
        shared = {"budget": plan.budget, "claims": claims}
        return {key: spec_id({"own": digests, **shared}) for key, digests in own.items()}

    def to_look_at(self) -> list[ComparisonProgress]:
        """Those with `blocks: auto` whose look is whole, and not known to be their last."""
        looks = stored_looks(self.plan)

        def has_stopped(comparison: Comparison) -> bool:
            look = looks.get(comparison.id)
            is_current = look and look.stopped and look.basis == self.look_bases[comparison.id]
            return bool(is_current or comparison.design.get(FINISHED))

        whole = (each for each in self if each.comparison.is_auto and not each.missing)
        return [each for each in whole if not has_stopped(each.comparison)]

    @cached_property
    def imported(self) -> ImportedProgress:
        """Empty unless the study is that of the imported logs."""
        is_imported = self.plan.study == IMPORTED
        return ImportedProgress.of(self.plan.site.label) if is_imported else ImportedProgress()

    def imported_records(self) -> list[Path]:
        return self.imported.done

    def digest(self) -> str:
        """Changes whenever the tables would."""
        paired = [each.digest(self.broken.get(each.comparison.runtime.name)) for each in self]
        return spec_id({"paired": paired, "imported": self.imported.digest(self.plan.margin)})
