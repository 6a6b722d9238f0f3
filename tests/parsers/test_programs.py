"""What each parser reads, and what it refuses."""

import json

import pytest

from parsers import samples
from parsers.samples import SAMPLES, fio_report
from tare.benchmarks.parsers import load_parser, parser_names
from tare.ingest.job_logs import programs_in

CANCELLED = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-05 DUE TO TIME LIMIT ***\n"


def only_run(tool, text=None):
    (run,) = load_parser(tool).parse(SAMPLES[tool] if text is None else text)
    return run


def values(run):
    return {(r.metric.name, r.point): (r.value, r.unit) for r in run.readings}


def test_parsers_are_found_without_a_list():
    assert set(SAMPLES) <= set(parser_names())
    assert all(only_run(tool).readings for tool in SAMPLES)


@pytest.mark.parametrize(
    ("tool", "metric", "point", "value", "unit", "better", "scale"),
    [
        ("osu", "latency", "size=8", 12.58, "us", "lower", "ratio"),
        ("stream", "triad", "best", 13521.1, "MB/s", "lower", "descriptive"),
        ("stream", "triad", "mean", 13333.3333, "MB/s", "higher", "ratio"),
        ("gromacs", "performance", "", 43.265, "ns/day", "higher", "ratio"),
        ("gromacs", "core_time", "", 16.008, "s", "lower", "ratio"),
        ("gromacs", "load_imbalance", "", 0, "%", "lower", "descriptive"),
        ("gromacs", "waiting_time", "", 1.5, "%", "lower", "descriptive"),
        ("ior", "read_bw", "mean", 320, "MiB/s", "higher", "ratio"),
        ("ior", "read_bw_stddev", "", 0, "MiB/s", "lower", "descriptive"),
        ("ior", "write_iops", "iter=0", 168.42, "1/s", "higher", "ratio"),
        ("ior", "read_open_time", "iter=0", 0, "s", "lower", "descriptive"),
        ("mdtest", "file_creation", "min", 390, "ops/s", "higher", "ratio"),
        ("mdtest", "file_creation_stddev", "", 14.142, "ops/s", "lower", "descriptive"),
        ("sysbench", "cpu_events_per_second", "", 812.44, "1/s", "higher", "ratio"),
        ("sysbench", "cpu_total_time", "", 2.0004, "s", "lower", "descriptive"),
        ("hpcc", "SingleSTREAM_Triad", "", 11.25, "GB/s", "higher", "ratio"),
        ("iozone", "random_read", "kB=1024,reclen=8", 770007, "kB/s", "higher", "ratio"),
        ("mpibench", "Bcast", "size=8,avg", 2.5, "us", "lower", "ratio"),
        ("mpibench", "Bcast", "comm=CartDim-1of2,size=8,max", 1.75, "us", "lower", "ratio"),
        ("lsdyna", "clock_time", "", 42.25, "s", "lower", "ratio"),
        ("fio", "write_bw", "job=w", 2000, "KiB/s", "higher", "ratio"),
        ("fio", "sync_lat_mean", "job=w", 7100.75, "ns", "lower", "ratio"),
    ],
)
def test_reading(tool, metric, point, value, unit, better, scale):
    (found,) = (r for r in only_run(tool).readings if (r.metric.name, r.point) == (metric, point))
    assert (found.value, found.unit) == (value, unit)
    assert (found.metric.better, found.metric.scale) == (better, scale)


@pytest.mark.parametrize(
    ("tool", "settings"),
    [
        ("stream", {"threads": "2", "array_size": "4000000"}),
        ("gromacs", {"threads": "2", "ranks": "4", "nodes": "1", "atoms": "2652", "steps": "500"}),
        ("ior", {"ranks": "4", "nodes": "2", "data_volume": "32 MiB", "options": "-e"}),
        ("mdtest", {"ranks": "4", "nodes": "2", "options": "-F -i=2 -n=50"}),
        ("mpibench", {"ranks": "2", "nodes": "2"}),
        ("lsdyna", {"ranks": "16", "input": "car.k", "problem_time": "0.1"}),
        ("osu", {"datatype": "MPI_CHAR", "sizes": "1:8"}),
    ],
)
def test_settings(tool, settings):
    assert settings.items() <= only_run(tool).settings.items()


@pytest.mark.parametrize(
    ("tool", "metric"),
    [
        ("mdtest", "file_read"),
        ("hpcc", "AvgPingPongLatency_usec"),
        ("fio", "read_bw"),
        ("iozone", "read"),
    ],
)
def test_an_operation_that_was_not_run_is_omitted(tool, metric):
    run = only_run(tool)
    assert run.readings
    assert metric not in {r.metric.name for r in run.readings + run.rounded_to_zero}


