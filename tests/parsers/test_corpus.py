"""Every labelled value in the public corpus, through `tare parse`."""

import csv
import io

import pytest

from support import shared
from tare.cli import main

# Sweeps over many files, which `make check` has no time for.
pytestmark = pytest.mark.slow

CORPUS = shared.SHARED / "corpus" / "tools"


def read_tsv(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


LABELS = CORPUS / "expected.tsv"
EXPECTED = read_tsv(LABELS.read_text()) if LABELS.exists() else []


def test_the_corpus_is_here():
    """The other tests of the corpus take their cases from it, and would just have none."""
    shared.need_shared("corpus/tools/expected.tsv")
    assert EXPECTED


@pytest.mark.parametrize(
    ("ci", "folder", "outcome"),
    [("true", ".", pytest.fail), ("true", "absent", pytest.skip), ("", ".", pytest.skip)],
)
def test_only_ci_with_the_shared_folder_must_have_the_corpus(
    ci, folder, outcome, tmp_path, monkeypatch
):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr(shared, "SHARED", tmp_path / folder)
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception)) as raised:
        shared.need_shared("corpus")
    assert raised.type is outcome.Exception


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
