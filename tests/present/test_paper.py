import csv
import subprocess
from dataclasses import replace

import pytest

from present.sample_results import AWKWARD, ONE, TEN, sample_results
from support.project import need_programs
from tare.base.figure_spec import ONE_COLUMN_INCHES, TableSpec
from tare.present.about import About
from tare.present.paper.files import write_paper
from tare.present.paper.markup import markdown
from tare.present.paper.tables import write_table

pytestmark = pytest.mark.slow

ABOUT = About("test", "x86")
TABLES = {name: TableSpec(name) for name in ("overhead", "summary")}


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    write_paper(sample_results(TEN), ABOUT, folder, TABLES)
    return folder


def compiled(folder, body):
    """The text of the PDF, or else the log."""
    need_programs("pdflatex", "pdftotext")
    start = r"\documentclass{article}\usepackage{booktabs}\input{macros}\begin{document}"
    (folder / "test.tex").write_text(rf"{start}{body}\end{{document}}")
    run = {"cwd": folder, "capture_output": True, "text": True}
    latex = subprocess.run(["pdflatex", "-interaction=nonstopmode", "test.tex"], **run)
    if latex.returncode:
        return latex.stdout
    assert "Overfull \\vbox" not in latex.stdout
    text = subprocess.run(["pdftotext", "-layout", "test.pdf", "-"], **run).stdout
    return " ".join(text.split()).replace("\N{MINUS SIGN}", "-")


def test_latex_compiles_over_many_pages_and_text_stays_text(paper):
    text = compiled(paper, r"\input{methods}\par\input{setup}\par\input{overhead}\input{summary}")
    assert "We compared apptainer" in text and "Margin 2%, 10 ms or 10 MiB" in text
    assert "b 50% <i>&#$x" in text and r"{2$ \q|[*" in text
    assert text.count("namespaces") > 30


def test_a_macro_gives_the_tables_number_and_an_unknown_one_is_an_error(paper):
    rows = sample_results(TEN).overhead
    row = rows.query("case == 'stream threads=1' and runtime == 'namespaces'").iloc[0]
    key = r"\tare{stream-threads-1/namespaces}"
    text = compiled(paper, rf"({key}{{overhead}} {key}{{interval}} {key}{{verdict}})")
    assert f"({row.overhead_pct:+.1f}% [{row.ci_low:+.1f}, {row.ci_high:+.1f}] slower)" in text
    assert "No number stream/nothing/overhead" in compiled(
        paper, r"\tare{stream/nothing}{overhead}"
    )


def test_a_macro_gives_a_size_without_its_sign(paper):
    text = compiled(paper, r"(\tare{startup/apptainer}{size} slower)")
    assert "(8.0 ms slower)" in text


def test_means_are_taken_within_one_kind_of_work(paper):
    with (paper / "summary.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["runtime"] == "apptainer"]
    assert {row["work"]: row["n_cases"] for row in rows} == {
        "Memory bandwidth": "4",
        "Applications": "1",
        "Communication": "1",
        "Storage": "9",
    }
    macros = (paper / "macros.tex").read_text()
    assert "{geomean/apptainer/storage}" in macros and "{geomean/apptainer}" not in macros


@pytest.mark.parametrize("inches", [2.5, ONE_COLUMN_INCHES, 7])
def test_a_table_fits_its_width_whatever_it_holds(paper, inches):
    labels = {"apptainer": "Apptainer from a file on the parallel filesystem", "docker": "W" * 40}
    labels["startup"] = "Starting and ending a small program that does nothing else at all, " * 2
    every = ["native", "value", "overhead", "interval", "n", "verdict"]
    kinds = [("overhead", ()), ("overhead", every), ("contrasts", ()), ("summary", ())]
    chosen = {"cases": ["startup", "stream threads=8", AWKWARD], "runtimes": ["apptainer", "d*"]}
    for index, (kind, shown) in enumerate(kinds):
        spec = TableSpec(kind, width=inches, shown=shown, labels=labels, **chosen)
        write_table(sample_results(TEN), spec, paper / f"fit{index}")
    body = "".join(rf"\input{{fit{index}}}\par" for index in range(len(kinds)))
    text = compiled(paper, rf"\hsize={inches}in {body}")
    assert "filesystem" in text and "Overfull \\hbox" not in (paper / "test.log").read_text()


def test_every_row_names_its_records_in_every_format(paper):
    with (paper / "overhead.csv").open() as file:
        rows = list(csv.DictReader(file))
    latex, text = ((paper / f"overhead.{kind}").read_text() for kind in ("tex", "md"))
    latex = latex.replace("\n% ", " ")
    assert len(rows) == sample_results(TEN).overhead.primary.sum()
    for row in rows:
        assert len(row["records"].split(",")) == int(row["n"])
        assert row["records"] in text and row["records"].replace(",", " ") in latex
    assert f"'{AWKWARD}" in {row["case"] for row in rows}
    assert any(float(row["ci_low"] or 0) < 0 for row in rows)


def test_markdown_has_no_markup_of_the_users(paper):
    assert markdown("a_b <i> | *") == r"a\_b &lt;i&gt; \| \*"
    lines = [line for line in (paper / "overhead.md").read_text().splitlines() if line[:1] == "|"]
    assert {line.count("|") - line.count(r"\|") for line in lines} == {8}


def test_emulated_rows_give_no_number_to_cite(tmp_path):
    results = sample_results(ONE)
    emulated = {"flags": "emulated", "scale": "descriptive"}
    tables = {
        name: getattr(results, name).assign(**emulated) for name in ("overhead", "measurements")
    }
    write_paper(replace(results, **tables), ABOUT, tmp_path, TABLES)
    for name in ("macros.tex", "overhead.tex", "overhead.csv", "summary.md"):
        assert "apptainer" not in (tmp_path / name).read_text()
