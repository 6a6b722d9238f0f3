import contextlib
import re

import pytest

from present.planted import CASE, plant, programs
from tare import api
from tare.analysis.tables import read_table
from tare.cli import main

RUNTIMES = ["control", "apptainer", "podman-crun", "charliecloud"]
FIGURES = {"sites": {"kind": "sites", "sites": "lab-*"}, "trend": {"kind": "history"}}


@pytest.fixture(scope="module")
def centre(new_project):
    """Four labels, whose names do not sort by date, and one of another machine."""
    project = new_project()

    def measure(label, day, version, overheads=(), **state):
        keys = {"programs": programs(version), "figures": FIGURES}
        project.study(CASE, runtimes=RUNTIMES, blocks=30, **keys)
        plant(label, day, overheads, **state)

    with contextlib.chdir(project.root):
        measure("laptop", "2025-12-01", "1.0", {"apptainer": -30}, cpu="Another CPU")
        measure("lab-winter", "2026-01-05", "1.0")
        measure("lab-spring", "2026-04-05", "1.0", {"charliecloud": 9})
        measure("lab-summer", "2026-07-05", "1.1", {"podman-crun": 8}, binary="b" * 64)
        later = {"binary": "b" * 64, "kernel": "6.8", "native": 1.1}
        measure("lab-autumn", "2026-10-05", "1.1", {"podman-crun": 8}, **later)
    return project


@pytest.fixture
def history(centre, capsys, monkeypatch):
    def call(*arguments, status=0):
        monkeypatch.chdir(centre.root)
        assert main(["history", *arguments]) == status
        return "".join(capsys.readouterr())

    return call


def test_it_names_the_label_of_a_planted_slowdown_and_what_changed_there(history):
    blocks = dict(re.findall(r"^  (\S+): (.*(?:\n    .*)*)", history("lab-*"), re.MULTILINE))
    assert {name: text.split("\n")[0] for name, text in blocks.items()} == {
        "control": "not slower",
        "apptainer": "not slower",
        "podman-crun": "slower since lab-summer",
        "charliecloud": "not slower; was slower at lab-spring, but no longer at lab-summer",
        "native": "slower since lab-autumn",
    }
    labels = re.findall(r"^    lab-(\w+)", blocks["apptainer"], re.MULTILINE)
    assert labels == ["winter", "spring", "summer", "autumn"]
    assert re.search(r"binary: a+ -> b+", blocks["podman-crun"])
    assert "kernel" not in blocks["podman-crun"]
    assert "What changed at lab-autumn: kernel: 6.1 -> 6.8." in blocks["native"]


def test_each_change_is_that_of_tare_diff(history, tmp_path):
    history("lab-*", "--tsv", str(tmp_path / "history.tsv"))
    assert main(["diff", "lab-winter", "lab-summer", "--tsv", str(tmp_path / "diff.tsv")]) == 1
    columns = ["runtime", "overhead_pct", "ci_low", "ci_high", "verdict"]
    own = read_table(tmp_path / "history.tsv").query("of == 'change' and site == 'lab-summer'")
    diff = read_table(tmp_path / "diff.tsv").query("primary")
    assert sorted(own[columns].values.tolist()) == sorted(diff[columns].values.tolist())


def test_a_slowdown_after_a_gain_counts_from_the_gain(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    project.study(CASE, runtimes=["apptainer"], blocks=30, programs=programs())
    for month, overhead in enumerate((10, 0, 10), 1):
        plant(f"m{month}", f"2026-0{month}-01", {"apptainer": overhead})
    assert main(["history", "m*"]) == 0
    assert "apptainer: slower since m3" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("pattern", "message"), [("lap-*", "no site label matches"), ("laptop", "two of these labels")]
)
def test_too_few_labels_are_refused(history, pattern, message):
    assert message in history(pattern, status=2)


def test_the_report_and_the_figures_show_the_earlier_labels_of_this_machine(centre):
    arguments = ("--config", "site=lab-autumn", "measure=false")
    centre.snakemake(*arguments)
    folder = centre.root / "results/test"
    report = (folder / "report.html").read_text()
    assert "<p>wing, podman-crun: slower since lab-summer, by +" in report
    assert "wing, native: slower since lab-autumn" in report and "laptop" not in report
    trend = read_table(folder / "figures/trend.tsv")
    assert trend.query("slower_since == 'True'")[["site", "runtime"]].values.tolist() == [
        ["lab-summer", "podman-crun"]
    ]
    # The first two labels ran another version of the program.
    assert read_table(folder / "figures/sites.tsv").site.nunique() == trend.site.nunique() == 4
    study = api.load("test", centre.root)
    assert len(study.figure("sites").axes) == 4 and len(study.figure("trend").axes) == 2
    assert "Nothing to be done" in centre.snakemake(*arguments)
