"""HPL, fio's text report and OSU's Python edition."""

import pytest

from parsers.samples import FIO_TEXT, HPCC, HPL, fio_report
from tare.benchmarks import logs
from tare.benchmarks.parsers import load_parser, parser_names
from tare.ingest.job_logs import programs_in


def runs_of(tool, text):
    return load_parser(tool).runs_in(text)


def values(run):
    return {reading.metric.name: (reading.value, reading.unit) for reading in run.readings}


def test_each_result_of_hpl_is_a_run_and_needs_its_check():
    result = HPL.partition("\n")[2]
    text = HPL + result.replace("PASSED", "FAILED") + result.replace("128", "256")
    first, failed, last = runs_of("hpl", text)
    assert values(first) == {"performance": (33.341, "Gflop/s"), "time": (20, "s")}
    assert "FAILED" in failed.error and not failed.readings
    assert (first.settings["block_size"], last.settings["block_size"]) == ("128", "256")
    assert "residual check" in runs_of("hpl", HPL.partition("||Ax")[0])[0].error


def test_hpl_inside_hpcc_is_not_a_run_of_hpl():
    assert list(programs_in(f"Begin of HPL section.\n{HPL}End of HPL section.\n{HPCC}")) == ["hpcc"]


@pytest.mark.parametrize(
    ("line", "kib", "iops"),
    [
        ("IOPS=12.8k, BW=50.0MiB/s (52.4MB/s)", 51200, 12800),
        ("IOPS=1.5M, BW=2GiB/s (2147MB/s)", 2097152, 1500000),
        ("IOPS=250, BW=1024kB/s (1000KiB/s)", 1000, 250),
        ("io=500MB, bw=50.0MB/s, iops=12800 , runt= 10000msec", 51200, 12800),
        ("io=500MB, bw=849KB/s, iops=212, runt= 10000msec", 849, 212),
    ],
)
def test_fios_text_is_read_in_the_units_of_its_json(line, kib, iops):
    (run,) = runs_of("fio", FIO_TEXT.replace("IOPS=12.8k, BW=50.0MiB/s (52.4MB/s)", line))
    assert values(run) == {
        "write_bw": (kib, "KiB/s"),
        "write_iops": (iops, "1/s"),
        "write_lat_mean": (77.5, "us"),
        "write_clat_p99": (131, "us"),
    }
    assert {"mode": "write", "block_size": "4096", "numjobs": "1"}.items() <= run.settings.items()


def test_fios_text_with_snapshots_copies_errors_and_json():
    head, _, report = FIO_TEXT.partition("process\n")
    (run,) = runs_of("fio", FIO_TEXT + report.replace("BW=50.0", "BW=25.0"))
    assert values(run)["write_bw"][0] == 25600
    (run,) = runs_of("fio", FIO_TEXT + report.replace("pid=7", "pid=8"))
    assert {reading.point for reading in run.readings} == {"job=w", "job=w,copy=2"}
    assert len(runs_of("fio", FIO_TEXT * 3)) == len(runs_of("fio", report * 3)) == 3
    assert "error 28" in runs_of("fio", FIO_TEXT.replace("err= 0", "err=28"))[0].error
    both = f"{head}process\n{fio_report()}\n{report}"
    assert runs_of("fio", both) == runs_of("fio", fio_report())


@pytest.mark.parametrize(
    ("banner", "column", "metric", "unit"),
    [
        ("OMB Python MPI Allreduce", "Latency (us)", "allreduce", "us"),
        ("OMB Python MPI Multi Latency", "Latency (us)", "multi_lat", "us"),
        ("OMB-Py MPI Bandwidth", "Bandwidth (MB/s)", "bw", "MB/s"),
        ("OMB-Py MPI Bi-Directional Bandwidth", "Bandwidth (MB/s)", "bibw", "MB/s"),
    ],
)
def test_osus_python_edition(banner, column, metric, unit):
    (run,) = runs_of("osu", f"# {banner} Test\n# Size (B)      {column}\n4        2.50\n")
    assert (values(run), run.setup["language"]) == ({metric: (2.5, unit)}, "Python")


def test_a_log_of_no_known_program_is_not_split_into_lines(monkeypatch):
    """That takes seconds for each parser in a long log."""
    for name in parser_names():
        load_parser(name)
    monkeypatch.setattr(logs, "_TERMINAL_CODE", None)
    assert programs_in("step 1 residual 1e-3 time 0.01 s\n" * 100) == {}
