"""A claim's tests in words, for the cells of claims.tsv."""

import math
from collections.abc import Iterable

from tare.analysis.contrasts import Row
from tare.analysis.verdicts import MIN_BLOCKS, MIN_LAUNCHES, limits_of
from tare.claims.tests import Test
from tare.study.claim_spec import NATIVE, PERCENT, POINTS, Part

_MOST_REASONS = 3


def unit_of(test: Test) -> str:
    unit = test.quantity.row["unit"]
    return PERCENT if test.amount["scale"] == "ratio" else POINTS if unit == "%" else str(unit)


def _with_unit(text: str, unit: str) -> str:
    return text + unit if unit == PERCENT else f"{text} {unit}".rstrip()


def _amount(test: Test, amount: Row) -> str:
    """Three significant digits of the largest, or more to tell an end from what is claimed."""
    numbers = [number for number in limits_of(amount) if not math.isnan(number)]
    if not numbers:
        return "no result"
    size = max(*map(abs, numbers), 1 if amount["scale"] == "ratio" else 1e-6)
    decimals = max(0, 2 - math.floor(math.log10(size)))
    close = [(end, limit) for end in numbers[1:] for limit in (test.over, test.under)]
    while any(end != limit == round(end, decimals) for end, limit in close):
        decimals += 1
    estimate, *ends = (f"{number:+z.{decimals}f}" for number in numbers)
    return _with_unit(estimate, unit_of(test)) + (f" [{', '.join(ends)}]" if ends else "")


def ours(test: Test) -> str:
    return _amount(test, test.amount) + (f" of {_amount(test, test.total)}" if test.total else "")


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
        return "below minus the margin" if part.direction == "shrinks" else "above the margin"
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


def untestable(part: Part, test: Test) -> str:
    if not test.is_moot:
        return f"{where(test)} is withheld ({test.objection.rstrip('.')})"
    amount = _amount(test, test.total or test.amount)
    return f"there is no {part.explains} to explain: {where(test)} is {amount}"


def doubt(part: Part, test: Test) -> str:
    if (n := test.amount["n"]) < MIN_BLOCKS:
        return f"{where(test)} has {n} of the {MIN_BLOCKS} blocks that an interval needs"
    if (launches := test.amount["n_launches"]) < MIN_LAUNCHES:
        return f"{where(test)} has {launches} of the {MIN_LAUNCHES} launches that show stalls"
    return f"{where(test)}: {ours(test)} leaves open whether {_open_question(part)}"


def _open_question(part: Part) -> str:
    return claimed(part) if part.form == "cause" else f"it is {claimed(part)}"


def listed(reasons: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(reasons))
    more = [f"and {len(distinct) - _MOST_REASONS} more"] * (len(distinct) > _MOST_REASONS)
    return "; ".join([*distinct[:_MOST_REASONS], *more])
