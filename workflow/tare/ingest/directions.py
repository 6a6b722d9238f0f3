"""Whether lower or higher values are better. A wrong direction turns `slower` into `faster`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tare.base.errors import TareError, nearest_choice
from tare.ingest.choices import DIRECTIONS, Choices
from tare.ingest.observations import Quantity

_RATE = re.compile(
    r"(?:/|per) ?(?:s|secs?|seconds?|min|minute|h|hour|day)\b|flop|iops|[kmg]bps|speed|score"
    r"|\b(?:ops|[bfqrt]ps|bw|rate)\b|throughput|bandwidth|efficiency"
)
_TIME = re.compile(r"time(?!step)|latenc|duration|elapsed|\b(?:wall|seconds|[mnu]s)\b")
_TIME_UNIT = re.compile(r"(?:[mnuμ]|milli|micro|nano)?(?:s|secs?|seconds?)\b|min|h\b|hours?\b")
_STATED = re.compile(r"\b(higher|more|lower|less|fewer) is better")
_MOST_NAMES = 8


def direction_in(text: str) -> str:
    """What a cell of the column `better` says, or a heading such as `Time (lower is better)`."""
    if match := _STATED.search(text.casefold()):
        return "higher" if match[1] in ("higher", "more") else "lower"
    return text if text in DIRECTIONS else ""


def _words(text: str) -> str:
    return text.casefold().replace("_", " ")


def _looks(quantity: Quantity) -> str:
    """`higher` for what looks like a rate, `lower` for a time. Only a reason to doubt or ask."""
    unit, metric = _words(quantity.unit), _words(quantity.metric)
    if _RATE.search(unit) or (_RATE.search(metric) and not _TIME_UNIT.match(unit)):
        return "higher"
    return "lower" if _TIME_UNIT.match(unit) or (not unit and _TIME.search(metric)) else ""


def _name(quantity: Quantity) -> str:
    return quantity.metric if quantity.metric != "value" else quantity.unit or quantity.benchmark


def with_either_direction(choices: Choices) -> str:
    return "".join(
        f"\n    {replace(choices, better=[*choices.better, way]).command()}  # {example}"
        for way, example in (("lower", "for times"), ("higher", "for rates"))
    )


def _ask(cause: str, quantities: Sequence[Quantity], choices: Choices) -> TareError:
    names = list(dict.fromkeys(map(_name, quantities)))
    listed = ", ".join(f"'{name}'" for name in names[:_MOST_NAMES])
    cause = cause.format(listed + ", ..." * (len(names) > _MOST_NAMES))
    if len(names) == 1:
        return TareError(cause, f"say which with --better:{with_either_direction(choices)}")
    named = [each for each in choices.better if "=" in each]
    asked = replace(choices, better=[*named, *(f"{name}=WAY" for name in names[:_MOST_NAMES])])
    return TareError(
        cause, f"add a column `better`, or write lower or higher for WAY in\n    {asked.command()}"
    )


def _named(quantities: Sequence[Quantity], choices: Choices) -> dict[Quantity, str]:
    ways: dict[Quantity, str] = {}
    for name, _, way in (each.rpartition("=") for each in choices.better if "=" in each):
        meant = [
            each
            for each in quantities
            if name.strip().casefold()
            in map(str.casefold, (each.metric, each.unit, each.benchmark))
        ]
        if not meant:
            raise TareError(
                f"--better names '{name}', which is no metric, unit or benchmark here.",
                nearest_choice(name, set(map(_name, quantities))),
            )
        ways |= dict.fromkeys(meant, way)
    return ways


def _has_the_default(quantity: Quantity) -> bool:
    """Tare's own layout defines `value` as a time, unless a label says that it is not."""
    if quantity.metric != "value" or quantity.unit:
        return _looks(quantity) == "lower"
    return not _RATE.search(_words(f"{quantity.benchmark} {quantity.case}"))


def with_directions(
    quantities: Sequence[Quantity], choices: Choices, notes: list[str], has_default: bool
) -> list[Quantity]:
    """The quantities, each with its `better`: from the options, else from the file."""
    named = _named(quantities, choices)
    for_all = {way for way in choices.better if way in DIRECTIONS}
    if len(for_all) > 1:
        raise TareError("--better is both lower and higher.", "write --better METRIC=higher.")
    ways = {each: named.get(each) or each.better or direction_in(each.unit) for each in quantities}
    rest = [each for each in quantities if not ways[each]]
    if not for_all:
        if unknown := [each for each in rest if not (has_default and _has_the_default(each))]:
            raise _ask(
                "it does not say whether lower or higher is better for {}.", unknown, choices
            )
        if not all(map(_looks, rest)):
            notes.append(
                "`value` counts as a time, so lower is better; --better higher is for rates."
            )
        return [each._replace(better=ways[each] or "lower") for each in quantities]

    (way,) = for_all
    looks = {_looks(each) for each in rest}
    if looks >= set(DIRECTIONS):
        raise _ask("one direction cannot suit both the times and the rates in {}.", rest, choices)
    if odd := next((each for each in rest if _looks(each) not in ("", way)), None):
        kind = "rate" if way == "lower" else "time"
        notes.append(
            f"'{_name(odd)}' looks like a {kind}, but {way} counts as better, as you said."
        )
    if odd := next((q for q in quantities if q not in named and ways[q] not in ("", way)), None):
        notes.append(f"the file says that {ways[odd]} is better for '{_name(odd)}', which holds.")
    return [each._replace(better=ways[each] or way) for each in quantities]
