"""`tare try`: the study that it stands for, and a real round."""

import csv
import os
import re
import shutil

import pytest
import yaml

from support.project import BIN, REPOSITORY, need_programs
from tare import layout
from tare.analysis.tables import OVERHEAD_COLUMNS
from tare.base.subprocesses import run
from tare.cli import main
from tare.cli._try import cache
from tare.cli._try.case_study import case_study
from tare.cli._try.command_study import command_study
from tare.study.document import Document
from tare.study.inputs import input_hashes
from tare.study.load import load_plan

APP = r"""
#include <stdio.h>
int main(int argc, char **argv) {
    int given = 0;
    fscanf(fopen(argv[1], "r"), "%d", &given);
    printf("Rate: %d\n", 6 * given);
}
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    shutil.copytree(REPOSITORY / "config/studies", "config/studies")
    (tmp_path / "data").mkdir()
    for name, text in {"app": "\x7fELF", "data/in put": "", "run.sh": "#!/bin/sh -e\n"}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    return tmp_path


def test_a_program_becomes_a_prefix_and_the_files_that_it_names_its_inputs(here):
    words = ["./app", "--mesh=data/in put", "data/in put", "-n", "{a}", "data"]
    study = command_study(words, ["apptainer"], {}, {})
    assert study["programs"] == {"app": {"prefix": str(here / "app")}}
    (case,) = study["cases"]
    assert case["command"] == ["app", "--mesh=in put", "in put", "-n", "{a}", "data"]
    assert (case["inputs"], case["folders"]) == (["./data/in put"], ["./data"])


def test_a_python_script_brings_the_modules_beside_it_and_a_folder_keeps_its_name(here):
    sources = {"train": "import os, model as m", "model": "from net.layers import x", "other": ""}
    (here / "net").mkdir()
    for name, text in {**sources, "net/layers": "import data, model"}.items():
        (here / f"{name}.py").write_text(text)
    keys = {"inputs": "./run.sh"}
    study = command_study(
        ["python3", "train.py", "data/", ".."], ["control"], keys, {"conda": "python"}
    )
    (case,) = (each.case for each in load_plan({}, Document("x", study)).comparisons)
    copied = {file for files in input_hashes(case).values() for file in files}
    assert copied == {"train.py", "model.py", "net/layers.py", "data/in put", "run.sh"}
    assert case.workload.parameters["command"] == ["python3", "train.py", "data/", ".."]


def test_a_shell_script_is_an_input_of_the_payloads_bash(here):
    study = command_study(["./run.sh", "4"], ["apptainer"], {}, {})
    assert "programs" not in study
    assert study["cases"][0]["command"] == ["bash", "-e", "run.sh", "4"]


@pytest.mark.parametrize("name", ["demo", "gantikow2020"])
def test_the_printed_case_is_the_case_of_the_study(here, name):
    plan = load_plan({"study": name, "scale": "smoke"})
    for chosen in {c.case.benchmark_name: c for c in plan.comparisons}.values():
        printed = yaml.safe_dump(case_study(chosen.case, ["control"], [], {}))
        (again,) = load_plan({}, Document("x", yaml.load(printed, yaml.BaseLoader))).comparisons
        assert (again.case.id, again.case.name) == (chosen.case.id, chosen.case.name)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "either a case or a command"),
        (["./app", "input"], "Put -- before a command"),
        (["--", "app"], "write ./app"),
        (["--", "./absent"], "there is no program ./absent"),
        (["--runtime", "aptainer", "--", "./app"], "did you mean 'apptainer'"),
        (["--metric", "rate=Rate", "--", "./app"], "has 0 groups"),
        (["--once", "--blocks", "5", "--", "./app"], "--blocks has no effect on one round"),
        (["--study", "demo", "--tsv", "x.tsv", "startup"], "--tsv has no effect on one round"),
        (["--study", "demo", "--", "./app"], "--study is for a case"),
        (["--set", "blocks=5", "--", "./app"], "use --blocks"),
        (["--set", "threads=[1,2]", "--", "./app"], "a sweep"),
        (["--config", "budget=1h", "--", "./app"], "budget has no effect"),
        (["--blocks", "0", "--", "./app"], "no number above zero"),
        (["--time-limit", "soon", "--", "./app"], "write it as 90s"),
        (["--tsv", "data", "--", "./app"], "cannot be written"),
        (["--set", "threads", "--", "./app"], "'threads' has no value"),
    ],
)
def test_a_mistake_is_told_before_anything_is_built(here, capsys, words, message):
    assert main(["try", *words]) == 2
    assert message in capsys.readouterr().err
    assert not (here / "resources").exists()


@pytest.mark.slow
def test_a_round_of_ones_own_program_shows_both_sides_and_stores_nothing(project):
    need_programs("gcc", "podman", "runc")
    project.write("input", "7")
    words = ["--runtime", "podman-runc", "--metric", r"rate=Rate: (\d+)", "--", "./my_app", "input"]
    run(["gcc", "-xc", "-", "-o", project.root / "my_app"], stdin=APP)

    output = project.tare("try", "--once", *words)
    lines = [" ".join(line.split()) for line in output.splitlines()]
    native, contained = (line for line in lines if line.startswith("$ "))
    assert native.endswith("-- my_app input")
    assert " run --rm " in contained
    assert lines.count("| Rate: 42") == 2
    assert "rate 42 42" in lines
    assert "mount namespace: its own" in lines
    project.write("config/studies/test.yaml", output[output.index("# For a study") :])
    assert "my_app" in project.tare("plan")

    project.write("input", "0")
    failed = project.tare("try", "--once", *words, status=1)
    assert failed.count("| Rate: 0") == 2
    assert "'rate' is '0', not a number above zero" in failed
    assert not (project.root / "results/raw").exists()


def test_only_the_oldest_images_of_tries_are_deleted(here):
    for age, name in enumerate(("try-new", "try-older", "try-oldest", "of-a-study")):
        (folder := layout.IMAGES / name).mkdir(parents=True)
        with (folder / "rootfs.tar").open("w") as sparse:
            sparse.truncate(900 * 2**20)
        os.utime(folder, (1000 - age, 1000 - age))
    assert "1.76 GiB of images" in cache.trim_images([])
    assert sorted(os.listdir(layout.IMAGES)) == ["of-a-study", "try-new", "try-older"]


@pytest.mark.slow
@pytest.mark.parametrize("python", ["/usr/bin/python3", "venv/bin/python"])
def test_a_python_script_is_measured_in_a_folder_that_is_no_project(project, python):
    need_programs("/usr/bin/python3", "podman", "runc")
    (ours := project.root / "cache/tare/try").mkdir(parents=True)
    (ours / "resources").symlink_to((project.root / "resources").resolve())
    (folder := project.root / "elsewhere").mkdir()
    run(["/usr/bin/python3", "-m", "venv", "--without-pip", folder / "venv"])
    (next(folder.glob("venv/lib/*/site-packages")) / "only_here.py").touch()
    # An import that finds its .pyc out of date compiles the source, which would be no overhead.
    (folder / "s.py").write_text(
        "import importlib.machinery as m\nm.SourceFileLoader.source_to_code = None\nimport json\n"
        + ("import only_here\n" if "venv" in python else "")
    )
    run([folder / "venv/bin/python", "-m", "compileall", folder / "venv"])
    options = ["--runtime=podman-runc", "--runtime=control", "--blocks=5", "--set=rounds=1"]
    within = ["env", "-C", folder, f"XDG_CACHE_HOME={project.root / 'cache'}", BIN / "tare", "try"]
    output = project.run(*within, *options, "--tsv", "cost.tsv", "--", python, "s.py")

    answer = r"(?m)^  (\S+) +start [-+]\d+ ms, then [-+.\d]+% \[.*\]  \S+  \(5 "
    assert re.findall(answer, output) == ["podman-runc", "control"], output
    assert sorted(os.listdir(folder)) == ["cost.tsv", "s.py", "venv"]
    with (folder / "cost.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert list(rows[0]) == OVERHEAD_COLUMNS
    assert [row["metric"] for row in rows if row["primary"] == "true"] == ["work_time"] * 2
    assert not list(project.stage.glob("images/*-try-*"))
    project.write("config/studies/test.yaml", output[output.index("# For a study") :])
    assert "python" in project.tare("plan")
