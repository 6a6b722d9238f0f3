"""The user's files that an archive holds, and so depends on."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tare.base.errors import USER_ERRORS
from tare.study.inputs import input_hashes
from tare.study.plan import Plan

_GENERATED = ("__pycache__", ".egg-info", ".ipynb_checkpoints")


def hashes_of_inputs(plan: Plan) -> dict[str, dict[str, str]]:
    """By path, for the inputs that can be read. A laptop may have none of them."""
    found: dict[str, dict[str, str]] = {}
    for case in dict.fromkeys(each.case for each in plan.comparisons):
        for name, path in zip(case.workload.inputs, case.inputs, strict=True):
            alone = replace(case, workload=replace(case.workload, inputs=[name]), inputs=[path])
            with suppress(*USER_ERRORS):
                found[path] = found.get(path) or input_hashes(alone)[name]
    return found


def files_under(path: Path) -> Iterator[Path]:
    """The file itself, or a folder's files in order, without what Python and Jupyter leave."""
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.endswith(_GENERATED))
        yield from (file for name in sorted(names) if (file := Path(folder, name)).is_file())
