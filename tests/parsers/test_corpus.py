"""Every labelled value in the public corpus, through `tare parse`."""

import csv
import io
from pathlib import Path

import pytest

from tare.cli import main

CORPUS = Path(__file__).parents[3] / "shared" / "corpus" / "tools"
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not here")


def read_tsv(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


EXPECTED = read_tsv((CORPUS / "expected.tsv").read_text()) if CORPUS.is_dir() else []


@pytest.mark.parametrize(
    "row", EXPECTED, ids=lambda r: f"{r['file']}:{r['what'][:20]}:{r['point']}"
)
def test_expected_row(row, capsys):
    status = main(["parse", row["tool"], str(CORPUS / row["file"])])
    printed = capsys.readouterr()
    if row["value"] == "REFUSE":
        assert (status, printed.out) == (2, "")
        assert "holds no good run" in printed.err
        return
    parts = [part for part in row["point"].split(",") if part != "-"]
    run = parts.pop(0).removeprefix("run=") if parts and parts[0].startswith("run=") else "1"
    wanted = [run, row["what"], ",".join(parts), row["value"], row["unit"]]
    assert status == 0
    assert wanted in [list(found.values()) for found in read_tsv(printed.out)]
