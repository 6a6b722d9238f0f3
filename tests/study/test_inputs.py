"""An input is reused by its content, and one that cannot be copied is refused at once."""

import os
from pathlib import Path

import pytest

from tare.base.errors import TareError
from tare.records.site_state import SiteState, input_facts
from tare.study.inputs import input_hashes, is_input_stale, prepare_input

STUDY = "runtimes: [control]\ncases:\n  - {{benchmark: command, command: ls, input: '{}'}}\n"


@pytest.fixture
def comparison(plan_of):
    for name in ("in/a{b}.dat", "in/mesh", "elsewhere/linked"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("1")
    Path("in/more").symlink_to("../elsewhere")
    Path("in/empty").mkdir()
    (each,) = plan_of(STUDY.format("./in")).comparisons
    prepare_input(each.case, each.image)
    return each


def move_older_file_in():
    Path("old").write_text("2")
    os.utime("old", (0, 0))
    os.replace("old", "in/mesh")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (move_older_file_in, "mesh differs"),
        (lambda: os.unlink("in/mesh"), "mesh is gone"),
        (lambda: Path("elsewhere/linked").write_text("2"), "more/linked differs"),
    ],
)
def test_a_change_is_seen_and_named(comparison, change, named):
    case, image, state = comparison.case, comparison.image, SiteState("here")
    state.remember(input_facts(input_hashes(case)))
    change()
    assert is_input_stale(case, image, False)
    (drift,) = state.drift(input_facts(input_hashes(case)))
    assert f"({named})" in drift
    prepare_input(case, image)
    assert not is_input_stale(case, image, False)


def test_litter_and_times_are_no_change(comparison):
    case, image = comparison.case, comparison.image
    Path("in/.DS_Store").write_text("x")
    os.utime("in/mesh", (2**32, 2**32))
    assert not is_input_stale(case, image, False)
    prepare_input(case, image)
    assert sorted(os.listdir(case.input_folder)) == ["a{b}.dat", "empty", "mesh", "more"]


@pytest.mark.parametrize("folder", [".", "..", "./resources", "/"])
def test_the_project_is_no_input(plan_of, folder):
    with pytest.raises(TareError, match=r"line 3.*copied into itself"):
        plan_of(STUDY.format(folder))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.symlink_to(".."), "copied into itself"),
        (lambda path: path.symlink_to("."), "a folder that holds it"),
        (lambda path: path.symlink_to("nowhere"), "does not exist"),
        (os.mkfifo, "no file or folder"),
    ],
)
def test_an_input_without_end_is_refused(comparison, make, cause):
    make(Path("in/odd"))
    with pytest.raises(TareError, match=cause):
        prepare_input(comparison.case, comparison.image)