@pytest.mark.parametrize(
    ("tool", "old", "new", "cause"),
    [
        ("osu", "1.31", "-1.31", "impossible"),
        ("osu", "1.31", "nan", "impossible"),
        ("osu", "12.58\n", "12.5", "cut off"),
        ("osu", "12.58\n", "12.58\n" + CANCELLED, "TIME LIMIT"),
        ("osu", "12.58\n", "12.58\n8   12.61\n", "twice"),
        ("stream", "12800.5", "inf", "impossible"),
        ("stream", "Solution Validates", "", "not validated"),
        ("stream", "Solution Validates", "Failed Validation on array a[]", "Failed Validation"),
        ("gromacs", " Average", "Received the TERM signal, stopping\n Average", "TERM signal"),
        ("gromacs", "43.265", "inf", "impossible"),
        (
            "ior",
            "Summary of",
            "WARNING: Incorrect data on read (3 errors)\nSummary of",
            "Incorrect",
        ),
        ("ior", "read      320.00", "", "cut off"),
        ("mdtest", "-- fin", "ERROR: verifying the data on read (3 errors)!\n-- fin", "verifying"),
        ("sysbench", "CPU speed:", "FATAL: no memory\nCPU speed:", "FATAL"),
        ("hpcc", "Success=1", "Success=0", "Success=1"),
        ("hpcc", "=24.5", "=-24.5", "impossible"),
        ("iozone", "iozone test complete.", "", "cut off"),
        ("mpibench", "END mpiBench", "", "cut off"),
        ("mpibench", "END", "Bcast buffer corruption detected on rank 1\nEND", "corruption"),
        ("lsdyna", "N o r m a l ", "E r r o r", "E r r o r"),
        ("fio", '"error": 0', '"error": 28', "error 28"),
        ("fio", "500.25", "NaN", "impossible"),
        ("fio", '{\n  "fio', 'fio: terminating on signal 2\n{\n  "fio', "signal 2"),
    ],
)
def test_a_bad_run_gives_its_cause_and_no_number(tool, old, new, cause):
    assert old in SAMPLES[tool]
    run = only_run(tool, SAMPLES[tool].replace(old, new))
    assert run.readings == []
    assert cause in run.error


def test_a_job_log_with_every_program_gives_each_its_own_run():
    found = programs_in("\n".join(SAMPLES.values()))
    assert found == {tool: [only_run(tool)] for tool in SAMPLES}


def test_stream_inside_hpcc_is_not_a_run_of_stream():
    section = f"Begin of SingleSTREAM section.\n{samples.STREAM}End of SingleSTREAM section.\n"
    assert list(programs_in(section + samples.HPCC)) == ["hpcc"]


def test_other_gromacs_tools_are_not_runs():
    grompp = ":-) GROMACS - gmx grompp, 2025.1 (-:\nSetting the LD random seed\n"
    assert only_run("gromacs", grompp + samples.GROMACS) == only_run("gromacs")


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("MPI Bi-Directional Bandwidth", "bibw"),
        ("MPI-CUDA Bandwidth", "bw"),
        ("MPI All-to-All Personalized Exchange Latency", "alltoall"),
        ("MPI Non-blocking Gather Latency", "igather"),
        ("MPI_Put Latency", "put_latency"),
    ],
)
def test_osu_metrics_take_the_programs_name(title, name):
    assert (name, "size=1") in values(only_run("osu", samples.OSU.replace("MPI Latency", title)))


def test_osu_gives_a_run_for_each_datatype():
    second = samples.OSU.partition("\n")[2].replace("MPI_CHAR", "MPI_INT")
    runs = load_parser("osu").parse(samples.OSU + second)
    assert [run.settings["datatype"] for run in runs if run.readings] == ["MPI_CHAR", "MPI_INT"]


def test_osu_validation_column():
    table = "# OSU MPI Bandwidth Test v7.5\n# Size  Bandwidth (MB/s)  Validation\n1  3.25  Pass\n"
    assert values(only_run("osu", table)) == {("bw", "size=1"): (3.25, "MB/s")}
    assert "validation failed at size 2" in only_run("osu", table + "2  6.50  Fail\n").error


def test_osu_flags_a_row_that_a_message_destroyed():
    run = only_run("osu", samples.OSU.replace("2      ", "2  [n1:77] UCX WARN "))
    assert [r.point for r in run.readings] == ["size=1", "size=4", "size=8"]
    assert run.flags == ("rows-missing",)


def test_a_ratio_printed_as_zero_is_kept_apart():
    run = only_run("osu", samples.OSU.replace("1.25", "0.00"))
    assert [r.point for r in run.rounded_to_zero] == ["size=1"]
    assert all(r.value > 0 for r in run.readings)


def test_ior_without_a_summary_needs_every_planned_row():
    text = samples.IOR.partition("Summary of")[0]
    assert only_run("ior", text).flags == ("no-end-line",)
    assert "cut off" in only_run("ior", text.partition("\nread ")[0]).error
    assert "TIME LIMIT" in only_run("ior", text + CANCELLED).error


