"""An image is reused by the content of the user's files, never by their times."""

import os
import shutil
from pathlib import Path

import pytest

from support.project import need
from tare.base import hashing
from tare.base.errors import TareError
from tare.images.host_program import find_on_host
from tare.images.recipe import Image, Recipe
from tare.images.sources import Sources, check_unchanged, is_stale
from tare.images.supply import Supply


def write(name, text="x"):
    (file := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)
    return file


@pytest.fixture(autouse=True)
def in_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(hashing, "SETTLED_SECONDS", 0)
    write("app/bin/solver", "#!/bin/sh\n")
    write("app/share/steps", "100")


def built(**supply):
    image = Image(Recipe("command").supplied_by(Supply("app", **supply), ("solver",)), Path("/a"))
    Sources.now(image).store(image)
    image.root_filesystem.touch()
    assert not is_stale(image)
    return image


def edit_keeping_size_and_time():
    status = os.stat("app/share/steps")
    write("app/share/steps", "250")
    os.utime("app/share/steps", ns=(status.st_atime_ns, status.st_mtime_ns))


def move_older_program_in():
    os.utime(write("old", "#!/bin/sh\n:\n"), (0, 0))
    os.replace("old", "app/bin/solver")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (edit_keeping_size_and_time, "steps differs"),
        (move_older_program_in, "solver differs"),
        (lambda: os.unlink("app/share/steps"), "steps is gone"),
        (lambda: write("app/lib/plugin.py"), "plugin.py is new"),
    ],
)
def test_any_change_under_a_prefix_is_seen(change, named):
    image = built(prefix="app")
    change()
    assert is_stale(image)
    assert Sources.now(image).own_digest != Sources.stored(image).own_digest
    with pytest.raises(TareError, match=named):
        check_unchanged(image)


def test_times_litter_and_the_projects_own_files_are_no_change():
    write("solver")
    image = built(prefix=".")
    os.utime("app/share/steps", (2**32, 2**32))
    for name in (".DS_Store", "app/__pycache__/a.pyc", "results/x", "config/studies/a.yaml"):
        write(name)
    Path("nohup.out").touch()
    assert not is_stale(image)
    check_unchanged(image)


def test_a_prefix_that_only_other_nodes_have_keeps_its_image():
    image = built(prefix="app")
    shutil.rmtree("app")
    assert not is_stale(image)


@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        ("Containerfile", "FROM scratch\nCOPY --chmod=755 app/bin \\\n  app/share /opt/\n"),
        ("Dockerfile", 'FROM scratch\nADD ["app/sh*", "/opt/"]\n'),
        ("app.def", "Bootstrap: scratch\n%files\n  # data\n  app/share /opt\n%post\n  unused\n"),
    ],
)
def test_what_a_recipe_copies_counts(name, recipe):
    write(name, recipe)
    image = built(image=name)
    write("unused")
    assert not is_stale(image)
    edit_keeping_size_and_time()
    assert is_stale(image)


def test_a_program_in_the_homes_bin_does_not_take_the_home_along(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "app"))
    files = find_on_host(Supply("app", prefix="app/bin/solver"), ["solver"]).files
    assert tmp_path / "app/bin/solver" in files
    assert tmp_path / "app/share/steps" not in files


@pytest.mark.parametrize("loaded", ["", "solver", "blas"])
def test_a_module_gives_its_variables_whatever_is_loaded_already(tmp_path, monkeypatch, loaded):
    need(os.path.exists("/etc/profile.d/modules.sh"), "environment-modules")
    write("modules/blas", "#%Module\nsetenv BLAS fast\nprepend-path LD_LIBRARY_PATH /opt/blas\n")
    write("modules/solver", f"#%Module\nmodule load blas\nprepend-path PATH {tmp_path}/app/bin\n")
    write("home/.bash_profile", f"module load {loaded}" if loaded else "")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("MODULEPATH", str(tmp_path / "modules"))
    assert find_on_host(Supply("app", module=("solver",)), ["solver"]).variables == {
        "BLAS": "fast",
        "LD_LIBRARY_PATH": "/opt/blas",
        "PATH": f"{tmp_path}/app/bin",
    }


def test_a_folder_that_cannot_be_read_is_not_hashed_as_empty(tmp_path, monkeypatch):
    (tmp_path / "locked").mkdir()
    scandir = os.scandir

    # Permissions would not stop root.
    def refuse_locked(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse_locked)
    with pytest.raises(PermissionError):
        hashing.hashes_below(tmp_path)
