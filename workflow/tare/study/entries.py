"""From one entry of a study's `cases` to the cases that its lists sweep."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tare.base.errors import TareError
from tare.benchmarks.catalog import benchmark_named, benchmark_names
from tare.benchmarks.contract import Benchmark, Workload
from tare.study.case import AUTO, SITE, Case
from tare.study.document import Document, KeyPath, normal_key
from tare.study.site import LAYER_STORAGE, LOCAL_STORAGE, Site
from tare.study.supplies import NotSupplied, Unsupplied, inputs_for, storage_for, supply_for
from tare.study.validation import (
    Schema,
    choose,
    schema_named,
    validate,
    with_defaults,
    with_properties,
)
from tare.units import exact_size

_SMOKE_VALUES_PER_SWEEP = 2
_SMOKE_LIMITS = {"threads": 2, "cpus": 2, "gpus": 1, "rounds": 1}
# Estimates for the full case, which do not hold for the shrunk one.
_FULL_SCALE_KEYS = ("run_time", "memory")
# Keys that a case holds as they were given.
_PLAIN_KEYS = ("cpus", "gpus", "storage", "cache", "absolute_margin", "timeout", *_FULL_SCALE_KEYS)


def _schema_for(benchmark: Benchmark) -> Schema:
    allowed = {
        "threads": benchmark.threaded,
        **dict.fromkeys(("nodes", "ranks_per_node", "mpi"), benchmark.multi_rank),
        **dict.fromkeys(("input", "inputs", "folders"), benchmark.takes_input),
    }
    general = {k: v for k, v in schema_named("case")["properties"].items() if allowed.get(k, True)}
    own = {name: {"sweep": True, **schema} for name, schema in benchmark.parameters.items()}
    return with_properties({**schema_named("case"), "properties": general}, own)


def _shown(value: Any, schema: Schema) -> str:
    match schema.get("format"), value:
        case "size", int():
            return exact_size(value)
        case "threads", 0:
            return "all"
        case "percent", float():
            return f"{value:g}%"
        case "duration", float():
            return f"{value:g}s"
        case _, bool() | None:
            return "auto" if value is None else str(value).lower()
        case _, list():
            return " ".join(value)
    return f"{value:g}" if isinstance(value, float) else str(value)


@dataclass
class Entry:
    """A validated entry. `given` holds what the user wrote, every sweepable key as a list."""

    document: Document
    path: KeyPath
    benchmark: Benchmark
    schema: Schema
    given: dict[str, Any]
    is_smoke: bool

    @classmethod
    def read(cls, document: Document, index: int, raw: Mapping[str, Any], smoke: bool) -> "Entry":
        path = ("cases", index)
        name = next((value for key, value in raw.items() if normal_key(key) == "benchmark"), None)
        if name is None:
            raise document.error(
                path,
                f"'benchmark' is missing; the keys are: {', '.join(raw)}.",
                f"add `benchmark:` with one of {', '.join(benchmark_names())}.",
            )
        name = choose(document, (*path, "benchmark"), name, benchmark_names(), "benchmark")
        benchmark = benchmark_named(name)
        schema = _schema_for(benchmark)
        given = validate(document, raw, schema, path)
        # Checked at either scale, so that a typo does not wait for a smoke run.
        shrunk = validate(
            document, given.pop("smoke", {}), {**schema, "required": []}, (*path, "smoke")
        )
        if smoke:
            given = {key: value for key, value in given.items() if key not in _FULL_SCALE_KEYS}
            given = {**given, **shrunk}
        if benchmark.usual_ranks > 1 and not {"nodes", "ranks_per_node"} & set(given):
            given["ranks_per_node"] = [benchmark.usual_ranks]
        return cls(document, path, benchmark, schema, given, smoke)

    @property
    def _axes(self) -> dict[str, list[Any]]:
        properties = self.schema["properties"]
        most = _SMOKE_VALUES_PER_SWEEP if self.is_smoke else None
        return {
            # Named choices are different kinds of work, not sizes, so a smoke run keeps them all.
            key: values if "enum" in properties[key] else values[:most]
            for key, values in self.given.items()
            if properties[key].get("sweep")
        }

    @property
    def size(self) -> int:
        return math.prod(len(values) for values in self._axes.values())

    def _shrunk(self, values: dict[str, Any], site: Site) -> dict[str, Any]:
        limits = {**_SMOKE_LIMITS, **self.benchmark.smoke_limits}
        if values["rounds"] == AUTO:
            values = {**values, "rounds": limits["rounds"]}
        capped = {
            key: type(values[key])(min(values[key], limit))
            for key, limit in limits.items()
            if values.get(key)
        }
        if values.get("threads") == 0:
            capped["threads"] = _SMOKE_LIMITS["threads"]
        if values.get("nodes", 1) * values.get("ranks_per_node", 1) > 1:
            nodes = 2 if site.uses_slurm and values["nodes"] > 1 else 1
            capped |= {"nodes": nodes, "ranks_per_node": 2 // nodes, "threads": 1}
        return {**values, **capped, **self.benchmark.smoke_values}

    def _name(self, values: Mapping[str, Any]) -> str:
        """The user's name and what is swept, or else the benchmark and all that was given."""
        keys = [key for key, axis in self._axes.items() if len(axis) > 1 or not values["name"]]
        if values["storage"] == LAYER_STORAGE and "storage" not in keys:
            keys.append("storage")
        if not values["name"]:
            # What cannot be swept may still tell two cases apart.
            keys += [key for key in ("command", "inputs", "folders") if values.get(key)]
            keys += ["rounds"] if values["rounds"] not in (None, AUTO) else []
            keys += [key for key in ("counters", "profile") if values[key]]
        shown = (f"{key}={_shown(values[key], self.schema['properties'][key])}" for key in keys)
        return " ".join([*(values["name"] or self.benchmark.name).split(), *shown])

    def cases(
        self, site: Site, margin: float, pairing: str, launch: str
    ) -> Iterator[Case | Unsupplied]:
        for point in itertools.product(*self._axes.values()):
            swept = dict(zip(self._axes, point, strict=True))
            values = with_defaults({**self.given, **swept}, self.schema)
            as_site = (values["launch"] or launch) == SITE
            takes_all = self.benchmark.takes_all_cpus or (as_site and self.benchmark.threaded)
            if takes_all and "threads" not in self.given:
                values["threads"] = 0
            if self.is_smoke:
                values = self._shrunk(values, site)
            try:
                values["storage"] = storage_for(self.benchmark, values["storage"], site)
                values["image_on"] = storage_for(self.benchmark, values["image_on"], site)
                supply = supply_for(self.benchmark, values["program"], site, values["gpus"])
                folders = values.get("folders", ())
                inputs = inputs_for(
                    [values.get("input"), *values.get("inputs", ()), *folders], site
                )
            except NotSupplied as lack:
                yield Unsupplied(self._name(values), lack)
                continue
            except TareError as error:
                raise self.document.error(self.path, error.cause, error.remedy) from None
            if values["image_on"] == LAYER_STORAGE:
                raise self.document.error(
                    (*self.path, "image_on"),
                    "an image cannot lie in its own layer.",
                    "name one of the site file's `storages`, or `local`.",
                )
            workload = Workload(
                {name: values[name] for name in self.benchmark.parameters},
                **{key: values.get(key, 1) for key in ("threads", "ranks_per_node", "nodes")},
                inputs=list(inputs),
            )
            try:
                self.benchmark.check(workload)
                if values["profile"] and self.benchmark.pmi(workload) == "none":
                    raise TareError(
                        "this case uses no MPI, so it has no profile.", "leave `profile` out."
                    )
            except TareError as error:
                raise self.document.error(self.path, error.cause, error.remedy) from None
            yield Case(
                self.benchmark.name,
                workload,
                name=self._name(values),
                image_on=None if values["image_on"] == LOCAL_STORAGE else values["image_on"],
                chosen_rounds=None if values["rounds"] == AUTO else values["rounds"],
                auto_rounds=values["rounds"] == AUTO,
                pairing=values["pairing"] or pairing,
                as_site=as_site,
                margin=values["margin"] or margin,
                weight=values["weight"],
                explain=values["explain"],
                counters=values["counters"],
                profile=values["profile"],
                uses_host_mpi=values.get("mpi") == "host",
                supply=supply,
                inputs=list(inputs.values()),
                folders=list(inputs_for(folders, site)),
                **{key: values[key] for key in _PLAIN_KEYS},
            )