def test_ior_flags_a_read_by_the_writing_node():
    assert only_run("ior").flags == ()
    same_node = samples.IOR.replace("constant task offset", "no tasks offsets")
    assert only_run("ior", same_node).flags == ("maybe-cached",)


def test_each_test_of_an_ior_script_is_a_run():
    head, _, rest = samples.IOR.partition("TestID              : 0")
    test, _, summary = rest.partition("Summary of all tests:")
    rows = "".join(summary.splitlines(keepends=True)[2:4])
    second_rows = rows.replace("0     POSIX", "1     POSIX").replace("160.00", "90.00")
    text = f"{head}TestID : 0{test}TestID : 1{test}{summary.replace(rows, rows + second_rows)}"
    runs = load_parser("ior").parse(text)
    assert [values(run)["write_bw", "mean"][0] for run in runs] == [160, 90]


def test_sysbench_copies_with_lines_in_turn():
    faster = samples.SYSBENCH.replace("812.44", "900.01")
    lines = zip(samples.SYSBENCH.splitlines(True), faster.splitlines(True), strict=True)
    runs = load_parser("sysbench").parse("".join(a + b for a, b in lines))
    assert [values(run)["cpu_events_per_second", ""][0] for run in runs] == [812.44, 900.01]


def test_a_sysbench_run_that_died_does_not_lend_its_options_to_the_next():
    died = samples.SYSBENCH_START.replace("threads: 2", "threads: 64")
    runs = load_parser("sysbench").parse(died + samples.SYSBENCH)
    assert [run.settings["threads"] for run in runs if run.readings] == ["2"]
    assert sum(bool(run.error) for run in runs) == 1


def test_iozone_values_that_touch_are_split_by_the_header():
    run = only_run("iozone", samples.IOZONE.replace("  550005  660006", " 555000516660006"))
    assert values(run)["write", "kB=1024,reclen=8"][0] == 5550005
    assert values(run)["rewrite", "kB=1024,reclen=8"][0] == 16660006


@pytest.mark.parametrize("operation", ["create", "stat", "delete"])
def test_fio_file_engines_give_files_per_second(operation):
    found = values(only_run("fio", fio_report(ioengine=f"file{operation}")))
    assert found[f"file_{operation}", "job=w"] == (500.25, "files/s")
    assert ("write_bw", "job=w") not in found


def test_fio_blocks_are_not_counted_as_files():
    found = values(only_run("fio", fio_report(ioengine="filecreate", files=5)))
    assert ("file_create", "job=w") not in found
    assert found["file_create_lat_mean", "job=w"] == (1800.5, "ns")


def test_fio_with_sorted_keys():
    report = json.loads(fio_report()) | {"disk_util": [{"name": "sda"}]}
    assert only_run("fio", json.dumps(report, sort_keys=True)).readings == only_run("fio").readings


def test_osu_full_table_with_percentiles():
    table = (
        "# OSU MPI Gather Latency Test v7.5\n"
        "# Size  Avg Latency(us)  Max Latency(us)  Iterations  P99 Tail Lat(us)\n"
        "4  4.26  5.10  20  4.89\n"
    )
    found = {name: value for (name, _), (value, _) in values(only_run("osu", table)).items()}
    assert found == {"gather": 4.26, "gather_max": 5.1, "gather_p99": 4.89}


def test_sysbench_1_1_fileio_ends_with_its_latencies():
    report = (
        "Running the test with following options:\nThroughput:\n"
        "  read:  IOPS=640.00 10.00 MiB/s (10.49 MB/s)\n"
        "  write: IOPS=0.00 0.00 MiB/s (0.00 MB/s)\n  fsync: IOPS=0.00\n"
        "Latency (ms):\n  sum:  998.25\n"
    )
    assert values(only_run("sysbench", report)) == {
        ("fileio_reads", ""): (640, "1/s"),
        ("fileio_read_throughput", ""): (10, "MiB/s"),
    }


def test_ior_2_has_spaces_in_its_column_names():
    report = (
        "IOR-2.10.3: MPI Coordinated Test of Parallel I/O\nCommand line used: IOR -w\n"
        "\tclients            = 8 (4 per node)\n"
        "Operation  Max (MiB)  Min (MiB)  Mean (MiB)   Std Dev  Mean (s)\n"
        "write         50.00      40.00       45.00      5.00   2.25000   EXCEL\n"
    )
    run = only_run("ior", report)
    assert values(run)["write_bw", "mean"] == (45, "MiB/s")
    assert (run.settings["ranks"], run.settings["nodes"]) == ("8", "2")


def test_fio_tells_its_number_of_jobs():
    assert only_run("fio").settings["numjobs"] == "1"
    assert only_run("fio", fio_report(numjobs="4")).settings == {
        "numjobs": "4",
        "options": "rw=write",
    }
