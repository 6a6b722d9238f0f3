"""Each file of shared/inputs stands for a kind of fault, and gives the result in its README."""

import shlex

import pytest

from support.shared import need_shared
from tare.cli import main

# Sweeps over many files, which `make check` has no time for.
pytestmark = pytest.mark.slow


def text_of(name):
    return need_shared(f"inputs/{name}").read_text()


TABLES = {
    "rate-unit-a.csv --better higher": [("docker", 20.83, "slower")],
    "summary-rows-a.csv": [("apptainer", 4.79, "slower")],
    "own-headings-a.csv --runtime environment --value time_ms --better lower --baseline host": [
        ("container", 8.56, "slower")
    ],
    "wide-a.csv --wide --block run --better lower": [
        ("apptainer", 0.84, "equivalent"),
        ("podman", 6.51, "slower"),
    ],
}
SAVED = {
    "as it is": lambda text: text,
    "German Excel": lambda text: text.replace(",", ";").replace(".", ",").encode("cp1252"),
    "Unicode text": lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "title, capitals, gaps": lambda text: "Läufe, März\n\n" + text.upper().replace("\n", "\n,,\n"),
}


def results(rows):
    assert {row["n"] for row in rows} == {"5"}
    return [(row["runtime"], round(float(row["overhead_pct"]), 2), row["verdict"]) for row in rows]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("command", TABLES)
def test_tables(compare, command, saved):
    name, *options = shlex.split(command)
    rows, _ = compare(SAVED[saved](text_of(name)), *options)
    assert results(rows) == TABLES[command]
    assert ("unpaired" in rows[0]["flags"]) == name.startswith("own-headings")


def test_a_rate_without_a_direction_is_refused(compare):
    assert "--better higher" in compare(text_of("rate-unit-a.csv"), status=2)[1]


@pytest.mark.parametrize("baseline", ["./solve -t 1", "./solve -t {threads}"])
def test_hyperfine_scan(compare, baseline):
    rows, _ = compare(text_of("hyperfine-scan-a.json"), "--baseline", baseline)
    assert [each[1:] for each in results(rows)] == [(4.06, "slower"), (7.9, "slower")]
    assert [row["point"] for row in rows] == ["threads=1", "threads=2"]


@pytest.mark.parametrize(
    ("name", "metric", "count", "first", "last"),
    [
        ("fio-snapshots-a.json", "read_bw", 1, 48000, 48000),
        ("fio-snapshots-a.json", "read_iops", 1, 12000, 12000),
        ("osu-datatype-a.txt", "latency", 11, 1.83, 3.05),
        ("osu-no-version-a.txt", "latency", 11, 0.41, 1.19),
    ],
)
def test_one_run(capsys, name, metric, count, first, last):
    assert main(["parse", name[:3], str(need_shared(f"inputs/{name}"))]) == 0
    rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()[1:]]
    values = [float(row[3]) for row in rows if row[1] == metric]
    assert {row[0] for row in rows} == {"1"}
    assert (len(values), values[0], values[-1]) == (count, first, last)


def test_interleaved_processes_are_refused(capsys):
    assert main(["parse", "stream", str(need_shared("inputs/stream-interleaved-a.txt"))]) == 2
    assert "interleaved" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("native", "other", "words"),
    [
        ("gromacs-gpu-native-a.log", "gromacs-gpu-apptainer-a.log", "GPU use: none against"),
        ("gromacs-build-native-a.log", "gromacs-build-apptainer-a.log", "SSE4.1 against native's"),
        ("gromacs-build-native-a.log", "gromacs-build-podman-a.log", "double against native's"),
        ("sysbench-unnamed-mutex-a.txt", "sysbench-unnamed-threads-a.txt", "[not-compared]"),
    ],
)
def test_imports_name_what_differs(capsys, tmp_path, monkeypatch, native, other, words):
    monkeypatch.chdir(tmp_path)
    for runtime, name in (("native", native), ("box", other)):
        path = need_shared(f"inputs/{name}")
        assert main(["import", "--site=lab", f"--runtime={runtime}", str(path)]) == 0
    assert words in capsys.readouterr().out
