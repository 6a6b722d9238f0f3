"""Each benchmark's programs and sizes in words, for the methods of a paper."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import yaml

from tare import layout
from tare.images.recipe import environment_file
from tare.present.phrases import listed
from tare.study.plan import Comparison, Plan
from tare.units import format_size

# Every payload holds these for the witness.
_IN_EVERY_PAYLOAD = ("bash", "coreutils")


def _packages(environment: str) -> Iterator[str]:
    """Those that the environment asks for by name, with their pinned versions."""
    wanted = yaml.safe_load((layout.ENVS / f"{environment}.yaml").read_text(encoding="utf-8"))
    names = [*(line.split()[0] for line in wanted["dependencies"]), *wanted.get("debian", ())]
    pins = environment_file(environment).read_text(encoding="utf-8")
    versions = dict(re.findall(r"^(?:debian:)?(\S+) ==(?:\d+:)?(\S+)", pins, re.MULTILINE))
    return (f"{n} {versions[n]}" for n in names if n in versions and n not in _IN_EVERY_PAYLOAD)


def _programs(each: Comparison, measured_pins: set[str]) -> Iterator[str]:
    recipe, supply = each.image.recipe, each.case.supply
    if supply:
        yield f"{supply.name} {supply.version}".strip()
    elif each.image.pins not in measured_pins:
        yield "packages of an earlier Tare, whose hash each record holds"
    else:
        yield from (f"Tare's {program.source.name}" for program in recipe.programs)
        yield from _packages(recipe.environment)


def _sizes(comparisons: Sequence[Comparison]) -> Iterator[str]:
    cases = list(dict.fromkeys(each.case for each in comparisons))
    values: dict[str, list[Any]] = {}
    for case in cases:
        for name, value in case.workload.parameters.items():
            schema = case.benchmark.parameters[name]
            if schema.get("identifies", True) and value not in (None, False, "", [], {}):
                is_size = schema.get("format") == "size"
                text = " ".join(map(str, value)) if isinstance(value, list) else value
                text = "on" if value is True else text
                values.setdefault(name, []).append(format_size(value) if is_size else text)
    for name in ("threads", "ranks_per_node", "nodes"):
        if (counts := [getattr(case.workload, name) for case in cases]) != [1] * len(cases):
            values[name] = [count or "all" for count in counts]
    yield from (f"{name.replace('_', ' ')} {listed(each, 'or')}" for name, each in values.items())


def work_done(plan: Plan, provenance: pd.DataFrame) -> dict[str, str]:
    by_benchmark: dict[str, list[Comparison]] = {}
    for each in plan.comparisons:
        by_benchmark.setdefault(each.case.benchmark_name, []).append(each)
    pins, found = set(provenance.get("payload_pins", ())), {}
    for name, own in by_benchmark.items():
        by_image = {each.image: each for each in own}.values()
        programs = dict.fromkeys(text for each in by_image for text in _programs(each, pins))
        found[name] = "; ".join(filter(None, (", ".join(programs), ", ".join(_sizes(own)))))
    return found
