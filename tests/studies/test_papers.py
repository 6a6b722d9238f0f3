"""The papers' studies plan at both scales. scripts/smoke_studies.sh really runs them."""

import re

import pytest

from support.project import REPOSITORY
from tare.study.load import load_plan

# What each leaves out on a site that supplies nothing, and words of the messages.
PAPERS = {
    "basuony2026": ["'water-3072'", "'rnase_dodec'", "'shared'"],
    "pathak2026": ["'shared'"],
    "gantikow2020": ["'lsdyna'"],
    "baresi2024": ["'ubuntu'", "'mpibench'"],
    "kuity2023": [],
}


@pytest.fixture
def papers(project, monkeypatch):
    for study in PAPERS:
        file = f"config/studies/{study}.yaml"
        project.write(file, (REPOSITORY / file).read_text())
    monkeypatch.chdir(project.root)
    return project


@pytest.mark.parametrize("profile", [(), ("--profile", "slurm")], ids=["local", "slurm"])
@pytest.mark.parametrize("study", PAPERS)
def test_a_dry_run_at_full_scale_passes(papers, study, profile):
    output = papers.snakemake(
        *profile, "--config", f"study={study}", "--dry-run", "--quiet", "rules"
    )
    assert re.search(r"^measure +[1-9]\d\d+$", output, re.M), output


@pytest.mark.parametrize("study", PAPERS)
def test_a_smoke_run_is_small_and_names_what_it_lacks(papers, study):
    plan = load_plan({"study": study, "scale": "smoke"})
    assert 0 < sum(comparison.n_blocks for comparison in plan.comparisons) <= 40
    messages = "\n".join(plan.unsupplied.values())
    assert bool(messages) == bool(PAPERS[study])
    assert all(word in messages for word in PAPERS[study])


@pytest.mark.parametrize("scale", ["full", "smoke"])
@pytest.mark.parametrize("study", PAPERS)
def test_nothing_is_left_out_once_the_site_supplies_it(papers, study, scale):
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
    assert not load_plan({"study": study, "scale": scale, "scheduler": "slurm"}).unsupplied


@pytest.mark.parametrize("study", PAPERS)
def test_the_docs_map_every_figure(papers, study):
    page = (REPOSITORY / "docs/papers.md").read_text()
    section = page.partition(f"\n## {study}\n")[2].partition("\n## ")[0]
    figures = set(load_plan({"study": study}).figures.named)
    assert figures - {"forest"} <= set(re.findall(r"`([\w-]+)`", section))
    assert set(re.findall(r"`((?:fig|table)\d[\w-]*)`", section)) <= figures
