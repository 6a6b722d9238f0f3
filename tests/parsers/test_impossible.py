"""Numbers that no run can give, printed by a program that then ends normally."""

import pytest

from parsers.samples import FIO_TEXT, SAMPLES, SYSBENCH
from tare.benchmarks.parsers import load_parser

CLOCK = "1767607200"
BEGAN = "Began               : Mon Jan  5 10:00:00 2026\nCommand line"
TEXTS = SAMPLES | {"ior": SAMPLES["ior"].replace("Command line", BEGAN), "fio text": FIO_TEXT}


def only_run(name, text):
    (run,) = load_parser(name.split()[0]).parse(text)
    return run


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("ior", "0.200000 0", f"{CLOCK} 0", "Unix clock"),
        ("ior", "0.20000 0 ", f"{CLOCK}.2 0 ", "Unix clock"),
        ("ior", "0.004000", "-0.00400", "impossible"),
        ("ior", "0.023750", "95.23750", "longer than the 1 s"),
        ("ior", "write  160.00", "write  0.00", "rate of zero"),
        ("ior", "320.00   320.00   320.00", "0.00   0.00   0.00", "rate of zero"),
        ("osu", "12.58", f"{CLOCK}000000.00", "Unix clock"),
        ("stream", "13521.1", "0.0", "rate of zero"),
        ("stream", "0.007200     0.007100", "0.007200     -0.007100", "impossible"),
        ("gromacs", "16.008        2.001", "160.08        20.01", "longer than the 2 s"),
        ("gromacs", "43.265", "0.000", "rate of zero"),
        ("gromacs", "2.001", "-2.001", "impossible"),
        ("mdtest", "390.000", "0.000", "rate of zero"),
        ("mdtest", "410.000", "0.000", "rate of zero"),
        ("sysbench", "812.44", "0.00", "rate of zero"),
        ("sysbench", "2.0004s", f"{CLOCK}.0s", "Unix clock"),
        ("sysbench", "2.0004s", "-2.0004s", "impossible"),
        ("hpcc", "HPL_N", f"HPL_time={CLOCK}\nHPL_N", "Unix clock"),
        ("hpcc", "0.0215", "0\nHPL_time=0.031", "rate of zero"),
        ("hpl", "3.3341e+01", "0.0000e+00", "rate of zero"),
        ("hpl", "10:00:20", "10:00:05", "longer than the 5 s"),
        ("hpl", "20.00", "-20.0", "impossible"),
        ("iozone", "510001", "     0", "rate of zero"),
        ("mpibench", "2.5000", "-2.5000", "impossible"),
        ("lsdyna", "41 seconds (", f"{CLOCK} seconds (", "Unix clock"),
        ("lammps", "time of 0.5", f"time of {CLOCK}", "Unix clock"),
        ("lammps", "time of 0.5", "time of 500", "longer than"),
        ("lammps", "400.000", "0.000", "rate of zero"),
        ("fio", '"bw": 2000', '"bw": 0', "rate of zero"),
        ("fio", '"bw": 2000', f'"bw": 2000, "runtime": {CLOCK}000', "Unix clock"),
        ("fio text", "10000msec", f"{CLOCK}000msec", "Unix clock"),
        ("fio text", "BW=50.0MiB/s", "BW=0B/s", "rate of zero"),
        ("fio text", "avg=77.50", "avg=-77.50", "impossible"),
    ],
)
def test_an_impossible_reading_voids_the_run(name, old, new, cause):
    assert old in TEXTS[name] and only_run(name, TEXTS[name]).readings
    run = only_run(name, TEXTS[name].replace(old, new))
    assert cause in run.error and not run.readings


def test_the_time_of_many_cores_may_be_longer_than_the_run():
    assert "core_time" in {r.metric.name for r in only_run("gromacs", TEXTS["gromacs"]).readings}


def test_the_end_of_summer_time_voids_no_run():
    text = TEXTS["hpl"].replace("Mon Jan  5 10:00:00", "Sun Oct 25 02:59:50")
    text = text.replace("Mon Jan  5 10:00:20", "Sun Oct 25 02:59:55")
    assert only_run("hpl", text).readings


def test_a_rate_that_is_too_low_for_its_digits_voids_no_run():
    table = "# OSU MPI Bandwidth Test v7.5\n# Size  Bandwidth (MB/s)\n1  0.00\n1024  3.25\n"
    assert [reading.point for reading in only_run("osu", table).readings] == ["size=1024"]
    assert "rate of zero" in only_run("osu", table.replace("3.25", "0.00")).error
    slow = SYSBENCH.replace("812.44", "0.00").replace("1625", "1").replace("2.0004", "300.0")
    assert only_run("sysbench", slow).readings
