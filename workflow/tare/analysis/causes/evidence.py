"""Checks each arm of `explain` against its records, and writes explanation.tsv."""

from collections.abc import Sequence
from pathlib import Path

from tare.analysis.causes.accounting import ArmEvidence, Explained, Key, explanation_table
from tare.analysis.samples import with_samples
from tare.analysis.tables import OVERHEAD_COLUMNS, read_table, write_table
from tare.measure import traits
from tare.records.progress import ComparisonProgress
from tare.records.record import read_paired
from tare.records.shapes import Paired
from tare.records.site_state import SiteState
from tare.study import trait_names
from tare.study.arms import Arm, arms_by_comparison
from tare.study.plan import Comparison, Plan

_CAUSES = {
    trait_names.SECCOMP,
    trait_names.STORE_BYPASS,
    trait_names.USER_NAMESPACE,
    trait_names.NETWORK_NAMESPACE,
    trait_names.WORKING_FOLDER,
}

_Records = Sequence[Paired]


def _key(comparison: Comparison) -> Key:
    case = comparison.case
    return comparison.site.label, case.benchmark_name, case.name, comparison.runtime.name


def _records(comparison: Comparison) -> _Records:
    return [read_paired(block.record) for block in ComparisonProgress.of(comparison).done]


def _all_have(trait: str, records: _Records) -> bool:
    return all(trait in traits.traits_of(stored) for stored in records)


def _command_line(stored: Paired) -> str:
    return next(" ".join(run["command"]) for run in stored.runs if run["side"] == "runtime")


def _obstacle(comparison: Comparison) -> str:
    return str(SiteState(comparison.site.label).preflight(comparison.runtime.name).get("cause", ""))


def _evidence(arm: Arm, explained: _Records) -> ArmEvidence:
    factor, records = arm.factor, _records(arm.comparison)
    before, after = {} if factor.is_alone else traits.seen_in(explained), traits.seen_in(records)
    changes = [name for name in before | after if before.get(name) != after.get(name)]
    others = ", ".join(name for name in changes if name != factor.trait)
    is_present = not factor.is_alone or _all_have(factor.trait, explained)
    if not factor.trait:
        # The witness sees neither a quota nor what lies under an overlay.
        counts = [[_command_line(r).count(factor.words) for r in rs] for rs in (explained, records)]
        is_confirmed = min(counts[0], default=0) > max(counts[1], default=0)
        evidence = f"the recorded command lines {'show' if is_confirmed else 'do not show'} it gone"
        evidence += f"; the witness saw {others or 'nothing'} change"
    else:
        is_confirmed = (
            _all_have(factor.trait, records)
            if factor.is_alone
            else _all_have(factor.trait, explained) and factor.trait not in after
        )
        verb = "saw" if is_confirmed else "did not see"
        evidence = f"the witness {verb} {factor.trait} change"
        evidence += f"; also changed: {others}" if others else ""
    return ArmEvidence(
        _key(arm.comparison),
        *(factor.title, factor.is_alone, factor.cure, evidence, is_confirmed, is_present),
        changes=frozenset(_CAUSES.intersection(changes)),
        obstacle="" if records else _obstacle(arm.comparison),
    )


def _explained(comparison: Comparison, arms: Sequence[Arm]) -> Explained:
    records = _records(comparison)
    witnessed = "; ".join(f"{name}: {value}" for name, value in traits.seen_in(records).items())
    return Explained(_key(comparison), witnessed, [_evidence(arm, records) for arm in arms])


def write_explanation(plan: Plan, folder: Path) -> None:
    """`folder` holds the study's tables."""
    explained = [_explained(*each) for each in arms_by_comparison(plan.comparisons).items()]
    overhead = read_table(folder / "overhead.tsv", OVERHEAD_COLUMNS)
    rows = with_samples(overhead, read_table(folder / "measurements.tsv", as_categories=True))
    write_table(explanation_table(rows, explained), folder / "explanation.tsv")
