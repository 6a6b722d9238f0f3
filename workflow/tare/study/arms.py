"""The comparisons that `explain: true` adds, each with one thing changed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from tare import layout
from tare.base.errors import TareError
from tare.study.case import Case
from tare.study.diagnosis import MOST_CHANGES, Diagnosis
from tare.study.factors import OWN_LAYER, Factor, changed_runtime, factors_of
from tare.study.plan import Block, Comparison
from tare.study.site import LAYER_STORAGE, LOCAL_STORAGE, RuntimeChoice

# In an arm's design: the record, below its site's, whose diagnosis gives its changes, and how
# many of those it is there to measure. Without that number it takes them all.
DIAGNOSED, _CHANGES = "diagnosed", "changes"


@dataclass(frozen=True)
class Arm:
    # None for one that measures a suspect of the diagnosis.
    factor: Factor | None
    comparison: Comparison


def is_arm(comparison: Comparison) -> bool:
    """Whether only `explain` asked for it."""
    return bool(comparison.design.get("arm"))


def is_explained(comparison: Comparison) -> bool:
    is_asked_for = comparison.case.explain and not is_arm(comparison)
    return is_asked_for and comparison.runtime.kind.is_container


def _work(case: Case, runtime: RuntimeChoice) -> tuple[object, ...]:
    return case.slug, runtime.base, runtime.flags, runtime.binary


def arms_by_comparison(comparisons: Sequence[Comparison]) -> dict[Comparison, list[Arm]]:
    """Where one of `comparisons` does an arm's work already, it is that arm."""
    unchanged = [each for each in comparisons if DIAGNOSED not in each.design]
    known = {_work(each.case, each.runtime): each for each in reversed(unchanged)}
    by_name = {(each.case.slug, each.runtime.name): each for each in comparisons}
    cases = {each.case.id: each.case for each in comparisons}
    # A site may have given flags to the runtime of that name, and a plan holds one of each name.
    runtimes = {each.runtime.name: each.runtime for each in comparisons}

    def arm(explained: Comparison, factor: Factor, case: Case, runtime: RuntimeChoice) -> Arm:
        case = case if case is explained.case else cases.setdefault(case.id, case)
        runtime = runtimes.get(runtime.name, runtime)
        new = replace(
            explained, case=case, runtime=runtime, design={**explained.design, "arm": True}
        )
        if explained.case.is_diagnosed and not factor.is_alone:
            return Arm(factor, changed(explained, new))
        return Arm(factor, known.setdefault(_work(case, runtime), new))

    def changed(explained: Comparison, new: Comparison, **more: int) -> Comparison:
        first = str(Block(explained, 1).record.relative_to(layout.RAW / explained.site.label))
        new = replace(new, design={**new.design, "arm": True, DIAGNOSED: first, **more})
        return by_name.get((new.case.slug, new.runtime.name), new)

    found = {}
    for each in filter(is_explained, comparisons):
        case, runtime = each.case, each.runtime
        found[each] = [arm(each, factor, case, other) for factor, other in factors_of(runtime)]
        if case.storage == LAYER_STORAGE:
            name, slug = f"{case.name} +bind", f"{case.slug}+bind"
            bound = replace(case, storage=LOCAL_STORAGE, name=name, slug=slug, explain=False)
            found[each].insert(0, arm(each, OWN_LAYER, bound, runtime))
        for count in range(MOST_CHANGES if case.is_diagnosed else 0, 0, -1):
            new = replace(each, runtime=changed_runtime(runtime, count))
            found[each].insert(0, Arm(None, changed(each, new, **{_CHANGES: count})))
    return found


def with_arms(comparisons: Sequence[Comparison]) -> list[Comparison]:
    arms = (arm.comparison for arms in arms_by_comparison(comparisons).values() for arm in arms)
    return list(dict.fromkeys([*comparisons, *arms]))


@dataclass(frozen=True)
class _Holder:
    diagnosis: Diagnosis = field(default_factory=Diagnosis)


def diagnosing_record(comparison: Comparison) -> Path | None:
    name = comparison.design.get(DIAGNOSED)
    return layout.RAW / comparison.site.label / name if name else None


def _stored_diagnosis(arm: Comparison) -> Diagnosis | None:
    """None until that record is there. Damage is reported where the tables are made."""
    with suppress(OSError, msgspec.DecodeError, RecursionError):
        if record := diagnosing_record(arm):
            return msgspec.json.decode(record.read_bytes(), type=_Holder).diagnosis
    return None


def with_change(arm: Comparison, diagnosis: Diagnosis | None = None) -> Comparison:
    """An arm for which there is no suspect gets no blocks. Any other comparison stays as it is."""
    if DIAGNOSED not in arm.design or not (diagnosis := diagnosis or _stored_diagnosis(arm)):
        return arm
    count = arm.design.get(_CHANGES)
    if count and count > len(diagnosis.promising):
        return replace(arm, n_blocks=0, design={**arm.design, "auto": False})
    return replace(arm, change=diagnosis.change(count or MOST_CHANGES))


def why_not_now(comparison: Comparison) -> TareError | None:
    """An arm's jobs are planned before it is known what it changes, if anything."""
    if DIAGNOSED in comparison.design and not _stored_diagnosis(comparison):
        return TareError("the block that chooses this arm is missing.", "mend what stops that.")
    return None if with_change(comparison).n_blocks else TareError("this arm is not needed.")
