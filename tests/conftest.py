import os
import tempfile
from pathlib import Path

import pytest

from support.project import ME, VAR_TMP, Project, need_user, remove_staged_images
from tare.base.garbage import collecting_seldom
from tare.base.subprocesses import remove_tree

MOSTLY_WAITING = ("cluster/test_faults", "cluster/test_queue_rules", "cluster/test_turns_in_a_job")
LONGEST = (
    *("cluster", "faults", "benchmarks/test_suites", "workflow/test_benchmarks"),
    *("workflow/test_runtimes", "workflow/test_faults", "workflow/test_sealed"),
    *("workflow/test_stopping", "workflow/test_own_application", "present/test_targets"),
)


@pytest.fixture(scope="session")
def open_folder():
    """Unlike pytest's own temporary folders, one that the rootless users may enter."""
    folder = Path(tempfile.mkdtemp(prefix="tare-test-", dir="/tmp"))
    folder.chmod(0o755)
    yield folder
    remove_tree(folder)
    remove_staged_images(VAR_TMP, spare_common=False)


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
    # Else each import of NumPy or SciPy leaves a thread spinning for a while.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with collecting_seldom():
        return (yield)


def _group(item):
    """What stays in one process: the tests of one file, or those that share a cluster."""
    name = f"{item.path.parent.name}/{item.path.stem}"
    if item.path.parent.name == "cluster":
        return "faults" if name in MOSTLY_WAITING else "cluster"
    return name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The longest groups start first and the quick ones last, so that all processes end at once."""
    for item in items:
        if item.path.parent.name == "cluster" or "new_project" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
        item.add_marker(pytest.mark.xdist_group(_group(item)))
    slow = (_group(item) for item in items if item.get_closest_marker("slow"))
    order = list(dict.fromkeys([*LONGEST, *slow, *map(_group, items)]))
    items.sort(key=lambda item: order.index(_group(item)))
