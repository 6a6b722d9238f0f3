import csv
import io

import pytest

from tare.cli import main


@pytest.fixture
def compare(tmp_path, capsys, monkeypatch):
    """Gives the rows and the notes of `tare compare` on a file, or on a list of files."""
    monkeypatch.chdir(tmp_path)

    def compare(contents, *options, status=0):
        names = []
        for content in contents if isinstance(contents, list) else [contents]:
            names.append(f"values{len(names) or ''}")
            data = content.encode() if isinstance(content, str) else content
            (tmp_path / names[-1]).write_bytes(data)
        assert main(["compare", *names, *options]) == status
        out, err = capsys.readouterr()
        return list(csv.DictReader(io.StringIO(out), delimiter="\t")), err

    return compare
