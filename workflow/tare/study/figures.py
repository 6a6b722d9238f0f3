"""A study's named figures and sets of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tare import layout
from tare.errors import nearest_choice
from tare.figure_spec import KINDS, ONE_COLUMN_INCHES, TWO_COLUMN_INCHES, FigureSpec, matches
from tare.study.arms import is_arm
from tare.study.default_figures import IMPORTED_FIGURES, default_figures, parameters_of
from tare.study.document import Document, KeyPath, load_document, normal_key
from tare.study.plan import Comparison
from tare.study.validation import Schema, choose, schema_named, validate, with_properties

_WIDTHS = {"one-column": ONE_COLUMN_INCHES, "two-column": TWO_COLUMN_INCHES}
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}
_ONLY_FOR = {"x": ("scaling", "grid"), "y": ("grid",), "show": ("grid",), "sites": ("sites",)}
_NAMES: Schema = {"type": "array", "minItems": 1, "items": {"type": "string"}}


@dataclass(frozen=True)
class Figures:
    named: Mapping[str, FigureSpec]
    sets: Mapping[str, Sequence[str]]


def comparisons_of(spec: FigureSpec, comparisons: Sequence[Comparison]) -> list[Comparison]:
    """The arms that `explain` adds are in a figure only if it asks for them under `runtimes`."""
    return [
        c
        for c in comparisons
        if spec.selects(c.case.benchmark_name, c.case.name, c.runtime.name)
        and (spec.runtimes or not is_arm(c))
    ]


def _inches(document: Document, path: KeyPath, text: str) -> float:
    if path[-1] == "width" and text.lower() in _WIDTHS:
        return _WIDTHS[text.lower()]
    length = re.fullmatch(r"(\d+\.?\d*) *(in|cm|mm|pt)", text.lower())
    inches = float(length[1]) / _PER_INCH[length[2]] if length else 0
    least, choices = (2.5, ", one-column or two-column") if path[-1] == "width" else (1.5, "")
    if not least <= inches <= 40:
        remedy = f"write a length from {least} in to 40 in, such as 8.5 cm{choices}."
        raise document.error(path, f"'{text}' is not valid.", remedy)
    return inches


def read_figure(document: Document, path: KeyPath, given: Any) -> FigureSpec:
    schema = with_properties(schema_named("figure"), {"kind": {"enum": list(KINDS)}})
    settings = validate(document, given, schema, path)
    for key, kinds in _ONLY_FOR.items():
        if key in settings and settings["kind"] not in kinds:
            cause = f"a {settings['kind']} figure has no `{key}`."
            raise document.error((*path, key), cause, f"it is for {' and '.join(kinds)} figures.")
    for key in settings.keys() & {"width", "height"}:
        settings[key] = _inches(document, (*path, key), settings[key])
    return FigureSpec(**settings)


def _check_filters(
    document: Document, path: KeyPath, spec: FigureSpec, comparisons: Sequence[Comparison]
) -> None:
    known = {
        "benchmarks": {c.case.benchmark_name for c in comparisons},
        "cases": {c.case.name for c in comparisons},
        "runtimes": {"native", *(c.runtime.name for c in comparisons)},
    }
    for key, names in known.items():
        for pattern in getattr(spec, key):
            if not any(matches(name, [pattern]) for name in names):
                cause = f"'{pattern}' is none of the study's {key}."
                raise document.error((*path, key), cause, nearest_choice(pattern, names))
    chosen = comparisons_of(spec, comparisons)
    if not chosen:
        raise document.error(path, "its filters together leave nothing.", "drop one of them.")
    if spec.kind == "scaling" and spec.x:
        parameters = {name for c in chosen for name in parameters_of(c.case)} | {"ranks"}
        if spec.x not in parameters:
            cause = f"its cases have no parameter '{spec.x}'."
            raise document.error((*path, "x"), cause, nearest_choice(spec.x, parameters))


def _needs_skipped_case(
    spec: FigureSpec, study: Mapping[str, Any], comparisons: Sequence[Comparison]
) -> bool:
    """Whether it names a case that is in the study but not in the plan, for lack of its program."""
    for raw in study["cases"] if study["skip_unavailable"] else ():
        entry = {normal_key(key): str(value) for key, value in raw.items()}
        benchmark = entry["benchmark"].lower()
        name = entry.get("name", benchmark)
        is_named = matches(benchmark, spec.benchmarks) and matches(name, spec.cases)
        if is_named and not any(matches(c.case.name, [name]) for c in comparisons):
            return True
    return False


def _named(document: Document, study: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    """The names become file names."""
    schema = {"type": "object", "propertyNames": {"format": "name"}}
    named: Mapping[str, Any] = validate(document, study.get(key) or {}, schema, (key,))
    return named


def read_figures(
    document: Document, study: Mapping[str, Any], comparisons: Sequence[Comparison]
) -> Figures:
    # Imported logs have no cases to plan, so their study file is optional and holds only figures.
    is_imported = "cases" not in study
    if is_imported and (file := layout.STUDIES / f"{document.source}.yaml").is_file():
        document = load_document(file)
        keys = {key: {"type": "object"} for key in ("figures", "figure_sets")}
        schema = {"type": "object", "additionalProperties": False, "properties": keys}
        study = validate(document, document.data, schema)
    named = {}
    for name, given in _named(document, study, "figures").items():
        named[name] = read_figure(document, ("figures", name), given)
        if not is_imported and not _needs_skipped_case(named[name], study, comparisons):
            _check_filters(document, ("figures", name), named[name], comparisons)
    usual = IMPORTED_FIGURES if is_imported else default_figures(comparisons)
    named = {"forest": FigureSpec("forest"), **(named or usual)}
    sets = {}
    for name, given in _named(document, study, "figure_sets").items():
        path = ("figure_sets", name)
        members = validate(document, given, _NAMES, path)
        sets[name] = [choose(document, path, member, named, "figure") for member in members]
    return Figures(named, sets)
