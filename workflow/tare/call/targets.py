"""The files that a study makes, and the comparisons that a figure needs."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from tare import layout
from tare.errors import TareError, nearest_choice
from tare.study.claim_spec import CLAIM_FILES, CLAIMS_BY_SITE_FILES
from tare.study.figures import comparisons_of
from tare.study.plan import Comparison, Plan
from tare.study.settings import load_settings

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
        raise TareError(f"the study has no {what} {name!r}.", remedy)
    return entries[name]


def explanation_files(plan: Plan) -> list[str]:
    return ["tables/explanation.tsv"] if any(c.case.explain for c in plan.comparisons) else []


def shows_sites(plan: Plan) -> bool:
    return any(spec.kind == "sites" for spec in plan.figures.named.values())


def claim_files(plan: Plan) -> list[str]:
    return (
        [*CLAIM_FILES, *(CLAIMS_BY_SITE_FILES if shows_sites(plan) else ())] if plan.claims else []
    )


def study_files(plan: Plan) -> list[str]:
    names = ["tables/overhead.tsv", "tables/measurements.tsv", "report.html", *PAPER_FILES]
    names += claim_files(plan)
    folder = layout.RESULTS / plan.study
    return [*(str(folder / name) for name in names), *figure_files(plan, plan.figures.named)]


def figure_files(plan: Plan, names: Iterable[str]) -> list[str]:
    folder = layout.RESULTS / plan.study / "figures"
    kinds = ("pdf", "svg", "png", "tsv", "txt")
    return [str(folder / f"{name}.{kind}") for name in names for kind in kinds]


def set_files(plan: Plan, name: str) -> list[str]:
    return figure_files(plan, _known(name, plan.figures.sets, "figure set", "figure_sets"))


def figure_comparisons(plan: Plan, name: str) -> list[Comparison]:
    return comparisons_of(_known(name, plan.figures.named, "figure", "figures"), plan.comparisons)


def config_files(plan: Plan, overrides: Mapping[str, Any]) -> list[str]:
    site_file = Path(load_settings(overrides)["site_file"] or "config/site.yaml")
    files = [site_file, *(layout.STUDIES / f"{plan.study}.{kind}" for kind in ("yaml", "yml"))]
    return [str(file) for file in files if file.is_file()]


def archive_settings(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that decide which records a plan names."""
    unwanted = ("measure", "recheck", "accept_drift", "scheduler")
    return {
        k: v for k, v in load_settings(overrides).items() if k not in unwanted and v is not None
    }
