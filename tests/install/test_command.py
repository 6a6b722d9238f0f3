"""`tare init`, and the help of every command."""

import pkgutil
import re
import shlex
import subprocess

import pytest
import yaml

import tare.cli
from support.project import REPOSITORY, need_programs
from tare import __version__
from tare.cli import _build_parser, main

MODULES = [module.name for module in pkgutil.iter_modules(tare.cli.__path__)]
COMMANDS = [[name.rstrip("_")] for name in MODULES if not name.startswith("_")]


def _printed(capsys, *argv):
    with pytest.raises(SystemExit, match="0"):
        main(argv)
    return capsys.readouterr().out


@pytest.mark.parametrize("command", [[], *COMMANDS], ids=" ".join)
def test_help_has_an_example_that_parses(command, capsys):
    examples = re.findall(r"^example: tare (.*)", _printed(capsys, *command, "--help"), re.M)
    assert examples
    for words in map(shlex.split, examples):
        assert words[: len(command)] == command
        _build_parser().parse_args(words)


def test_the_citation_has_the_commands_version(capsys):
    assert _printed(capsys, "--version") == f"tare {__version__}\n"
    assert yaml.safe_load((REPOSITORY / "CITATION.cff").read_text())["version"] == __version__


def test_init_overwrites_nothing_and_adds_the_rest(tmp_path, capsys):
    (tmp_path / "config").mkdir()
    mine = [tmp_path / name for name in ("Snakefile", "slurm", ".gitignore", "config/config.yaml")]
    for file in mine:
        file.write_text("mine\n")
    (tmp_path / "config/studies").mkdir()
    (tmp_path / "config/studies/explain.yaml").symlink_to("nowhere")

    assert main(["init", str(tmp_path)]) == 0
    assert {file.read_text() for file in mine} == {"mine\n"}
    assert not (tmp_path / "config/studies/nowhere").exists()
    assert capsys.readouterr().out.count("Kept") == 5
    assert (tmp_path / "config/studies/demo.yaml").is_file()


def test_git_ignores_the_site_file_of_a_new_project(tmp_path):
    need_programs("git")
    assert main(["init", str(tmp_path / "new/project")]) == 0
    git = ["git", "-C", tmp_path / "new/project"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    names = ["config/site.yaml", "config/config.yaml"]
    ignored = subprocess.check_output([*git, "check-ignore", *names], text=True)
    assert ignored.split() == ["config/site.yaml"]


def test_init_in_place_of_a_file_names_the_remedy(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["init", str(tmp_path / "file")]) == 2
    assert "Remedy: name a folder" in capsys.readouterr().err
