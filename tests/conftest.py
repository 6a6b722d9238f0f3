import tempfile
from pathlib import Path

import pytest

from support.project import ME, Project, need_user
from tare.subprocesses import remove_tree


@pytest.fixture(scope="session")
def open_folder():
    """Unlike pytest's own temporary folders, one that the rootless users may enter."""
    folder = Path(tempfile.mkdtemp(prefix="tare-test-", dir="/tmp"))
    folder.chmod(0o755)
    yield folder
    remove_tree(folder)


@pytest.fixture(scope="session")
def new_project(open_folder):
    def make(user=ME, wrapper=None, kind=Project):
        need_user(user)
        root = Path(tempfile.mkdtemp(dir=open_folder))
        root.chmod(0o755)
        return kind(root, user, wrapper)

    return make


@pytest.fixture
def project(new_project):
    return new_project()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two processes: one for the cluster and one for the rest, each taking its tests in order."""
    for item in items:
        is_on_cluster = item.path.parent.name == "cluster"
        if is_on_cluster or "new_project" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
        item.add_marker(pytest.mark.xdist_group("cluster" if is_on_cluster else "local"))
