"""The jobs that make a figure, the claims and the report."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import pandas as pd

from tare import layout
from tare.analysis.results import Results, read_named
from tare.call import products, targets
from tare.call.folder import Call
from tare.call.parts import ESTIMATED
from tare.errors import TareError
from tare.study.arms import is_arm
from tare.study.load import IMPORTED
from tare.study.plan import Plan


def _findings(plan: Plan) -> list[Path]:
    explained = [products.explanation(plan)] if targets.explanation_files(plan) else []
    return [each.stamp for each in (products.tables(plan), *explained)]


def _case_stamps(inputs: Sequence[str]) -> list[Path]:
    return [folder / ESTIMATED for folder in map(Path, inputs) if folder.is_dir()]


def _joined(stamps: Sequence[Path], table: str) -> pd.DataFrame:
    parts = [read_named(stamp.parent, table) for stamp in stamps]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)


def figure(call: Call, name: str, *inputs: str) -> None:
    from tare.present.figures import write_figure

    plan, spec = call.plan, call.plan.figures.named[name]
    stamps = _case_stamps(inputs)
    own = [(each.case.name, each.runtime.name) for each in targets.figure_comparisons(plan, name)]

    def rows(table: str) -> pd.DataFrame:
        joined = _joined(stamps, table)
        if plan.study == IMPORTED:
            return joined
        is_own = joined.set_index(["case", "runtime"]).index.isin(own)
        return joined[is_own].reset_index(drop=True)

    over_time = {kind: rows(kind) for kind in ("runs", "usage") if kind == spec.kind}
    results = Results(rows("overhead"), rows("measurements"), **over_time)
    try:
        write_figure(results, spec, layout.RESULTS / plan.study / "figures" / name)
    except TareError as error:
        raise TareError(f"figure '{name}': {error.cause}", error.remedy) from None
    products.figure(plan, name).seal(stamps)


def claims(call: Call, *inputs: str) -> None:
    """`inputs` has the folders of the cases on other sites."""
    from tare.analysis.claims import claim_tables
    from tare.present.claims import write_claims, write_claims_by_site

    plan, folder = call.plan, layout.RESULTS / call.plan.study
    names = ["overhead", "measurements", "comparisons"]
    own = [*names, *(["explanation"] if targets.explanation_files(plan) else [])]
    table, tests = claim_tables(plan.claims, *(read_named(folder / "tables", name) for name in own))
    write_claims(table, tests, folder)
    stamps, by_site = _case_stamps(inputs), {plan.site.label: table}
    for label, its in groupby(stamps, lambda stamp: stamp.parents[2].name):
        cases = list(its)
        by_site[label] = claim_tables(plan.claims, *(_joined(cases, name) for name in names))[0]
    if targets.shows_sites(plan):
        write_claims_by_site(by_site, folder)
    products.claims(plan).seal([*_findings(plan), *stamps])


def report(call: Call) -> None:
    from tare.present.claims import claims_html
    from tare.present.explanation import explanation_html
    from tare.present.paper.files import write_paper
    from tare.present.report.page import About, write_report
    from tare.store.progress import Progress

    plan, folder = call.plan, layout.RESULTS / call.plan.study
    results = Results.read(folder / "tables")
    broken = {name: str(error) for name, error in Progress(plan).broken.items()}
    about = About(
        study=plan.study,
        site=plan.site.label,
        description=plan.description,
        is_smoke=plan.scale == "smoke",
        figures=list(plan.figures.named),
        left_out={**plan.unsupplied, **(broken if plan.skip_unavailable else {})},
        arms={(c.case.name, c.runtime.name) for c in plan.comparisons if is_arm(c)},
    )
    write_paper(results, folder / "paper", about.figures, has_claims=bool(plan.claims))
    causes = "".join(explanation_html(folder / name) for name in targets.explanation_files(plan))
    write_report(results, about, folder, causes, claims_html(folder) if plan.claims else "")
    others = [products.claims(plan)] if plan.claims else []
    others += (products.figure(plan, name) for name in plan.figures.named)
    products.report(plan).seal([*_findings(plan), *(each.stamp for each in others)])
