"""The single-node benchmarks really run, natively and in a container, and read only whole runs."""

import re

import psutil
import pytest

from support.project import need_programs
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Workload

pytestmark = pytest.mark.slow

# Each case, and the metrics that it must give with their units.
CASES = {
    "sysbench cpu": ({"threads": 2}, {"cpu_events_per_second": "1/s", "cpu_latency_avg": "ms"}),
    "sysbench seqwr": (
        {"test": "fileio", "files": 1000, "size": "40G"},
        {
            "fileio_writes": "1/s",
            "fileio_fsyncs": "1/s",
            "fileio_write_throughput": "MiB/s",
            "fileio_memory_used": "%",
        },
    ),
    "sysbench rndrd": (
        {"test": "fileio", "mode": "rndrd", "threads": 2},
        {"fileio_read_throughput": "MiB/s"},
    ),
    "sysbench memory": ({"test": "memory"}, {"memory_throughput": "MiB/sec"}),
    "iozone table": (
        {"size": "15G", "record_size": "16M", "min_size": "1G", "min_record_size": "1M"},
        dict.fromkeys(["write", "random_write", "stride_read", "fread", "repread"], "kB/s"),
    ),
    "iozone aio": ({"access": "aio"}, {"write": "kB/s", "stride_read": "kB/s"}),
    "calculix": ({"threads": 2}, {"elapsed": "s", "wall_time": "s", "outside_solver": "s"}),
    "osrates": ({}, dict.fromkeys(["files", "processes", "programs", "allocations"], "1/s")),
    "python": ({}, {"total": "s", "calls": "s"}),
    "sevenzip": ({}, {"compression": "MIPS", "decompression": "MIPS"}),
    "openssl": ({"threads": 2}, {"sign": "1/s", "verify": "1/s"}),
    "sqlite": ({"threads": 2}, {"elapsed": "s"}),
    "nginx": ({"threads": 2}, {"requests": "1/s", "latency_mean": "ms"}),
    "apache": ({"threads": 2}, {"requests": "1/s", "latency_mean": "ms"}),
    "redis": ({}, {"get": "1/s", "set": "1/s"}),
    "sockperf ping-pong": ({}, {"latency": "us"}),
    "sockperf throughput": ({"test": "throughput", "protocol": "tcp"}, {"messages": "1/s"}),
}


@pytest.fixture(scope="module")
def measured(new_project):
    """An ordinary user natively, and a root with one mapped uid in the container."""
    need_programs("unshare")
    project = new_project("tare-bare")
    cases = [{"benchmark": n.split()[0], "name": n, **keys} for n, (keys, _) in CASES.items()]
    project.study(*cases, runtimes=["namespaces"])
    project.snakemake("results/test/tables/overhead.tsv", "--config", "scale=smoke")
    return project


def timed_run(project, case):
    (record,) = [record for record in project.records() if record["case"] == case]
    run = next(run for run in record["runs"] if run["role"] == "timed")
    return benchmark_named(case.split()[0]), Workload(**record["workload"]), run


@pytest.mark.parametrize("case", CASES)
def test_both_sides_give_the_metrics(measured, case):
    rows = {row["metric"]: row for row in measured.table() if row["case"] == case}
    for metric, unit in CASES[case][1].items():
        assert rows[metric]["unit"] == unit
        assert float(rows[metric]["native"]) > 0 and float(rows[metric]["value"]) > 0


@pytest.mark.parametrize("case", CASES)
def test_a_cut_off_run_gives_no_number_or_all_of_them(measured, case):
    benchmark, workload, run = timed_run(measured, case)
    whole, text = benchmark.read(workload, run), run["stdout"]
    assert not benchmark.read(workload, {**run, "stdout": text[: len(text) // 2]}).readings
    for end in range(max(0, len(text) - 600), len(text)):
        cut = benchmark.read(workload, {**run, "stdout": text[:end]})
        assert (cut.error and not cut.readings) or cut.readings == whole.readings, text[:end]


@pytest.mark.parametrize(
    ("case", "pattern", "damage"),
    [
        ("nginx", "Requests/sec", "  Non-2xx or 3xx responses: 9\nRequests/sec"),
        ("apache", "Requests/sec", "  Socket errors: connect 0, read 9\nRequests/sec"),
        ("redis", '"GET","[^"]+"', '"GET","inf"'),
        ("openssl", "Got: .* from 1\n", ""),
        ("sevenzip", "Tot:", "ERROR: Decoding error\nTot:"),
        ("calculix", " Job finished", " *ERROR in e_c3d: nonpositive jacobian\n Job finished"),
        ("sockperf ping-pong", "Test ended", "ERROR: Connection refused"),
    ],
)
def test_a_failed_run_gives_no_number(measured, case, pattern, damage):
    benchmark, workload, run = timed_run(measured, case)
    parsed = benchmark.read(workload, {**run, "stdout": re.sub(pattern, damage, run["stdout"])})
    assert parsed.error and not parsed.readings


def test_iozone_fills_its_table(measured):
    rows = [r for r in measured.table() if r["case"] == "iozone table" and r["point"]]
    points = {f"kB={size},reclen={record}" for size in (1024, 2048) for record in (64, 128)}
    assert {row["point"] for row in rows} == points
    assert len(rows) == 17 * len(points)


def test_calculix_takes_its_steps_and_splits_the_wall_time(measured):
    benchmark, workload, run = timed_run(measured, "calculix")
    values = {each.metric.name: each.value for each in benchmark.read(workload, run).readings}
    assert values["cycles"] == pytest.approx(workload.parameters["steps"], abs=1)
    assert values["elapsed"] + values["outside_solver"] == pytest.approx(run["wall_ns"] / 1e9, 1e-4)


def test_a_slow_event_rate_keeps_its_digits(measured):
    benchmark, workload, run = timed_run(measured, "sysbench cpu")
    text = re.sub(r"total time: +\S+", "total time: 1234.5678s", run["stdout"])
    events = int(re.search(r"total number of events: +(\d+)", text)[1])
    text = re.sub(r"events per second: +\S+", f"events per second: {events / 1234.5678:.2f}", text)
    readings = benchmark.read(workload, {**run, "stdout": text}).readings
    values = {each.metric.name: each.value for each in readings}
    assert values["cpu_events_per_second"] == values["cpu_events"] / 1234.5678


def test_no_server_is_left(measured):
    programs = [process.info["exe"] or "" for process in psutil.process_iter(["exe"])]
    assert not [program for program in programs if re.search(r"/servers-\w+/bin/", program)]
