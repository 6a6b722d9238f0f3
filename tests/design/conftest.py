import pytest

from tare.cli import main


@pytest.fixture
def here(project, monkeypatch):
    """A project that is this process's working folder."""
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def tare(capsys):
    def call(*arguments, status=0):
        try:
            ended = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            ended = stop.code
        output = "".join(capsys.readouterr())
        assert ended == status, output
        return output

    return call
