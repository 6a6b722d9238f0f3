"""The jobs that make a figure, a table, the claims and the report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import pandas as pd

from tare import layout
from tare.analysis.results import Results, read_named
from tare.base.errors import TareError
from tare.base.figure_spec import FigureSpec
from tare.present.about import About
from tare.present.history import history_for
from tare.run import targets
from tare.run.folder import Call
from tare.run.jobs.work_done import work_done
from tare.study.arms import is_arm
from tare.study.figures import comparisons_of
from tare.study.load import IMPORTED
from tare.study.plan import Plan


def _case_folders(inputs: Sequence[str]) -> list[Path]:
    return [folder for folder in map(Path, inputs) if folder.is_dir()]


def _joined(folders: Sequence[Path], table: str) -> pd.DataFrame:
    parts = [read_named(folder, table) for folder in folders]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)


def _results(plan: Plan, spec: FigureSpec, folders: Sequence[Path]) -> Results:
    """What a figure or table may show of the cases whose tables lie in these folders."""
    own = [(each.case.name, each.runtime.name) for each in comparisons_of(spec, plan.comparisons)]

    def rows(table: str) -> pd.DataFrame:
        joined = _joined(folders, table)
        if plan.study == IMPORTED:
            return joined
        is_own = joined.set_index(["case", "runtime"]).index.isin(own)
        return joined[is_own].reset_index(drop=True)

    over_time = {kind: rows(kind) for kind in ("runs", "usage") if kind == spec.kind}
    return Results(rows("overhead"), rows("measurements"), **over_time)


def _history(plan: Plan, spec: FigureSpec) -> pd.DataFrame:
    return history_for(read_named(layout.RESULTS / plan.study / "tables", "history"), spec)


@contextmanager
def _errors_of(what: str) -> Iterator[None]:
    try:
        yield
    except TareError as error:
        raise TareError(f"{what}: {error.cause}", error.remedy) from None


def figure(call: Call, name: str, *inputs: str) -> None:
    from tare.present.figures import write_figure

    plan, spec = call.plan, targets.figure_spec(call.plan, name)
    if spec.kind == "history":
        results = Results(_history(plan, spec), pd.DataFrame())
    else:
        results = _results(plan, spec, _case_folders(inputs))
    with _errors_of(f"figure '{name}'"):
        write_figure(results, spec, layout.RESULTS / plan.study / "figures" / name)


def table(call: Call, name: str, *inputs: str) -> None:
    from tare.present.paper.tables import write_table

    plan, spec, folders = call.plan, targets.table_spec(call.plan, name), _case_folders(inputs)
    with _errors_of(f"table '{name}'"):
        write_table(
            _results(plan, spec, folders), spec, layout.RESULTS / plan.study / "paper" / name
        )


def claims(call: Call, *inputs: str) -> None:
    """`inputs` has the folders of the cases on other sites."""
    from tare.claims.outcomes import claim_tables
    from tare.present.claims import write_claims, write_claims_by_site

    plan, folder = call.plan, layout.RESULTS / call.plan.study
    names = ["overhead", "measurements", "comparisons"]
    own = [*names, *(["explanation"] if targets.explanation_files(plan) else [])]
    table, tests = claim_tables(plan.claims, *(read_named(folder / "tables", name) for name in own))
    write_claims(table, tests, folder)
    folders, by_site = _case_folders(inputs), {plan.site.label: table}
    for label, its in groupby(folders, lambda folder: folder.parents[1].name):
        cases = list(its)
        by_site[label] = claim_tables(plan.claims, *(_joined(cases, name) for name in names))[0]
    if targets.shows_sites(plan):
        write_claims_by_site(by_site, folder)


def report(call: Call) -> None:
    from tare.present.claims import claims_html
    from tare.present.explanation import explanation_html
    from tare.present.paper.files import write_paper
    from tare.present.report.page import write_report
    from tare.records.progress import Progress

    plan, folder = call.plan, layout.RESULTS / call.plan.study
    results = Results.read(folder / "tables")
    broken = {name: str(error) for name, error in Progress(plan).broken.items()}
    about = About(
        study=plan.study,
        site=plan.site.label,
        description=plan.description,
        is_smoke=plan.scale == "smoke",
        has_claims=bool(plan.claims),
        figures=list(plan.figures.named),
        tables=list(plan.figures.tables),
        labels=plan.figures.labels,
        left_out={**plan.unsupplied, **(broken if plan.skip_unavailable else {})},
        arms={(c.case.name, c.runtime.name) for c in plan.comparisons if is_arm(c)},
        variants={name: (each.base, each.flags) for name, each in plan.runtimes.items()},
        work=work_done(plan, results.provenance),
    )
    write_paper(results, about, folder / "paper", targets.usual_tables(plan))
    causes = "".join(explanation_html(folder / name) for name in targets.explanation_files(plan))
    has_history = targets.has_history(plan)
    history = _history(plan, targets.history_specs(plan)[0]) if has_history else None
    write_report(
        results, about, folder, causes, claims_html(folder) if plan.claims else "", history
    )
