"""Finds the runtimes of this package, so that there is no list to keep."""

import importlib
import pkgutil
from functools import cache

import tare.runtimes
from tare.runtimes.contract import Runtime


@cache
def runtime_types() -> dict[str, type[Runtime]]:
    modules = pkgutil.iter_modules(tare.runtimes.__path__, "tare.runtimes.")
    return {
        runtime.name: runtime
        for module in modules
        for runtime in getattr(importlib.import_module(module.name), "RUNTIMES", ())
    }
