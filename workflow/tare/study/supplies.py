"""Matches what a case needs from the site, programs, inputs and storages, with what it has."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tare.base.errors import TareError, nearest_choice
from tare.benchmarks.contract import Benchmark
from tare.images.supply import Supply, is_containerfile
from tare.images.users_files import refuse_endless
from tare.study.site import LAYER_STORAGE, LOCAL_STORAGE, Site, expanded


class NotSupplied(TareError):
    """A study that skips what is unavailable goes on without the case."""


@dataclass(frozen=True)
class Unsupplied:
    name: str
    lack: NotSupplied


def _others(name: str, known: Iterable[str]) -> str:
    return (
        f" {nearest_choice(name, choices).replace('did you', 'Or did you')}"
        if (choices := list(known))
        else ""
    )


def check_supply(supply: Supply) -> None:
    if not (supply.has_native_side or supply.image) or (supply.conda and supply.is_on_host):
        raise TareError(
            "it is not clear where this program comes from.",
            "give `prefix` or `module`, or else `conda`; add `image` for your own container.",
        )
    is_recipe = supply.image.endswith(".def") or is_containerfile(supply.image)
    if supply.as_is and (is_recipe or not supply.image):
        raise TareError(
            "`as_is` needs a finished image.",
            "give a .sif, a sandbox, an OCI or docker archive, or docker://REFERENCE as `image`.",
        )
    if supply.entry_point != "auto" and not supply.as_is:
        raise TareError("only an unchanged image keeps its entry point.", "add `as_is: true`.")


def supply_for(benchmark: Benchmark, named: str | None, site: Site, gpus: int) -> Supply | None:
    name = named or benchmark.name
    supply = site.programs.get(name)
    if supply is None and (named or benchmark.must_be_supplied):
        raise NotSupplied(
            f"the program '{name}' is not supplied.",
            f"add `{name}` under `programs` in the site file (see docs/own-application.md)."
            + _others(name, site.programs),
        )
    if gpus and benchmark.offloads and not (supply and supply.has_native_side):
        raise NotSupplied(
            f"Tare's own {benchmark.name} is built for CPUs alone.",
            f"for `gpus`, add a GPU build as `{name}` under `programs` in the site file.",
        )
    if supply and benchmark.pulls_image:
        raise TareError(f"{benchmark.name} runs no program of yours.", "leave `program` out.")
    if supply and benchmark.must_be_supplied and not supply.has_native_side:
        raise TareError(
            f"the program '{name}' has an image, but no native side to compare it with.",
            "add its `prefix`, `module` or `conda`, or `as_is: true`.",
        )
    return supply


def storage_for(benchmark: Benchmark, named: str, site: Site) -> str:
    layer = [LAYER_STORAGE] if benchmark.uses_storage and not benchmark.pulls_image else []
    choices = {name.lower(): name for name in (LOCAL_STORAGE, *layer, *site.storages)}
    if named.lower() not in choices:
        raise NotSupplied(
            f"unknown storage '{named}'.",
            "add it under `storages` in the site file." + _others(named, choices.values()),
        )
    return choices[named.lower()]


def inputs_for(given: Iterable[str | None], site: Site) -> dict[str, str]:
    """Paths by the names that ids hold: a label, a path in the project, or a file's own name."""
    inputs: dict[str, str] = {}
    for entry in filter(None, given):
        if entry in site.inputs:
            name, path = entry, site.inputs[entry]
        elif re.fullmatch(r"[\w-]+", entry):
            raise NotSupplied(
                f"the input '{entry}' is not supplied.",
                f"add it under `inputs` in the site file; for a folder here, write ./{entry}."
                + _others(entry, site.inputs),
            )
        else:
            is_outside = entry.startswith(("/", "~", "$"))
            name, path = Path(entry).name if is_outside else str(Path(entry)), entry
        refuse_endless(expanded(path))
        if inputs.setdefault(name, path) != path:
            raise TareError(f"two inputs are called {name}.", "rename one.")
    return inputs
