"""A wheel in a new venv. The route by git URL is in tests/cluster/test_installed.py."""

import zipfile

import pytest
import yaml

from support.installing import SMOKE, assert_demo_is_drawn, build_wheel, initialise, install
from support.project import REPOSITORY

pytestmark = pytest.mark.slow

EXECUTOR = "snakemake_executor_plugin_tare"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"))


def test_the_wheel_holds_the_whole_workflow_and_nothing_beside_the_package(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    for folder in ("workflow", "envs", "profiles", "config/studies"):
        for file in (REPOSITORY / folder).rglob("*"):
            name = str(file.relative_to(REPOSITORY))
            if file.is_file() and "__pycache__" not in name and ".egg-info" not in name:
                is_code = name.startswith(("workflow/tare/", f"workflow/{EXECUTOR}/"))
                assert (name[len("workflow/") :] if is_code else f"tare/shipped/{name}") in names
    assert all(name.startswith(("tare/", "tare-", f"{EXECUTOR}/")) for name in names)


def test_an_initialised_project_runs_the_demo_to_figures(wheel, project, tmp_path):
    programs = install(project, wheel, tmp_path / "venv")
    initialise(project, programs)
    # The test of the git URL runs it under all runtimes.
    demo = yaml.safe_load((project.root / "config/studies/demo.yaml").read_text())
    project.write("config/studies/demo.yaml", demo | {"runtimes": ["control", "apptainer"]})
    project.run(programs / "python", "-m", "snakemake", *SMOKE)
    assert_demo_is_drawn(project)
