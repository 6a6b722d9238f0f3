"""Packs a study's records, its config, the pins and the workflow, so that others can redraw it."""

import gzip
import hashlib
import io
import os
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from tare import layout
from tare.call.folder import Call
from tare.call.parts import Parts
from tare.call.targets import archive_settings
from tare.store.progress import Progress
from tare.study.figures import comparisons_of
from tare.study.load import IMPORTED
from tare.study.plan import Plan

_PROJECT = (
    *("Snakefile", "workflow", "profiles", "envs", "notebooks", "docs"),
    *("environment.yaml", "pyproject.toml", "README.md", "LICENSE"),
)
_GENERATED = ("__pycache__", ".egg-info", ".ipynb_checkpoints")
_SITE_FILE = Path("config/site.yaml")
_INSTRUCTIONS = """\
# Redrawing the study '{study}'

With Python 3.11 or later, in this folder:

    sha256sum --check --quiet SHA256SUMS
    python3 -m venv .venv && .venv/bin/pip install -e .
    .venv/bin/snakemake

This makes results/{study}/ from the records in results/raw, and launches no benchmark. To measure
the study on your own machine, add `--config measure=true site=YOUR-LABEL`.
"""


def _files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.endswith(_GENERATED)]
        yield from (file for name in names if (file := Path(folder, name)).is_file())


def _study_files(plan: Plan) -> Iterator[Path]:
    parts = Parts(plan)
    others = (
        Progress(site.plan, comparisons_of(spec, site.plan.comparisons))
        for spec in plan.figures.named.values()
        for site in parts.other_sites(spec)
    )
    for progress in (Progress(plan), *others):
        yield from _files_under(progress.site_state.folder)
        yield from progress.imported_records() if plan.study == IMPORTED else ()
        for each in progress:
            yield from (block.record for block in each.done)
            yield from (file for files in each.evidence.values() for file in files)
    # The study may name files of its own in config/, such as a Containerfile.
    for file in _files_under(layout.CONFIG.parent):
        is_other_study = file.parent == layout.STUDIES and file.suffix in (".yaml", ".yml")
        if not is_other_study or file.stem == plan.study:
            yield file


def _members(plan: Plan, settings: Mapping[str, Any]) -> dict[Path, Path | bytes]:
    members: dict[Path, Path | bytes] = {file: file for file in _study_files(plan)}
    root, package = layout.SHIPPED, layout.PACKAGE
    code = (f for f in _files_under(package) if not f.is_relative_to(package / "shipped"))
    members |= {"workflow/tare" / file.relative_to(package): file for file in code}
    for name in _PROJECT:
        members |= {file.relative_to(root): file for file in _files_under(root / name)}
    settings = {**settings, "measure": False}
    if site_file := settings.pop("site_file", None):
        members[_SITE_FILE] = Path(site_file)
    members[layout.CONFIG] = yaml.safe_dump(settings).encode()
    members[Path("REDRAW.md")] = _INSTRUCTIONS.format(study=plan.study).encode()
    return members


def archive(call: Call, output: str) -> None:
    """Without times or owners, so that the same study gives the same bytes."""
    plan, settings, sums = call.plan, archive_settings(call.origin.config), []
    with (
        gzip.GzipFile(output, "wb", compresslevel=6, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w") as tar,
    ):

        def add(name: Path, content: bytes, mode: int = 0o644) -> None:
            entry = tarfile.TarInfo(f"tare-{plan.study}/{name}")
            entry.size, entry.mode = len(content), mode
            tar.addfile(entry, io.BytesIO(content))

        for name, source in sorted(_members(plan, settings).items()):
            content = source if isinstance(source, bytes) else source.read_bytes()
            is_program = isinstance(source, Path) and source.stat().st_mode & 0o100
            add(name, content, 0o755 if is_program else 0o644)
            sums.append(f"{hashlib.sha256(content).hexdigest()}  {name}\n")
        add(Path("SHA256SUMS"), "".join(sums).encode())
