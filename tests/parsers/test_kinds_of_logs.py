"""Logs that are easy to misread: snapshots, excerpts, mixed lines and impossible numbers."""

import json

import pytest

from parsers.samples import GROMACS, LAMMPS, LSDYNA, OSU, SAMPLES, STREAM, SYSBENCH, fio_report
from tare.benchmarks.parsers import load_parser


def runs_of(tool, text):
    return load_parser(tool).parse(text)


def values(run):
    return {reading.metric.name: reading.value for reading in run.readings}


def in_turn(*texts):
    lines = zip(*(text.splitlines(keepends=True) for text in texts), strict=True)
    return "".join(line for group in lines for line in group)


def fio_at(second, left, bw, began=1000, tells_start=True, name="w"):
    report = json.loads(fio_report(name)) | {"timestamp_ms": round(1000 * (began + second))}
    job = report["jobs"][0]
    job |= {"eta": left, "elapsed": int(second) + 1} | (
        {"job_start": 1000 * began} if tells_start else {}
    )
    job["write"] |= {"bw": bw, "runtime": 1000 * second, "io_bytes": 1024 * bw * second}
    return json.dumps(report, indent=1) + "\n"


@pytest.mark.parametrize("tells_start", [True, False])
def test_only_the_last_of_fios_snapshots_is_a_run(tells_start):
    def run(began, rates):
        times = ((5, 5), (9.7, 0), (10, 0))
        return [fio_at(*t, bw, began, tells_start) for t, bw in zip(times, rates, strict=True)]

    first, second = run(1000, (90, 80, 79)), run(1011, (95, 85, 84))
    assert [values(r)["write_bw"] for r in runs_of("fio", "".join(first + second))] == [79, 84]
    killed, whole = runs_of("fio", "".join(first[:1] + second))
    assert "snapshot" in killed.error and values(whole)["write_bw"] == 84


def test_copies_of_fio_that_ran_side_by_side_are_each_a_run():
    text = fio_at(5, 5, 90) + fio_at(5, 5, 60) + fio_at(10, 0, 80) + fio_at(10, 0, 50)
    assert [values(run)["write_bw"] for run in runs_of("fio", text)] == [80, 50]


@pytest.mark.parametrize("version", [" v7.2", " v", ""])
@pytest.mark.parametrize("headers", [1, 2])
def test_osu_with_datatypes_below_the_header_and_no_version(version, headers):
    header = "# Size          Latency (us)\n"
    text = f"# OSU MPI Latency Test{version}\n{header}# Datatype: MPI_CHAR.\n1   1.83\n"
    text += "# Datatype: MPI_INT.\n4   1.90\n"
    if headers == 2:
        text = text.replace(header, "").replace(".\n", ".\n" + header)
    assert [(run.settings["datatype"], values(run)) for run in runs_of("osu", text)] == [
        ("MPI_CHAR", {"latency": 1.83}),
        ("MPI_INT", {"latency": 1.9}),
    ]


@pytest.mark.parametrize("tool", ["stream", "gromacs", "osu", "hpcc", "mpibench", "mdtest", "ior"])
def test_interleaved_processes_give_no_number(tool):
    runs = runs_of(tool, in_turn(SAMPLES[tool], SAMPLES[tool]))
    assert runs and all(run.error for run in runs)


def test_copies_of_stream_with_whole_tables_are_each_a_run():
    head, _, table = STREAM.partition("Function")
    slower = table.replace("13521.1     0.007200", "13521.1     0.007300")
    runs = runs_of("stream", f"{in_turn(head, head)}Function{table}Function{slower}")
    assert [values(run)["triad"] for run in runs] == [13333.3333, 13150.6849]
    assert "interleaved" in runs_of("stream", in_turn(STREAM, STREAM))[0].error


def test_a_stream_run_that_died_does_not_lend_its_size_to_the_next():
    died = STREAM.partition("Function")[0].replace("4000000", "9000000")
    runs = runs_of("stream", died + STREAM)
    assert [run.settings["array_size"] for run in runs if run.readings] == ["4000000"]
    assert len(runs) == 2


def test_each_run_of_an_old_stream_has_its_own_element_size():
    old = WITH_WIDTH.partition("\n")[2]
    assert [run.settings["element_bytes"] for run in runs_of("stream", old * 2)] == ["8", "8"]


def test_interleaved_copies_of_sysbench_are_flagged():
    assert {run.flags for run in runs_of("sysbench", in_turn(SYSBENCH, SYSBENCH))} == {
        ("copies-mixed",)
    }


@pytest.mark.parametrize(("each", "test"), [("1.0000/0.00", "mutex"), ("812.5000/1.50", "other")])
def test_sysbench_tests_that_do_not_name_themselves(each, test):
    lines = [
        x for x in SYSBENCH.splitlines(True) if not x.startswith(("Prime", "CPU", "    events"))
    ]
    lines.insert(-1, f"    events (avg/stddev):           {each}\n")
    (run,) = runs_of("sysbench", "".join(lines))
    assert (run.test, values(run)[f"{test}_latency_avg"]) == (test, 2.46)
    assert ("unknown-settings" in run.flags) == (test == "other")


