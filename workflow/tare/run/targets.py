"""The files that a study makes, and the comparisons that a figure needs."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from tare import layout
from tare.base.errors import TareError, nearest_choice
from tare.base.figure_spec import FigureSpec, TableSpec
from tare.study.claim_spec import CLAIM_FILES, CLAIMS_BY_SITE_FILES
from tare.study.figures import comparisons_of
from tare.study.plan import Comparison, Plan
from tare.study.settings import load_settings

_TEXTS = ("macros.tex", "methods.tex", "methods.md", "tare.bib", "preview.tex")
_SETUP = ("setup.tex", "setup.md", "setup.csv")
# The tables that the report's job writes, unless the study has its own of that name.
_USUAL_TABLES = ("overhead", "summary")
TABLE_ENDINGS = (".tex", ".md", ".csv", "-caption.tex")
FIGURE_ENDINGS = (".pdf", ".svg", ".tsv", ".txt", ".tex")

_Entry = TypeVar("_Entry")


def _known(name: str, entries: Mapping[str, _Entry], what: str, key: str) -> _Entry:
    if name not in entries:
        remedy = nearest_choice(name, entries) if entries else f"name one under `{key}`."
        raise TareError(f"the study has no {what} {name!r}.", remedy)
    return entries[name]


def explanation_files(plan: Plan) -> list[str]:
    return ["tables/explanation.tsv"] if any(c.case.explain for c in plan.comparisons) else []


def shows_sites(plan: Plan) -> bool:
    return any(spec.kind == "sites" for spec in plan.figures.named.values())


def history_specs(plan: Plan) -> list[FigureSpec]:
    """The report shows the history of the first."""
    named = [spec for spec in plan.figures.named.values() if spec.kind == "history"]
    return named or [FigureSpec("history")]


def case_folders(plan: Plan) -> list[Path]:
    """Under any label, those of the study's benchmarks. Their cases may be another study's."""
    benchmarks = {each.case.benchmark_name for each in plan.comparisons}
    return sorted(f for f in layout.RAW.glob("*/*-*") if f.name.rpartition("-")[0] in benchmarks)


def measured_labels(plan: Plan) -> list[str]:
    return list(dict.fromkeys(folder.parent.name for folder in case_folders(plan)))


def has_history(plan: Plan) -> bool:
    is_named = any(spec.kind == "history" for spec in plan.figures.named.values())
    return is_named or bool(set(measured_labels(plan)) - {plan.site.label})


def claim_files(plan: Plan) -> list[str]:
    return (
        [*CLAIM_FILES, *(CLAIMS_BY_SITE_FILES if shows_sites(plan) else ())] if plan.claims else []
    )


def usual_tables(plan: Plan) -> dict[str, TableSpec]:
    names = (name for name in _USUAL_TABLES if name not in plan.figures.tables)
    return {name: TableSpec(name, labels=plan.figures.labels) for name in names}


def paper_files(plan: Plan) -> list[str]:
    tables = (name + ending for name in usual_tables(plan) for ending in TABLE_ENDINGS)
    return [f"paper/{name}" for name in (*tables, *_SETUP, *_TEXTS)]


def named_files(plan: Plan) -> list[str]:
    """Of the figures and the named tables."""
    paper = layout.RESULTS / plan.study / "paper"
    tables = (paper / f"{name}{ending}" for name in plan.figures.tables for ending in TABLE_ENDINGS)
    return [*figure_files(plan, plan.figures.named), *map(str, tables)]


def study_files(plan: Plan) -> list[str]:
    names = ["tables/overhead.tsv", "tables/measurements.tsv", "report.html", *paper_files(plan)]
    names += claim_files(plan)
    folder = layout.RESULTS / plan.study
    return [*(str(folder / name) for name in names), *named_files(plan)]


def figure_files(plan: Plan, names: Iterable[str]) -> list[str]:
    folder = layout.RESULTS / plan.study / "figures"
    return [f"{folder / name}{ending}" for name in names for ending in (".png", *FIGURE_ENDINGS)]


def set_files(plan: Plan, name: str) -> list[str]:
    return figure_files(plan, _known(name, plan.figures.sets, "figure set", "figure_sets"))


def figure_spec(plan: Plan, name: str) -> FigureSpec:
    spec: FigureSpec = _known(name, plan.figures.named, "figure", "figures")
    return spec


def table_spec(plan: Plan, name: str) -> TableSpec:
    spec: TableSpec = _known(name, plan.figures.tables, "table", "tables")
    return spec


def figure_comparisons(plan: Plan, name: str) -> list[Comparison]:
    return comparisons_of(figure_spec(plan, name), plan.comparisons)


def archive_settings(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that decide which records a plan names, and `anonymous`."""
    settings = load_settings(overrides)
    # Only a smoke run's cases depend on the scheduler.
    unwanted = ("measure", "recheck", *(() if settings["scale"] == "smoke" else ["scheduler"]))
    return {key: v for key, v in settings.items() if key not in unwanted and v is not None}
