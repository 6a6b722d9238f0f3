"""The papers' studies plan at both scales. scripts/smoke_studies.sh really runs them."""

import re
from itertools import product

import pytest

from claims.planted import Planted
from support.project import REPOSITORY
from support.shared import need_shared
from tare.base.figure_spec import matches
from tare.claims.outcomes import claim_tables
from tare.study.load import load_plan

# What each leaves out on a site that supplies nothing, and words of the messages.
PAPERS = {
    "basuony2026": ["'water-3072'", "'rnase_dodec'", "'shared'"],
    "pathak2026": ["'shared'"],
    "gantikow2020": ["'lsdyna'"],
    "baresi2024": ["'ubuntu'", "'mpibench'"],
    "kuity2023": [],
}
CLAIMS = dict(zip(PAPERS, [("B", 9), ("P", 8), ("G", 7), ("A", 9), ("K", 7)], strict=True))


@pytest.fixture
def papers(project, monkeypatch):
    for study in PAPERS:
        file = f"config/studies/{study}.yaml"
        project.write(file, (REPOSITORY / file).read_text())
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def supplied(papers):
    text = (REPOSITORY / "config/studies/basuony2026.yaml").read_text()
    labels = [*re.findall(r"input: ([\w-]+)", text), "car2car"]
    for label in labels:
        papers.write(f"{label}/file", label)
    programs = ("lsdyna", "ior", "mdtest", "mpibench")
    papers.site(
        inputs={label: str(papers.root / label) for label in labels},
        storages={"shared": str(papers.root)},
        programs={
            **{name: {"prefix": str(papers.root)} for name in programs},
            **{name: {"image": f"{name}/file"} for name in ("ubuntu", "centos", "alpine")},
        },
    )


@pytest.mark.slow
@pytest.mark.parametrize("study", PAPERS)
def test_a_dry_run_at_full_scale_passes(papers, study):
    profile = () if study == "gantikow2020" else ("--profile", "slurm")
    output = papers.snakemake(*profile, "--config", f"study={study}", "-n", "--quiet", "rules")
    assert re.search(r"^measure +[1-9]\d+$", output, re.M), output


@pytest.mark.parametrize("study", PAPERS)
def test_a_smoke_run_is_small_and_names_what_it_lacks(papers, study):
    plan = load_plan({"study": study, "scale": "smoke"})
    assert 0 < sum(comparison.n_blocks for comparison in plan.comparisons) <= 40
    messages = "\n".join(plan.unsupplied.values())
    assert bool(messages) == bool(PAPERS[study])
    assert all(word in messages for word in PAPERS[study])


def planted_for(plan):
    """Each comparison's primary metric and those that a claim names. Each cause has an effect."""
    data, parts = Planted(blocks=5), [part for claim in plan.claims.all for part in claim.parts]
    for each in plan.comparisons:
        case = each.case
        # A trend names only its first value of a sweep.
        names = (case.name, case.name.replace("threads=4", "threads=1"))
        own = [part for part in parts if any(matches(name, part.cases) for name in names)]
        units = {name: part.unit for part in own for name in part.metrics}
        points = {point for part in own for point in (*part.points, *part.between_points)}
        primary = case.benchmark.primary(case.workload)
        for metric, point in product({primary, *units}, points or [""]):
            unit = units.get(metric, "%")
            kind = {"scale": "ratio" if unit == "%" else "difference"}
            kind |= {"unit": "%" if unit == "points" else unit, "primary": metric == primary}
            cost = (
                -10 if case.storage == "layer" else 30 if each.runtime.name == "podman-crun" else 10
            )
            data.add(case.name, each.runtime.name, cost, metric=metric, point=point, **kind)
    return data.tables()


@pytest.mark.slow
@pytest.mark.parametrize("study", PAPERS)
def test_a_site_that_supplies_everything_can_test_every_claim(supplied, study):
    settings = {"study": study, "scheduler": "slurm"}
    assert not load_plan({**settings, "scale": "smoke"}).unsupplied
    plan = load_plan(settings)
    assert not plan.unsupplied
    table, _ = claim_tables(plan.claims, *planted_for(plan))
    letter, count = CLAIMS[study]
    assert {f"{letter}{number}" for number in range(1, count + 1)} <= set(table["id"])
    assert not list(table.loc[table["outcome"] == "not-testable", "reason"])
    assert not table["reason"].str.contains("stands in").any()


@pytest.mark.slow
def test_pathaks_logs_decide_nothing_but_show_that_all_read_alike(papers):
    logs = need_shared("corpus/pathak2026")
    for name in ("slurm", "apptainer", "podman", "charliecloud"):
        runtime = name.replace("slurm", "native")
        papers.tare("import", "--site", "gwdg", "--runtime", runtime, *logs.glob(f"{name}_*/*.out"))
    settings = ("study=imported", "site=gwdg", "claims=pathak2026")
    papers.snakemake("results/imported/tables/claims.tsv", "--config", *settings)
    rows = {row["id"]: row for row in papers.table("claims", "imported")}
    outcomes = [rows[f"P{number}"]["outcome"] for number in range(1, 8)]
    assert outcomes == ["undecided"] * 3 + ["not-testable"] * 4
    # Native ran another version of IOR and mdtest.
    assert all("withheld (different-version" in rows[f"P{n}"]["reason"] for n in range(4, 8))
    assert rows["P5"]["paper"] == "podman: -50%; apptainer, charliecloud: -0.4%"
    assert rows["P5"]["ours"].startswith("podman: +0.00%; apptainer, charliecloud: -0.08%")


@pytest.mark.parametrize("study", PAPERS)
def test_the_docs_map_every_figure(papers, study):
    page = (REPOSITORY / "docs/claims.md").read_text()
    section = page.partition(f"\n### {study}\n")[2].partition("\n##")[0]
    figures = set(load_plan({"study": study}).figures.named)
    assert figures - {"forest"} <= set(re.findall(r"`([\w-]+)`", section))
    assert set(re.findall(r"`((?:fig|table)\d[\w-]*)`", section)) <= figures
