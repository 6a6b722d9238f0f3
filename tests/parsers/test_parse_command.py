"""`tare parse` as a user calls it."""

import subprocess
import sys

import pytest

from parsers.samples import FIO_TEXT, OSU, STREAM
from tare.cli import main
from tare.ingest.job_logs import LIMIT_MIB


@pytest.fixture
def parse(tmp_path, capsys):
    def call(tool, content):
        path = tmp_path / "job.out"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return main(["parse", tool, str(path)]), *capsys.readouterr()

    return call


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_are_printed_as_given(parse, encoding):
    status, out, err = parse("OSU", OSU.replace("1.25", "0.00").encode(encoding))
    assert (status, err) == (0, "")
    assert out.splitlines()[0] == "run\tmetric\tpoint\tvalue\tunit"
    assert {"1\tlatency\tsize=8\t12.58\tus", "1\tlatency\tsize=1\t0.00\tus"} < set(out.splitlines())


def test_a_failed_run_keeps_its_number_and_is_named(parse):
    status, out, err = parse("stream", STREAM.replace("Solution Validates", "") + STREAM)
    assert status == 0
    assert {line.split("\t")[0] for line in out.splitlines()[1:]} == {"2"}
    assert "run 1: it is not validated" in err


@pytest.mark.parametrize(
    ("tool", "content", "message"),
    [
        ("strem", STREAM, "did you mean 'stream'"),
        ("ior", STREAM, "parse it as stream"),
        ("osu", "", "holds no output of osu"),
        ("osu", bytes(range(256)) * 9, "holds no output of osu"),
        ("fio", FIO_TEXT.partition("Run status")[0], "cut off"),
    ],
    ids=["typo", "other-program", "empty", "binary", "fio-text"],
)
def test_refusals(parse, tool, content, message):
    status, out, err = parse(tool, content)
    assert (status, out) == (2, "")
    assert message in err


def test_size_limit(parse):
    status, _, err = parse("osu", bytes(LIMIT_MIB * 2**20 + 1))
    assert status == 2
    assert f"limit of {LIMIT_MIB} MiB" in err


def test_parsers_import_nothing_heavy():
    code = (
        "import sys; from tare.ingest.job_logs import programs_in; programs_in('');"
        "print(sorted({'numpy', 'pandas', 'scipy', 'yaml'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
