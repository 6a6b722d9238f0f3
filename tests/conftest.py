import gc
import tempfile
from pathlib import Path

import pytest

from support.project import ME, VAR_TMP, Project, need_user, remove_staged_images
from tare.base.subprocesses import remove_tree

ENGINE_FOLDERS = ("design", "diagnosis", "manual", "measure", "runtimes", "workflow")


@pytest.fixture(scope="session")
def open_folder():
    """Unlike pytest's own temporary folders, one that the rootless users may enter."""
    folder = Path(tempfile.mkdtemp(prefix="tare-test-", dir="/tmp"))
    folder.chmod(0o755)
    yield folder
    remove_tree(folder)


@pytest.fixture(scope="module")
def new_project(open_folder):
    """The projects and their staged images go when the module ends, to spare the disk."""
    folder = Path(tempfile.mkdtemp(dir=open_folder))
    folder.chmod(0o755)

    def make(user=ME, wrapper=None, kind=Project):
        need_user(user)
        root = Path(tempfile.mkdtemp(dir=folder))
        root.chmod(0o755)
        return kind(root, user, wrapper)

    yield make
    remove_tree(folder)
    remove_staged_images(VAR_TMP)


@pytest.fixture
def project(new_project):
    return new_project()


def pytest_configure():
    gc.set_threshold(200_000)


def _group(item):
    """Each process builds its own images, so tests that need the same ones stay together."""
    folder = item.path.parent.name
    if folder == "cluster":
        return "cluster"
    is_heavy = item.path.name in ("test_benchmarks.py", "test_sealed.py")
    return "engines" if folder in ENGINE_FOLDERS and not is_heavy else "benchmarks"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Three processes, each taking its tests in order. Two would leave a core idle in waits."""
    for item in items:
        if item.path.parent.name == "cluster" or "new_project" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
        if item.get_closest_marker("slow"):
            item.add_marker(pytest.mark.xdist_group(_group(item)))
