"""Figures, report, notebooks and archive as a user makes them, from real runs."""

import os
import random
import sys
import tarfile
import time
import zipfile
from types import SimpleNamespace

import nbformat
import pytest
from nbclient import NotebookClient

from parsers.samples import OSU
from support.project import BIN, REPOSITORY, job_counts, need_programs
from tare import api
from tare.analysis.tables import read_table

pytestmark = pytest.mark.slow

CASES = [
    {"benchmark": "startup", "name": "=one_round 5% <b>", "rounds": 1},
    {"benchmark": "startup", "name": "other", "rounds": 2},
]
FIGURES = {
    "small": {"kind": "values", "cases": "=one_round", "caption": "A *caption* <b>"},
    "both": {"kind": "sites", "cases": "=one_round"},
}


def write_study(project, **changed):
    project.study(*CASES, figures=FIGURES | changed, figure_sets={"paper": ["small", "both"]})


@pytest.fixture(scope="module")
def made(new_project):
    """One figure on an empty results/, a set on a second site, and then everything."""
    project = new_project()
    write_study(project)
    project.snakemake("results/test/figures/small.pdf")
    first = [record["case"] for record in project.records()]
    project.snakemake("results/test/figures/paper.set", "--config", "site=second")
    output = project.snakemake("all", "results/test/archive.tar.gz")
    folder = project.root / "results/test"
    return SimpleNamespace(project=project, folder=folder, first=first, output=output)


def test_a_figure_or_a_set_measures_only_its_own_records(made):
    assert made.first == [CASES[0]["name"]]
    assert [record["site"] for record in made.project.records()] == ["local", "local", "second"]
    assert set(read_table(made.folder / "figures/both.tsv").site) == {"local", "second"}
    assert "results/test/report.html" in made.output


def test_on_a_laptop_a_copy_is_drawn_once_and_then_only_the_figure_that_changed(made, new_project):
    laptop = new_project().become_bare_laptop().copy_from(made.project, "config", "results")
    files = [f for f in laptop.root.glob("results/**/*") if f.is_file() and "logs" not in f.parts]
    chance = random.Random(1)
    for file in files:
        os.utime(file, (when := time.time() - chance.uniform(100, 10**6), when))
    assert "measure" not in job_counts(laptop.snakemake())
    before = {file: file.stat().st_mtime for file in files}
    write_study(laptop, small=FIGURES["small"] | {"width": "one-column"})

    jobs = job_counts(laptop.snakemake())
    assert (jobs["figure"], jobs["study_report"]) == (1, 1)
    assert not {"measure", "parse", "bootstrap", "overhead"} & set(jobs)
    changed = [file for file in files if file.stat().st_mtime != before[file]]
    assert {file.stem for file in changed if file.suffix == ".pdf"} == {"small"}
    small = "results/test/figures/small.png"
    assert (laptop.root / small).read_bytes() != (made.project.root / small).read_bytes()
    assert not (laptop.root / "resources").exists()
    assert "Nothing to be done" in laptop.snakemake("--dry-run")
    other = laptop.snakemake(
        "results/test/tables/overhead.tsv", "--config", "site=second", "measure=false"
    )
    assert "were of site 'local', and are now of site 'second'" in other


@pytest.mark.parametrize(
    ("target", "known"), [("smal.pdf", "both, forest, small"), ("x.set", "paper")]
)
def test_an_unknown_name_lists_the_known_ones(made, target, known):
    output = made.project.snakemake(f"results/test/figures/{target}", status=None)
    assert f"Valid choices: {known}." in output


def test_snakemakes_own_report_has_captions_and_categories(made):
    made.project.snakemake("--report", "report.zip")
    with zipfile.ZipFile(made.project.root / "report.zip") as packed:
        page = packed.read("report/report.html").decode()
        assert any(name.endswith("small.png") for name in packed.namelist())
    assert "A *caption* &lt;b&gt;" in page
    assert all(f'"{category}"' in page for category in ("Answer", "Figures", "Tables"))


def test_the_preview_compiles(made):
    need_programs("pdflatex")
    command = "cd results/test/paper && pdflatex -interaction=nonstopmode preview.tex"
    assert "Output written" in made.project.run("sh", "-c", command)


def test_the_archive_redraws_the_same_bytes_with_its_own_code(made, tmp_path):
    with tarfile.open(made.folder / "archive.tar.gz") as archive:
        archive.extractall(
            tmp_path, **{"filter": "data"} if hasattr(tarfile, "data_filter") else {}
        )
    copy = tmp_path / "tare-test"
    made.project.run(
        *("env", "-C", copy, f"PYTHONPATH={copy}/workflow", "sh", "-c"),
        'sha256sum --check --quiet SHA256SUMS && "$0"',
        BIN / "snakemake",
    )
    assert (copy / "envs/base.linux-64.pins").exists() and not (copy / "resources").exists()
    for name in ("figures/both.pdf", "figures/forest.png", "paper/macros.tex", "report.html"):
        assert (copy / "results/test" / name).read_bytes() == (made.folder / name).read_bytes()


@pytest.mark.parametrize("name", ["explore", "custom-figure"])
def test_the_notebooks_run_and_show_figures(made, name, monkeypatch):
    monkeypatch.setenv("TARE_STUDY", "test")
    monkeypatch.setenv("JUPYTER_PATH", f"{sys.prefix}/share/jupyter")
    notebook = nbformat.read(REPOSITORY / f"notebooks/{name}.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": made.project.root}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2


def test_the_api_names_its_mistakes(made):
    with pytest.raises(api.TareError, match="snakemake --config study=absent"):
        api.load("absent", made.project.root)
    with pytest.raises(api.TareError, match="did you mean 'values'"):
        api.load("test", made.folder).figure("value")


def test_imported_logs_give_the_named_figures_and_the_report(project):
    for runtime, latency in (("native", "1.25"), ("apptainer", "1.50")):
        log = project.write(f"{runtime}.out", OSU.replace("1.25", latency))
        project.tare("import", "--site", "old", "--runtime", runtime, log)
    project.write("config/studies/imported.yaml", {"figures": {"sizes": "curve"}})
    project.snakemake("--config", "study=imported", "site=old")
    curve = read_table(project.root / "results/imported/figures/sizes.tsv")
    assert list(curve.x) == ["1", "2", "4", "8"]
    assert list(curve.overhead_pct) == pytest.approx([20, 0, 0, 0])
    assert "The jobs were not paired" in (project.root / "results/imported/report.html").read_text()
