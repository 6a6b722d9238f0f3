"""Checks each arm of `explain` against its records, and writes explanation.tsv."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tare.analysis.causes.accounting import ArmEvidence, Explained, Key, explanation_table
from tare.analysis.causes.advice import line_to_paste
from tare.analysis.samples import with_samples
from tare.analysis.tables import OVERHEAD_COLUMNS, read_table, write_table
from tare.measure import traits
from tare.records.observed import KERNEL, WAITING
from tare.records.progress import ComparisonProgress
from tare.records.record import read_paired
from tare.records.shapes import Paired
from tare.records.site_state import SiteState
from tare.study import trait_names
from tare.study.arms import DIAGNOSED, Arm, arms_by_comparison
from tare.study.diagnosis import Diagnosis, Suspect
from tare.study.factors import Factor
from tare.study.plan import Comparison, Plan

_CAUSES = {
    trait_names.SECCOMP,
    trait_names.STORE_BYPASS,
    trait_names.USER_NAMESPACE,
    trait_names.NETWORK_NAMESPACE,
    trait_names.WORKING_FOLDER,
}

_NOTABLE_SHARE = 0.3

_Records = Sequence[Paired]
_RecordsOf = Callable[[Comparison], _Records]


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


def _finding(explained: _Records) -> str:
    """For a factor of the runtime, whose cost lies outside the program's own code."""
    seen = next((stored.observed for stored in explained if stored.observed), None)
    if not seen or not seen["native"].is_warm:
        return ""
    native, other = seen["native"], seen["runtime"]
    extra = other.seconds - native.seconds
    more = {
        place: other.time.get(place, 0) - native.time.get(place, 0) for place in (WAITING, KERNEL)
    }
    place = max(more, key=lambda each: more[each])
    if extra <= 0 or more[place] < _NOTABLE_SHARE * extra:
        return ""
    share = f"{min(1, more[place] / extra):.0%} of the extra time"
    if place == KERNEL:
        return f"{share} is in the kernel."
    return f"{share} is spent waiting. The image is read through {other.image_filesystem}."


def _of_suspect(suspect: Suspect, arm: Comparison, records: _Records) -> ArmEvidence:
    is_confirmed = all(stored.change == arm.change for stored in records)
    evidence = "its processes showed the change in an untimed run"
    evidence = evidence if is_confirmed else "its records are of another change"
    found = ArmEvidence(_key(arm), suspect.what, False, suspect.cure, evidence, is_confirmed)
    return replace(found, finding=suspect.finding, change=suspect.words)


def _of_factor(
    factor: Factor, arm: Comparison, records: _Records, explained: _Records
) -> ArmEvidence:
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
        _key(arm),
        *(factor.title, factor.is_alone, factor.cure, evidence, is_confirmed, is_present),
        changes=frozenset(_CAUSES.intersection(changes)),
        obstacle="" if records else _obstacle(arm),
        finding=_finding(explained),
        change=factor.change or f"no {factor.title}",
    )


def _diagnosis(records: _Records) -> Diagnosis:
    return next((stored.diagnosis for stored in records if stored.block == 1), Diagnosis())


def _evidence(
    explained: _Records, arms: Sequence[Arm], records_of: _RecordsOf
) -> Iterator[ArmEvidence]:
    """Each suspect's arm is set against the one before it, and the runtime's against the last."""
    suspects, last = iter(_diagnosis(explained).promising), None
    for each in arms:
        arm, against = each.comparison, last
        if each.factor:
            found = _of_factor(each.factor, arm, records_of(arm), explained)
        elif suspect := next(suspects, None):
            found, last = _of_suspect(suspect, arm, records_of(arm)), _key(arm)
        else:
            continue
        against = against if DIAGNOSED in arm.design else None
        yield replace(found, against=against, command="" if found.is_alone else line_to_paste(arm))


def explained(comparison: Comparison, arms: Sequence[Arm], records_of: _RecordsOf) -> Explained:
    records = records_of(comparison)
    witnessed = "; ".join(f"{name}: {value}" for name, value in traits.seen_in(records).items())
    evidence = list(_evidence(records, arms, records_of))
    return Explained(_key(comparison), witnessed, evidence, _diagnosis(records).without_arm)


def write_explanation(plan: Plan, folder: Path) -> None:
    """`folder` holds the study's tables."""
    found = [explained(*each, _records) for each in arms_by_comparison(plan.comparisons).items()]
    overhead = read_table(folder / "overhead.tsv", OVERHEAD_COLUMNS)
    rows = with_samples(overhead, read_table(folder / "measurements.tsv", as_categories=True))
    write_table(explanation_table(rows, found), folder / "explanation.tsv")
