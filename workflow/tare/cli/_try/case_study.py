"""The study of one case that `tare try CASE` runs and prints: one point of a larger study."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from tare.images.supply import Supply
from tare.study.case import Case
from tare.study.site import RuntimeChoice
from tare.study.validation import Schema, schema_named
from tare.units import exact_size

# They leave a case's id alone, but bear on one round.
_ESTIMATES = ("run_time", "timeout", "memory")


def _written(value: Any, schema: Schema) -> Any:
    """As a study file gives it."""
    match schema.get("format"), value:
        case "size", int():
            return exact_size(value)
        case "percent", int() | float():
            return f"{value}%"
        case "duration", int() | float():
            return f"{value}s"
    return value


def _entry(case: Case) -> dict[str, Any]:
    schemas = {**schema_named("case")["properties"], **case.benchmark.parameters}
    # A bare word would be taken for a label of the site's `inputs`.
    paths = (path if path[0] in "/~$" else f"./{path}" for path in case.inputs)
    inputs = dict(zip(case.workload.inputs, paths, strict=True))
    values = {
        "name": case.name,
        **case.spec,
        **case.workload.parameters,
        **{key: getattr(case, key) for key in _ESTIMATES},
        "program": case.supply and case.supply.name,
        "inputs": [path for name, path in inputs.items() if name not in case.folders],
        "folders": [inputs[name] for name in case.folders],
    }
    given = {
        key: _written(value, schemas[key])
        for key, value in values.items()
        if key in schemas and value != schemas[key].get("default")
    }
    if case.benchmark.usual_ranks > 1:
        given["ranks_per_node"] = case.workload.ranks_per_node
    return {"benchmark": case.benchmark_name, **given}


def _program(supply: Supply) -> dict[str, Any]:
    usual = asdict(Supply(supply.name))
    given = {key: value for key, value in asdict(supply).items() if value != usual[key]}
    return {key: list(v) if isinstance(v, tuple) else v for key, v in given.items()}


def case_study(
    case: Case, runtimes: Sequence[str], variants: Sequence[RuntimeChoice], keys: Mapping[str, Any]
) -> dict[str, Any]:
    """`variants` defines the runtimes that only the larger study knows."""
    study: dict[str, Any] = {"runtimes": list(runtimes)}
    for variant in variants:
        defined = {"runtime": variant.base, "flags": list(variant.flags), "binary": variant.binary}
        given = {key: value for key, value in defined.items() if value}
        study.setdefault("variants", {})[variant.name] = given
    if case.supply:
        study["programs"] = {case.supply.name: _program(case.supply)}
    return {**study, "cases": [{**_entry(case), **keys}]}
