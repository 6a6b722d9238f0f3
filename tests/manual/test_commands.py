"""The manual's commands. Those of the first hour on a cluster run in tests/cluster."""

import pytest
import yaml
from snakemake.cli import get_argument_parser

from support import manual
from support.project import BIN, REPOSITORY
from tare.cli import _build_parser
from tare.study.settings import load_settings


@pytest.fixture(scope="module")
def parsers():
    return {"tare": _build_parser(), "snakemake": get_argument_parser()}


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_every_command_has_options_and_settings_that_exist(page, parsers):
    for program, *words in manual.commands(page.read_text()):
        settings = getattr(parsers[program].parse_args(words), "config", None) or ()
        load_settings(dict(setting.split("=", 1) for setting in settings))


def test_a_study_of_your_own(project):
    text = manual.section("docs/first-run.md", "A study of your own")
    (study,) = map(yaml.safe_load, manual.blocks(text, "yaml"))
    for case in study["cases"]:
        case |= {"rounds": 1} | ({"files": 500} if case["benchmark"] == "fio" else {})
    project.write("config/studies/mine.yaml", study)
    project.write("config/config.yaml", {"scale": "smoke", "blocks": 1})
    outputs = [project.run(BIN / program, *words) for program, *words in manual.commands(text)]
    assert outputs[-1].splitlines()[-1].split() == ["total", "6", "0", "0", "0"]
    assert (project.root / "results/mine/figures/forest.pdf").exists()
