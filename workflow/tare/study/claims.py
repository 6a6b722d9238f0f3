"""Reads a study's `claims`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tare.study.arms import arms_by_comparison, is_arm
from tare.study.claim_cases import StudyCases
from tare.study.claim_spec import CLAIM_FIGURE, NATIVE, PERCENT, POINTS, Claim, Claims, Pair, Part
from tare.study.document import Document, KeyPath, normal_key
from tare.study.plan import Comparison
from tare.study.site import Site
from tare.study.validation import Schema, schema_named, validate, with_properties
from tare.units import parse_number

_LIMITS = ("under", "over", "within")
_SWEEPS = ("between", "between_points")
_CAUSES = ("factor", "without")
# For each form: the groups of keys of which it needs one each, and the keys that it may add.
_FORMS: Mapping[str, tuple[Sequence[Sequence[str]], Sequence[str]]] = {
    "bound": ([_LIMITS], ["against", "baseline", *_SWEEPS]),
    "order": ([["against"]], []),
    "trend": ([_SWEEPS, ["direction"]], []),
    "cause": ([_CAUSES], ["against", "explains"]),
}
_OF_SOME_FORMS = (*_LIMITS, *_SWEEPS, *_CAUSES, "against", "baseline", "direction", "explains")
_EXCLUSIVE = (("within", "under"), ("within", "over"), _CAUSES, ("against", "baseline", *_SWEEPS))


def _check_keys(document: Document, path: KeyPath, given: Mapping[str, Any]) -> None:
    if "form" not in given:
        raise document.error(path, "'form' is missing.", f"add one of {', '.join(_FORMS)}.")
    form = given["form"]
    needed, optional = _FORMS[form]
    for group in needed:
        if not given.keys() & group:
            keys = " or ".join(f"`{key}`" for key in group)
            raise document.error(path, f"the form {form} needs {keys}.", "see docs/claims.md.")
    allowed = {*optional, *(key for group in needed for key in group)}
    for key in _OF_SOME_FORMS:
        if key in given and key not in allowed:
            raise document.error((*path, key), f"the form {form} has no `{key}`.", "leave it out.")
    for group in _EXCLUSIVE:
        if len(both := [key for key in group if key in given]) > 1:
            cause = f"`{both[0]}` and `{both[1]}` do not go together."
            raise document.error(path, cause, "keep one, or give each a part under `parts`.")
    for key in _SWEEPS:
        if key in given and not len(given[key]) == len(set(given[key])) == 2:
            remedy = "write two different ones, such as [size=64, size=1024]."
            raise document.error((*path, key), "this needs a first and a second value.", remedy)
    runtimes, against = (
        {name.lower() for name in given.get(key, ())} for key in ("runtimes", "against")
    )
    if NATIVE in runtimes and (form == "cause" or not against - {NATIVE}):
        remedy = "to compare it, name a runtime under `against` in a bound or an order."
        raise document.error((*path, "runtimes"), "native has no overhead.", remedy)
    if len(given.get("paper", ())) > 2:
        cause = "this has more than two figures."
        raise document.error((*path, "paper"), cause, "give one, or the two ends of a range.")


def _amount(document: Document, path: KeyPath, text: str) -> tuple[float, str]:
    found = re.fullmatch(r"(.*?\d) *([^\d\s.,].*)", text.replace("\N{MINUS SIGN}", "-"))
    if not found:
        remedy = "write a number with its unit, such as 2% or 100 ms."
        raise document.error(path, f"'{text}' is not valid.", remedy)
    try:
        number = float(parse_number(found[1]))
    except ValueError as error:
        raise document.error(path, f"'{text}' is not valid.", f"{error}.") from None
    if path[-1] in ("within", "margin") and number <= 0:
        raise document.error(path, f"'{text}' is not above zero.", "write it without a sign.")
    if found[2] == PERCENT and number <= -100:
        raise document.error(
            path, f"no overhead is as low as {text}.", "for twice as fast, write -50%."
        )
    return number, POINTS if found[2] == "point" else found[2]


def _part(document: Document, path: KeyPath, given: Mapping[str, Any]) -> Part:
    _check_keys(document, path, given)
    amounts = {
        key: _amount(document, (*path, key), given[key])
        for key in (*_LIMITS, "margin")
        if key in given
    }
    paper = [_amount(document, (*path, "paper"), text) for text in given.get("paper", ())]
    units = sorted({unit for _, unit in (*amounts.values(), *paper)})
    if len(units) > 1:
        cause = f"its amounts are in {' and '.join(units)}."
        raise document.error(path, cause, "write them all in one unit.")
    values = {**given, **{key: number for key, (number, _) in amounts.items()}}
    if within := values.pop("within", None):
        values |= {"over": -within, "under": within}
    if {"over", "under"} <= values.keys() and values["over"] >= values["under"]:
        raise document.error(path, "nothing is both `over` and `under` these.", "swap them.")
    values |= {"paper": sorted(number for number, _ in paper), "unit": "".join(units)}
    return Part(**values)


def _read(document: Document, given: Any, cases: StudyCases | None) -> list[Claim]:
    part = schema_named("claim")
    own: dict[str, Schema] = {
        "claim": {"type": "string"},
        "source": {"type": "string"},
        "parts": {"type": "array", "minItems": 1, "items": part},
    }
    schema = {
        "type": "object",
        "propertyNames": {"format": "name"},
        "additionalProperties": {**with_properties(part, own), "required": ["claim"]},
    }
    claims = []
    for name, shared in validate(document, given, schema, ("claims",)).items():
        text, source, listed = (shared.pop(key, "") for key in own)
        parts = []
        for index, keys in enumerate(listed or [{}]):
            path = ("claims", name, "parts", index) if listed else ("claims", name)
            parts.append(_part(document, path, shared | keys))
            if cases:
                cases.check(path, parts[-1])
        claims.append(Claim(name, " ".join(text.split()), parts, source))
    return claims


def _pair(comparison: Comparison) -> Pair:
    return comparison.case.name, comparison.runtime.name


def read_claims(
    document: Document, study: Mapping[str, Any], site: Site, comparisons: Sequence[Comparison]
) -> Claims:
    """Refuses a claim that names a case, a runtime or a factor which the study does not have."""
    if not study["claims"]:
        return Claims()
    if CLAIM_FIGURE in study["figures"]:
        cause = "the figure of the study's claims has this name."
        raise document.error(("figures", CLAIM_FIGURE), cause, "choose another.")
    arms = {
        _pair(explained): {
            arm.factor.title: _pair(arm.comparison)
            for arm in its
            if arm.factor and not arm.factor.is_alone
        }
        for explained, its in arms_by_comparison(comparisons).items()
    }
    cases = StudyCases(document, study, site, arms)
    return Claims(
        _read(document, study["claims"], cases),
        cases.lacking,
        arms,
        [_pair(each) for each in comparisons if is_arm(each)],
        planned=[_pair(each) for each in comparisons],
    )


def imported_claims(document: Document) -> Claims:
    """The claims of a study file, to be tested on imported logs. It need not have any cases."""
    keys = document.data if isinstance(document.data, dict) else {}
    given = next((value for key, value in keys.items() if normal_key(key) == "claims"), None)
    if not given:
        raise document.error((), "it has no `claims`.", "add some; see docs/claims.md.")
    return Claims(_read(document, given, None), are_for_logs=True)
