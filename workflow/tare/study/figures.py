"""A study's labels, its named figures and tables, and its sets of figures."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from tare import layout
from tare.base.errors import nearest_choice
from tare.base.figure_spec import (
    KINDS,
    ONE_COLUMN_INCHES,
    TABLE_CAPTIONS,
    TWO_COLUMN_INCHES,
    FigureSpec,
    TableSpec,
    matches,
)
from tare.study.arms import is_arm
from tare.study.default_figures import IMPORTED_FIGURES, default_figures, parameters_of
from tare.study.document import Document, KeyPath, load_document, normal_key
from tare.study.plan import Comparison
from tare.study.validation import Schema, choose, schema_named, validate, with_properties

_WIDTHS = {"one-column": ONE_COLUMN_INCHES, "two-column": TWO_COLUMN_INCHES}
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}
_WITH_AXIS = tuple(kind for kind in KINDS if kind not in ("heatmap", "grid", "usage"))
_ONLY_FOR = {
    "x": ("scaling", "grid"),
    "y": ("grid",),
    "show": ("grid",),
    "sites": ("sites", "history"),
    "scale": _WITH_AXIS,
    "limits": _WITH_AXIS,
}
# Their axis holds zero, so a logarithmic one is linear near it.
_SIGNED = ("forest", "contrasts", "sites", "history")
_ALSO_OF_TABLES = (
    *("benchmarks", "cases", "runtimes", "metrics", "points"),
    *("labels", "caption", "note", "width"),
)
# The other files of paper/.
_TAKEN = r"setup|macros|methods|preview|claims|claims-by-site|.*-caption"
_OF_IMPORTED = ("labels", "figures", "tables", "figure_sets")
_NAMES: Schema = {"type": "array", "minItems": 1, "items": {"type": "string"}}

_Spec = TypeVar("_Spec", bound=FigureSpec)


@dataclass(frozen=True)
class Figures:
    """Each figure and table holds the study's `labels` under its own."""

    named: Mapping[str, FigureSpec] = field(default_factory=dict)
    sets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    tables: Mapping[str, TableSpec] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)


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


def _check_limits(document: Document, path: KeyPath, spec: FigureSpec) -> None:
    path, limits = (*path, "limits"), spec.limits
    if limits and (len(limits) != 2 or limits[0] >= limits[1]):
        raise document.error(path, "these are not two rising numbers.", "write [LOW, HIGH].")
    if limits and limits[0] <= 0 and spec.scale == "log" and spec.kind not in _SIGNED:
        raise document.error(path, "a log scale cannot reach zero.", "start above it.")


def read_figure(
    document: Document, path: KeyPath, given: Any, base: FigureSpec | None = None
) -> FigureSpec:
    """`base` has the keys that are not given, and further labels."""
    schema = with_properties(schema_named("figure"), {"kind": {"enum": list(KINDS)}})
    settings = validate(document, given, schema, path)
    for key, kinds in _ONLY_FOR.items():
        if key in settings and settings["kind"] not in kinds:
            cause = f"a {settings['kind']} figure has no `{key}`."
            names = ", ".join([*kinds[:-2], " and ".join(kinds[-2:])])
            raise document.error((*path, key), cause, f"it is for {names} figures.")
    spec = _changed(document, path, base or FigureSpec(settings["kind"]), settings)
    _check_limits(document, path, spec)
    return spec


def _changed(document: Document, path: KeyPath, base: _Spec, settings: dict[str, Any]) -> _Spec:
    for key in settings.keys() & {"width", "height"}:
        settings[key] = _inches(document, (*path, key), settings[key])
    settings["labels"] = {**base.labels, **settings.get("labels", {})}
    return replace(base, **settings)


def _read_table(document: Document, name: str, given: Any, base: TableSpec) -> TableSpec:
    path = ("tables", name)
    if re.fullmatch(_TAKEN, name, re.IGNORECASE):
        raise document.error(path, f"paper/{name}.tex is taken.", "choose another name.")
    shared = {key: schema_named("figure")["properties"][key] for key in _ALSO_OF_TABLES}
    schema = with_properties(schema_named("table"), shared)
    settings = validate(document, {} if given is None else given, schema, path)
    shown = list(dict.fromkeys(settings.pop("columns", ())))
    spec = _changed(document, path, replace(base, shown=shown), settings)
    if spec.kind == "summary" and (lacking := set(shown) - {"overhead", "interval", "n"}):
        cause = f"a summary has no `{min(lacking)}`."
        raise document.error((*path, "columns"), cause, "choose from overhead, interval and n.")
    return spec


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
    # Imported logs have no cases to plan, so their study file is optional and holds only these.
    is_imported = "cases" not in study
    if is_imported and (file := layout.STUDIES / f"{document.source}.yaml").is_file():
        document = load_document(file)
        keys = {key: {"type": "object"} for key in _OF_IMPORTED}
        schema = {"type": "object", "additionalProperties": False, "properties": keys}
        study = validate(document, document.data, schema)
    of_labels = schema_named("figure")["properties"]["labels"]
    labels = validate(document, study.get("labels") or {}, of_labels, ("labels",))
    named = {
        name: read_figure(document, ("figures", name), given, FigureSpec("", labels=labels))
        for name, given in _named(document, study, "figures").items()
    }
    tables = {
        name: _read_table(
            document,
            name,
            given,
            TableSpec(name if name in TABLE_CAPTIONS else "overhead", labels=labels),
        )
        for name, given in _named(document, study, "tables").items()
    }
    given_specs: dict[str, Mapping[str, FigureSpec]] = {"figures": named, "tables": tables}
    for key, specs in () if is_imported else given_specs.items():
        for name, spec in specs.items():
            if not _needs_skipped_case(spec, study, comparisons):
                _check_filters(document, (key, name), spec, comparisons)
    usual = IMPORTED_FIGURES if is_imported else default_figures(comparisons)
    unnamed = {"forest": FigureSpec("forest"), **({} if named else usual)}
    named = {name: replace(spec, labels=labels) for name, spec in unnamed.items()} | named
    sets = {}
    for name, given in _named(document, study, "figure_sets").items():
        path = ("figure_sets", name)
        members = validate(document, given, _NAMES, path)
        sets[name] = [choose(document, path, member, named, "figure") for member in members]
    return Figures(named, sets, tables, labels)
