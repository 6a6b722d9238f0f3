"""`tare try`: the study that it stands for, and a real round."""

import shutil

import pytest
import yaml

from support.project import REPOSITORY, need_programs
from tare.cli import main
from tare.cli._try.case_study import case_study
from tare.cli._try.command_study import command_study
from tare.study.document import Document
from tare.study.load import load_plan
from tare.subprocesses import run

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
    study = command_study(words, "apptainer", {}, {})
    assert study["programs"] == {"app": {"prefix": str(here / "app")}}
    (case,) = study["cases"]
    assert case["command"] == ["app", "--mesh=in put", "in put", "-n", "{a}", "data"]
    assert case["inputs"] == ["./data/in put"]


def test_a_shell_script_is_an_input_of_the_payloads_bash(here):
    study = command_study(["./run.sh", "4"], "apptainer", {}, {})
    assert "programs" not in study
    assert study["cases"][0]["command"] == ["bash", "-e", "run.sh", "4"]


@pytest.mark.parametrize("name", ["demo", "gantikow2020"])
def test_the_printed_case_is_the_case_of_the_study(here, name):
    plan = load_plan({"study": name, "scale": "smoke"})
    for chosen in {c.case.benchmark_name: c for c in plan.comparisons}.values():
        printed = yaml.safe_dump(case_study(chosen.case, "control", None, {}))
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

    output = project.tare("try", *words)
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
    failed = project.tare("try", *words, status=1)
    assert failed.count("| Rate: 0") == 2
    assert "'rate' is '0', not a number above zero" in failed
    assert not (project.root / "results/raw").exists()
