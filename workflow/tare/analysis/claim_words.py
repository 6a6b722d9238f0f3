"""A claim's tests in words, for the cells of claims.tsv."""

import math
from collections.abc import Iterable

from tare.analysis.claim_tests import Amount, Test
from tare.analysis.verdicts import ENOUGH_RUNS, MIN_BLOCKS
from tare.study.claim_spec import NATIVE, PERCENT, POINTS, Part

_MOST_REASONS = 3


def unit_of(test: Test) -> str:
    unit = test.quantity.row["unit"]
    return PERCENT if test.amount.is_ratio else POINTS if unit == "%" else str(unit)


def _with_unit(text: str, unit: str) -> str:
    return text + unit if unit == PERCENT else f"{text} {unit}".rstrip()


def _amount(amount: Amount, limits: tuple[float, float], unit: str) -> str:
    """Three significant digits of the largest number, and as many decimals for the others."""
    numbers = [amount.estimate, *(limit for limit in limits if not math.isnan(limit))]
    size = max(*map(abs, numbers), 1 if amount.is_ratio else 1e-6)
    decimals = max(0, 2 - math.floor(math.log10(size)))
    estimate, *ends = (f"{number:+z.{decimals}f}" for number in numbers)
    return _with_unit(estimate, unit) + (f" [{', '.join(ends)}]" if ends else "")


def ours(test: Test) -> str:
    text = _amount(test.amount, test.limits, unit_of(test))
    if test.total:
        text += f" of {_amount(test.total, test.total.limits_95, unit_of(test))}"
    return text


def paper(part: Part) -> str:
    return _with_unit(" to ".join(f"{figure:+g}" for figure in part.paper), part.unit)


def subject(part: Part) -> str:
    """What a part is about, short of its cases and metrics."""
    words = ", ".join(name.strip("*-") for name in part.runtimes) or "each runtime"
    if others := [name.strip("*-") for name in part.against if name != NATIVE]:
        words += f" minus {', '.join(others)}"
    return words


def claimed(part: Part) -> str:
    if part.form == "cause":
        return f"{part.factor or 'what ' + part.without + ' lacks'} is most of the {part.explains}"
    if part.form != "bound":
        return "below 0" if part.direction == "shrinks" else "above 0"
    limits = {"over": part.over, "under": part.under}
    if part.under and part.over == -part.under:
        limits = {"within": part.under}
    return " and ".join(
        f"{word} {_with_unit(f'{limit:g}', part.unit)}"
        for word, limit in limits.items()
        if limit is not None
    )


def where(test: Test) -> str:
    each = test.quantity
    runtimes = each.runtime if each.against == NATIVE else f"{each.runtime} minus {each.against}"
    return f"{each.row['metric']} {each.row['point']}".strip() + f" of {each.case}, {runtimes}"


def contradiction(part: Part, test: Test) -> str:
    if part.form == "bound":
        return f"{where(test)}: {ours(test)} is not {claimed(part)}"
    lead = "what the factor accounts for, " if test.total else ""
    return f"{where(test)}: {lead}{ours(test)}{',' if lead else ''} {test.objection}"


def nothing_to_explain(part: Part, test: Test) -> str:
    total = test.total or test.amount
    amount = _amount(total, total.limits_95, unit_of(test))
    return f"there is no {part.explains} to explain: {where(test)} is {amount}"


def doubt(part: Part, test: Test) -> str:
    if (n := test.amount.n) < MIN_BLOCKS:
        return f"{where(test)} has {n} of the {MIN_BLOCKS} blocks that an interval needs"
    if test.awaits_runs:
        return f"{where(test)} has under {ENOUGH_RUNS} runs a side, too few to rule out stalls"
    return f"{where(test)}: {ours(test)} leaves open whether {_open_question(part)}"


def _open_question(part: Part) -> str:
    return claimed(part) if part.form == "cause" else f"it is {claimed(part)}"


def listed(reasons: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(reasons))
    more = [f"and {len(distinct) - _MOST_REASONS} more"] * (len(distinct) > _MOST_REASONS)
    return "; ".join([*distinct[:_MOST_REASONS], *more])
