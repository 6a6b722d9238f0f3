import csv
import io

import pytest

from tare.cli import main


@pytest.fixture
def compare(tmp_path, capsys, monkeypatch):
    """Gives the rows and the notes of `tare compare` on a file, a list of them, or named ones."""
    monkeypatch.chdir(tmp_path)

    def compare(contents, *options, status=0):
        if not isinstance(contents, dict):
            listed = contents if isinstance(contents, list) else [contents]
            contents = {f"values{number or ''}": each for number, each in enumerate(listed)}
        for name, content in contents.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        assert main(["compare", *contents, *options]) == status
        out, err = capsys.readouterr()
        return list(csv.DictReader(io.StringIO(out), delimiter="\t")), err

    return compare
