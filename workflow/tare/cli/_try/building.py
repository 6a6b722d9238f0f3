"""Builds what a try needs, as the workflow's rules would, where it is missing or stale."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tare import layout
from tare.base.subprocesses import load_modules
from tare.run.building import ensure_built, ensure_input
from tare.study.plan import Comparison


@contextmanager
def built(comparison: Comparison) -> Iterator[None]:
    site, case, image = comparison.site, comparison.case, comparison.image
    load_modules(site.modules)
    ensure_built(site, image, comparison.runtime.on(site))
    layout.INPUTS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=layout.INPUTS, prefix="try-") as folder:
        if case.inputs:
            # A study that is running must not get other files of the same names.
            vars(case)["input_folder"] = Path(folder, "input")
        ensure_input(case, image)
        yield
