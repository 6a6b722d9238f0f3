"""An author's way from the demo's records to a paper.

demo-records.tar.xz holds five real blocks of four of the demo's cases, from an anonymous archive.
"""

import io
import subprocess
import tarfile
from pathlib import Path

import pytest

from support.project import need_programs
from tare import api

CASES = [
    {"benchmark": "startup", "name": "startup", "rounds": 1},
    {"benchmark": "syscalls", "name": "system calls", "iterations": 250_000, "rounds": "auto"},
    {"benchmark": "gromacs", "name": "gromacs water", "atoms": 6000, "steps": 200, "threads": 2}
    | {"domains": 2, "rounds": 1, "runtimes": ["apptainer-sandbox"]},
    {"benchmark": "fio", "name": "fio", "operation": ["randwrite", "create"], "size": "32 MiB"}
    | {"files": 1500, "rounds": 1, "runtimes": ["apptainer-sandbox"]},
]
ORDER = ["podman-runc", "charliecloud", "apptainer"]
STUDY = {
    "runtimes": ["control", "apptainer", "podman-runc", "charliecloud"],
    "blocks": 5,
    "labels": {"podman-runc": "Podman", "apptainer": "Apptainer", "charliecloud": "Charliecloud"}
    | {"apptainer-sandbox": "Apptainer, sandbox", "startup": "Start-up", "fio": "File I/O"},
    "figures": {
        "start": {"kind": "distribution", "cases": "startup", "runtimes": ORDER, "note": False}
        | {"width": "one-column", "scale": "log", "limits": [1, 300]}
        | {"caption": "100% of the starts & ends."},
        "all": {"kind": "heatmap", "note": False},
    },
    "tables": {"main": {"runtimes": [*ORDER, "apptainer-sandbox"], "width": "one-column"}},
}
PAPER = r"""\documentclass[twocolumn]{article}
\usepackage[textwidth=7in,columnsep=0.33in,top=1in,bottom=1in]{geometry}
\usepackage{booktabs,graphicx}
\input{results/test/paper/macros}
\begin{document}
\begin{figure*}\includegraphics{results/test/figures/all.pdf}
\caption{\protect\input{results/test/figures/all.tex}}\end{figure*}
\section{Methods}\input{results/test/paper/methods}
\section{Results}
In \tare{system-calls/podman-runc}{case}, \tare{system-calls/podman-runc}{runtime} is
\tare{system-calls/podman-runc}{size} \tare{system-calls/podman-runc}{verdict}.
\begin{figure}\includegraphics{results/test/figures/start.pdf}
\caption{\protect\input{results/test/figures/start.tex}}\end{figure}
\begin{table}\caption{\protect\input{results/test/paper/main-caption}}\centering
\input{results/test/paper/main}\end{table}
\begin{table*}\centering\input{results/test/paper/overhead}\end{table*}
\begin{table}\input{results/test/paper/setup}\end{table}
\end{document}
"""


@pytest.fixture(scope="module")
def demo(new_project):
    project = new_project()
    with tarfile.open(Path(__file__).with_name("demo-records.tar.xz")) as records:
        options = {"filter": "data"} if hasattr(tarfile, "data_filter") else {}
        records.extractall(project.root, **options)
    project.write(
        "config/config.yaml", {"study": "test", "site": "site1-2026-12", "measure": False}
    )
    project.study(*CASES, **STUDY)
    project.snakemake("results/test/paper/main.tex")
    assert not (project.root / "results/test/figures").exists()
    project.snakemake()
    return project


def test_the_paper_compiles_with_no_overfull_box(demo):
    need_programs("pdflatex", "pdftotext")
    demo.write("paper.tex", PAPER)
    run = {"cwd": demo.root, "capture_output": True, "text": True, "errors": "replace"}
    latex = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], **run)
    assert latex.returncode == 0 and "Overfull" not in latex.stdout, latex.stdout
    text = " ".join(subprocess.run(["pdftotext", "paper.pdf", "-"], **run).stdout.split())
    assert "In system calls, Podman is 20.1% slower." in text
    assert "100% of the starts & ends. Points: single runs." in text
    assert "podman-runc" not in text


def test_a_table_has_its_own_rows_in_their_order(demo):
    lines = (demo.root / "results/test/paper/main.md").read_text().splitlines()
    assert lines[0] == "| Runtime | Overhead | 95% interval | Verdict |"
    names = [line.split("|")[1].strip() for line in lines[2:6]]
    assert names == ["**Start-up: total**", "Podman", "Charliecloud", "Apptainer"]


def test_the_methods_give_versions_sizes_and_a_citation(demo):
    text = (demo.root / "results/test/paper/methods.md").read_text()
    parts = ["Podman (4.3.1", "atoms 6000", "size 32 MiB", "The Tare authors", "Snakemake"]
    assert [part for part in parts if part not in text] == []
    assert "gromacs 20" in text or "gromacs (packages of an earlier Tare" in text
    assert "@misc{tare," in (demo.root / "results/test/paper/tare.bib").read_text()


def test_the_report_names_no_work_that_was_not_measured(demo):
    page = (demo.root / "results/test/report.html").read_text().lower()
    assert "<b>start-up</b>" in page and "footprint" not in page and "memory bandwidth" not in page


def test_the_api_starts_from_a_named_figure_and_draws_a_log_axis(demo):
    study = api.load("test", demo.root)
    axes = study.figure("start", scale="linear").axes[0]
    assert axes.get_xlim() == (1, 300) and axes.figure.get_figwidth() == api.ONE_COLUMN_INCHES
    assert axes.get_yticklabels()[0].get_text() == "Podman"
    with api.figure_style():
        own = axes.figure.add_subplot()
        for each in (axes, own):
            each.set(xscale="log", xlim=(0.1, 1e4))
        axes.figure.savefig(pdf := io.BytesIO(), format="pdf")
    text = subprocess.check_output(["pdftotext", "-", "-"], input=pdf.getvalue()).decode()
    assert "10" in text and "mathdefault" not in text
