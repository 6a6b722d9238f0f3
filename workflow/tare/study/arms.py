"""The comparisons that `explain: true` adds, each with one thing changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tare.study.case import Case
from tare.study.factors import OWN_LAYER, Factor, factors_of
from tare.study.plan import Comparison
from tare.study.site import LAYER_STORAGE, LOCAL_STORAGE, RuntimeChoice


@dataclass(frozen=True)
class Arm:
    factor: Factor
    comparison: Comparison


def is_arm(comparison: Comparison) -> bool:
    """Whether only `explain` asked for it."""
    return bool(comparison.design.get("arm"))


def _work(case: Case, runtime: RuntimeChoice) -> tuple[object, ...]:
    return case.slug, runtime.base, runtime.flags, runtime.binary


def arms_by_comparison(comparisons: Sequence[Comparison]) -> dict[Comparison, list[Arm]]:
    """Where one of `comparisons` does an arm's work already, it is that arm."""
    known = {_work(each.case, each.runtime): each for each in reversed(comparisons)}
    cases = {each.case.id: each.case for each in comparisons}
    # A site may have given flags to the runtime of that name, and a plan holds one of each name.
    runtimes = {each.runtime.name: each.runtime for each in comparisons}

    def arm(explained: Comparison, factor: Factor, case: Case, runtime: RuntimeChoice) -> Arm:
        case = case if case is explained.case else cases.setdefault(case.id, case)
        runtime = runtimes.get(runtime.name, runtime)
        design = {**explained.design, "arm": True}
        new = replace(explained, case=case, runtime=runtime, design=design)
        return Arm(factor, known.setdefault(_work(case, runtime), new))

    found = {}
    for each in comparisons:
        case, runtime = each.case, each.runtime
        if not case.explain or is_arm(each) or not runtime.kind.is_container:
            continue
        found[each] = [arm(each, factor, case, other) for factor, other in factors_of(runtime)]
        if case.storage == LAYER_STORAGE:
            name, slug = f"{case.name} +bind", f"{case.slug}+bind"
            bound = replace(case, storage=LOCAL_STORAGE, name=name, slug=slug, explain=False)
            found[each].insert(0, arm(each, OWN_LAYER, bound, runtime))
    return found


def with_arms(comparisons: Sequence[Comparison]) -> list[Comparison]:
    arms = (arm.comparison for arms in arms_by_comparison(comparisons).values() for arm in arms)
    return list(dict.fromkeys([*comparisons, *arms]))
