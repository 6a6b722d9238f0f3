import shutil

import pytest

from support.project import REPOSITORY
from tare.cli import main


@pytest.fixture
def open_fixture(tmp_path, monkeypatch):
    """Makes a copy of a project under tests/fixtures the working folder."""

    def copy(name):
        shutil.copytree(REPOSITORY / "tests/fixtures" / name, tmp_path, dirs_exist_ok=True)
        (tmp_path / "config/config.yaml").write_text("study: test\nsite: fixture\n")
        monkeypatch.chdir(tmp_path)

    return copy


@pytest.fixture
def tare(capsys):
    def call(*arguments, status=0):
        ended = main(arguments)
        output = "".join(capsys.readouterr())
        assert ended == status, output
        return output

    return call