@pytest.mark.parametrize("first", ["  T o t a l s", " Problem time", " Total CPU time"])
@pytest.mark.parametrize("has_elapsed", [True, False])
def test_the_end_of_an_lsdyna_log_gives_its_cpu_time(first, has_elapsed):
    lines = LSDYNA[LSDYNA.index(first) :].splitlines(keepends=True)
    text = "".join(line for line in lines if has_elapsed or "Elapsed" not in line)
    (run,) = runs_of("lsdyna", text)
    assert values(run)["cpu_time"] == 41
    assert runs_of("lsdyna", text.replace("N o r m a l ", "E r r o r"))[0].readings == []


WITH_WIDTH = STREAM.replace("Array", "This system uses 8 bytes per array element.\nArray")
WITH_DT = GROMACS.replace("   nsteps", "   dt = 0.002\n   nsteps")
FULL_OSU = OSU.partition("# Size")[0] + (
    "# Size  Avg Latency(us)  Min Latency(us)  Max Latency(us)\n4  4.26  4.00  5.10\n"
)
WITH_MAX = SYSBENCH.replace("         95th", "         max:    3.05\n         95th")
FIO = fio_report().replace('"bw": 2000', '"bw": 2000, "io_kbytes": 200, "runtime": 100')


@pytest.mark.parametrize(
    ("tool", "text", "old", "new"),
    [
        ("stream", STREAM, "0.007200     0.007100", "0.007200     0.009100"),
        ("stream", WITH_WIDTH, "13521.1", "135211.0"),
        ("stream", WITH_WIDTH, "13521.1", "1352.1"),
        ("gromacs", GROMACS, "43.265", "432.650"),
        ("gromacs", GROMACS, "16.008", "160.080"),
        ("gromacs", WITH_DT, "43.265        0.555", "432.650        0.055"),
        ("osu", FULL_OSU, "4.26", "7.26"),
        ("sysbench", SYSBENCH, "2.31", "9.31"),
        ("sysbench", SYSBENCH, "812.44", "8124.40"),
        ("sysbench", WITH_MAX, "3.05", "18446744073709.55"),
        ("fio", FIO, '"bw": 2000', '"bw": 20000'),
        ("fio", FIO, '"mean": 1950.5', '"mean": 1950.5, "max": 900'),
        ("ior", SAMPLES["ior"], "0.190000", "0.910000"),
        ("ior", SAMPLES["ior"], "write  160.00", "write  1600.0"),
        ("ior", SAMPLES["ior"], "write     160.00", "write     100.00"),
        ("mdtest", SAMPLES["mdtest"], "400.000", "900.000"),
        ("mpibench", SAMPLES["mpibench"], "2.5000", "9.5000"),
        ("hpcc", SAMPLES["hpcc"].replace("HPL_N", "HPL_time=0.031\nHPL_N"), "0.0215", "2.15"),
        ("lsdyna", LSDYNA, "41 seconds (", "4100 seconds ("),
        ("lammps", LAMMPS, "400.000", "4000.000"),
        ("lammps", LAMMPS, "-4.5274163", "-nan"),
    ],
    ids=lambda value: value[:14],
)
def test_a_run_whose_numbers_contradict_each_other_gives_none(tool, text, old, new):
    assert runs_of(tool, text)[0].readings
    (run,) = runs_of(tool, text.replace(old, new))
    assert "impossible" in run.error and not run.readings


def test_lammps():
    (run,) = runs_of("lammps", LAMMPS)
    expected = {"loop_time": 0.5, "timesteps_per_second": 400, "pair_share": 80, "ranks": 4}
    assert expected.items() <= values(run).items()
    assert {"threads": "2", "atoms": "4000", "steps": "200"}.items() <= run.settings.items()
    assert (run.answers, run.setup["accelerator package"]) == ({"energy": -4.5274163}, "OPENMP")


def test_each_run_of_a_lammps_input_is_a_test_of_its_own():
    start, end = LAMMPS.index("Per MPI"), LAMMPS.index("Total wall")
    one = LAMMPS[start:end]
    multi = "TotEng   =    -25.5 KinEng = 3.0\n" + one[one.index("Loop") :]
    text = LAMMPS[:start] + one.replace("200 steps", "0 steps") + one + multi
    runs = runs_of("lammps", text + "ERROR: Lost atoms: original 4000 current 12\n")
    assert [(run.test, run.answers) for run in runs[:2]] == [
        ("", {"energy": -4.5274163}),
        ("run2", {"energy": -25.5}),
    ]
    assert "Lost atoms" in runs[2].error


def test_half_a_character_in_a_name_voids_the_run():
    (run,) = runs_of("fio", fio_report(name="a\ud800"))
    assert "damaged" in run.error


@pytest.mark.parametrize("value", ["1e308", "1e-308"])
def test_a_value_that_would_overflow_voids_the_run(value):
    (run,) = runs_of("osu", OSU.replace("1.25", value))
    assert "impossible value" in run.error
