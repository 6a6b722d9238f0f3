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
        ("apptainer", 0.84, "too-few"),
        ("podman", 6.51, "slower"),
    ],
}
# The command, and each row's runtime, point, n and overhead.
KINDS = {
    "failed-rows-a.csv": [("docker", "", 6, 6.58)],
    "wide-size-column-a.csv --wide --better lower": [
        ("docker", "elements=20000", 5, 12.19),
        ("docker", "elements=80000", 5, 2.72),
    ],
    "second-measure-a.csv --better lower": [("docker", "", 5, 4.37), ("docker", "", 5, 31.04)],
    "second-measure-parameter-a.csv": [
        ("docker", "batch=32", 5, 9.16),
        ("docker", "batch=64", 5, 4.82),
    ],
    "name-like-summary-a.csv": [("docker", "", 5, 6.59), ("docker-min", "", 5, 2.66)],
    "no-header-claimed-a.csv": [("docker", "", 5, 7.78)],
    "unnamed-column-a.csv": [("docker", "", 5, 6.58)],
    "unnamed-column-trailing-a.csv": [("docker", "", 5, 3.97)],
    "clock-times-a.csv": [("docker", "", 5, 7.47)],
    "scaled-units-a.csv --better higher": [("docker", "", 5, 16.32)],
    "scaled-units-time-a.csv": [("docker", "", 5, 22.83)],
    "aligned-columns-a.txt": [("rootless docker", "", 5, 6.87)],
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


def assert_rows(rows, expected):
    assert [(r["runtime"], r["point"], int(r["n"]), float(r["overhead_pct"])) for r in rows] == [
        (*each[:3], pytest.approx(each[3], abs=0.15)) for each in expected
    ]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("command", KINDS)
def test_kinds_of_tables(compare, command, saved):
    name, *options = command.split()
    text = need_shared(f"inputs/{name}").read_text(encoding="utf-8")
    assert_rows(compare(SAVED[saved](text), *options)[0], KINDS[command])


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(("kind", "overhead"), [("csv", 7.46), ("txt", 12.38)])
def test_a_file_for_each_runtime(compare, kind, overhead, saved):
    files = {
        f"{name}.{kind}": SAVED[saved](text_of(f"file-per-runtime-{name}-a.{kind}"))
        for name in ("native", "docker")
    }
    if (kind, saved) == ("txt", "German Excel"):
        assert "'3,795' is ambiguous" in compare(files, "--better=lower", status=2)[1]
    else:
        assert_rows(compare(files, "--better=lower")[0], [("docker", "", 5, overhead)])


@pytest.mark.parametrize("saved", SAVED)
def test_refusals_name_the_cause(compare, saved):
    error = compare(SAVED[saved](text_of("no-header-a.csv")), status=2)[1]
    assert "no header" in error and "--runtime" not in error
    error = compare(SAVED[saved](text_of("wrong-row-blamed-a.csv")), status=2)[1]
    assert error.count("is not a number") == 1 and "'timeout'" in error.lower()


def test_phoronix_results_with_one_name(compare):
    rows, _ = compare(text_of("phoronix-same-name-a.xml"))
    points = [f"Level: 9,occurrence={number}" for number in (1, 2)]
    assert_rows(rows, [("docker", points[0], 5, 3.13), ("docker", points[1], 5, 17.96)])


def test_a_log_of_two_runtimes_is_refused(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = need_shared("inputs/two-runtimes-one-log-a.txt")
    assert main(["import", "--site=vm", "--runtime=native", str(path)]) == 2
    assert "'=== native ===', '=== docker ==='" in capsys.readouterr().err


def test_a_rate_without_a_direction_is_refused(compare):
    assert "--better higher" in compare(text_of("rate-unit-a.csv"), status=2)[1]


@pytest.mark.parametrize("baseline", ["./solve -t 1", "./solve -t {threads}"])
def test_hyperfine_scan(compare, baseline):
    rows, _ = compare(text_of("hyperfine-scan-a.json"), "--baseline", baseline)
    assert [each[1:] for each in results(rows)] == [(4.06, "withheld"), (7.9, "withheld")]
    assert [row["point"] for row in rows] == ["threads=1", "threads=2"]


@pytest.mark.parametrize(
    ("name", "metric", "count", "first", "last"),
    [
        ("fio-snapshots-a.json", "read_bw", 1, 48000, 48000),
        ("fio-snapshots-a.json", "read_iops", 1, 12000, 12000),
        ("fio-text-a.txt", "read_bw", 1, 8600, 8600),
        ("fio-text-a.txt", "read_iops", 1, 2150, 2150),
        ("hpl-alone-a.txt", "performance", 1, 128.93, 128.93),
        ("hpl-alone-a.txt", "time", 1, 41.37, 41.37),
        ("osu-python-a.txt", "latency", 11, 2.71, 3.94),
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
        ("oltp-mix-native-a.txt", "oltp-mix-docker-a.txt", "not compared: mix of queries"),
        ("gromacs-system-native-a.log", "gromacs-system-apptainer-a.log", "compared: system 'Ion"),
        ("sysbench-unnamed-mutex-a.txt", "sysbench-unnamed-threads-a.txt", "[not-compared]"),
    ],
)
def test_imports_name_what_differs(capsys, tmp_path, monkeypatch, native, other, words):
    monkeypatch.chdir(tmp_path)
    for runtime, name in (("native", native), ("box", other)):
        path = need_shared(f"inputs/{name}")
        assert main(["import", "--site=lab", f"--runtime={runtime}", str(path)]) == 0
    assert words in capsys.readouterr().out
