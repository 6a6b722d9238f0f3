"""What the rules for figures, report and archive need to know. Imports nothing heavy."""

import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from tare import layout
from tare.errors import TareError, nearest_choice
from tare.figure_spec import FigureSpec
from tare.store.progress import Progress
from tare.study.figures import comparisons_of
from tare.study.plan import Comparison, Plan
from tare.study.settings import load_settings
from tare.study.sizes import sizes_file, with_sizes

# The code that turns records into tables.
READING_SOURCES = (
    "benchmarks/**/*.py",
    "ingest/log_*.py",
    *(f"parse/{n}.py" for n in ("measurements", "imported", "stages", "usage", "history")),
)
PAPER_FILES = [
    *(
        f"paper/{t}.{kind}"
        for t in ("overhead", "summary", "setup")
        for kind in ("tex", "md", "csv")
    ),
    *(f"paper/{name}" for name in ("macros.tex", "methods.tex", "methods.md", "preview.tex")),
]

_Entry = TypeVar("_Entry")


def _known(name: str, entries: Mapping[str, _Entry], what: str, key: str) -> _Entry:
    if name not in entries:
        remedy = nearest_choice(name, entries) if entries else f"name one under `{key}`."
        # Snakemake would wrap an exception in a traceback of the Snakefile.
        sys.exit(f"tare: {TareError(f'the study has no {what} {name!r}.', remedy)}")
    return entries[name]


def explanation_files(plan: Plan) -> list[str]:
    return ["tables/explanation.tsv"] if any(c.case.explain for c in plan.comparisons) else []


def figure_files(plan: Plan, names: Iterable[str]) -> list[str]:
    folder = layout.RESULTS / plan.study / "figures"
    kinds = ("pdf", "svg", "png", "tsv", "txt")
    return [str(folder / f"{name}.{kind}") for name in names for kind in kinds]


def set_files(plan: Plan, name: str) -> list[str]:
    return figure_files(plan, _known(name, plan.figures.sets, "figure set", "figure_sets"))


def figure_comparisons(plan: Plan, name: str) -> list[Comparison]:
    return comparisons_of(_known(name, plan.figures.named, "figure", "figures"), plan.comparisons)


def other_sites(plan: Plan, spec: FigureSpec) -> list[Progress]:
    """The figure's records on each of its sites but the plan's. They are read, never measured."""
    if spec.kind != "sites":
        return []
    labels = spec.sites or sorted(path.name for path in layout.RAW.glob("*") if path.is_dir())
    found = []
    for label in (label for label in labels if label != plan.site.label):
        site = replace(plan.site, label=label)
        comparisons = [
            replace(c, site=site, design={}) for c in comparisons_of(spec, plan.comparisons)
        ]
        comparisons = with_sizes(comparisons, sizes_file(label, plan.study, plan.scale))
        found.append(Progress(replace(plan, site=site, comparisons=comparisons)))
    return found


def figure_settings(plan: Plan, name: str) -> str:
    """All that a figure depends on, besides the code and the records of the plan's site."""
    spec = plan.figures.named[name]
    return repr([spec, plan.interval, *(each.digest() for each in other_sites(plan, spec))])


def archive_settings(overrides: Mapping[str, Any]) -> str:
    """The settings that decide which records a plan names, as JSON."""
    unwanted = ("measure", "recheck", "accept_drift", "scheduler")
    given = load_settings(overrides).items()
    return json.dumps({k: v for k, v in given if k not in unwanted and v is not None})


def config_files(plan: Plan, overrides: Mapping[str, Any]) -> list[str]:
    site_file = Path(load_settings(overrides)["site_file"] or "config/site.yaml")
    files = [site_file, *(layout.STUDIES / f"{plan.study}.{kind}" for kind in ("yaml", "yml"))]
    return [str(file) for file in files if file.is_file()]
