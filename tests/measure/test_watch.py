"""`tare-watch` and the processes below it, without a container."""

import os
import signal
import socket
import subprocess
import time

import psutil
import pytest

from support.project import need_programs, wait_until
from tare.images.recipe import PROGRAMS
from tare.measure.family import Family, NewProcesses, cpu_ns
from tare.measure.watch import take_reports

SPIN = "while :; do :; done"
# One that leaves its session, one that loses its parent, and one that keeps on forking.
FAMILY = f"setsid sh -c '{SPIN}' & (sh -c '{SPIN}' &); touch up; while :; do /bin/true; done"


@pytest.fixture(scope="module")
def watch(tmp_path_factory):
    need_programs("gcc")
    program = tmp_path_factory.mktemp("watch") / "tare-watch"
    strict = ["-O2", "-Wall", "-Wextra", "-Werror", "-fsanitize=undefined"]
    subprocess.run(["gcc", *strict, PROGRAMS / "watch.c", "-o", program], check=True)
    return program


@pytest.fixture
def gated(watch, tmp_path, monkeypatch):
    """A running family, its watch, and the driver's end of the socket."""
    monkeypatch.chdir(tmp_path)
    table = NewProcesses()
    with socket.socket(socket.AF_UNIX) as gate:
        gate.bind("gate")
        gate.listen()
        launch = subprocess.Popen([watch, "--gate", "gate", ".", "--", "/bin/sh", "-c", FAMILY])
        with gate.accept()[0] as connection:
            assert connection.recv(1) == b"\0"
            table.refresh()
            family = Family(table, {launch.pid})
            assert not family.is_running()
            family.resume()
            wait_until((tmp_path / "up").exists, "the program")
            yield family, launch, connection
    launch.wait(30)


def test_a_run_is_timed_from_inside_and_keeps_its_output_and_status(watch):
    script = "sleep 0.05; printf half >&2; exit 3"
    done = subprocess.run([watch, "--", "/bin/sh", "-c", script], capture_output=True, text=True)
    run = {"stdout": done.stdout, "stderr": done.stderr, "wall_ns": 10**11}
    take_reports(run)
    assert (done.returncode, run["stderr"]) == (3, "half")
    assert run["cpu_ns"] < 50_000_000 <= run["work_ns"] < run["wall_ns"]
    killed = subprocess.run([watch, "--", "/bin/sh", "-c", "kill $$"], capture_output=True)
    assert killed.returncode == -signal.SIGTERM


def test_what_the_runtime_used_before_is_not_the_programs(watch):
    script = '(i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done); exec "$@"'
    words = ["sh", "-c", script, "sh", watch, "--", "/bin/true"]
    done = subprocess.run(words, capture_output=True, text=True)
    take_reports(run := {"stdout": "", "stderr": done.stderr, "wall_ns": 10**11})
    assert run["cpu_ns"] <= run["work_ns"] + 5_000_000


def test_ranks_work_from_the_last_ones_start_to_the_last_end():
    run = {"stdout": "", "stderr": "tare-watch 100 950 1 1 0\ntare-watch 400 600 1 1 0\n"}
    take_reports(run := {**run, "wall_ns": 2000})
    assert run["work_ns"] == 650


def test_no_process_of_a_stopped_side_runs(gated):
    family, launch, _ = gated
    for _ in range(10):
        wait_until(family.stop, "the stop")
        pids = [each.pid for each in psutil.Process(launch.pid).children(recursive=True)]
        before = cpu_ns(pids)
        time.sleep(0.01)
        assert len(pids) >= 3
        # A thread that is marked as stopped may still have to leave its CPU.
        assert all(now - before[pid] < 10**6 for pid, now in cpu_ns(pids).items())
        family.resume()
        time.sleep(0.005)
    assert family.used()[0] > 0


@pytest.mark.parametrize("end", ["the driver dies", "a signal"])
def test_nothing_stays_stopped_or_running(gated, end):
    family, launch, connection = gated
    wait_until(family.stop, "the stop")
    left = psutil.Process(launch.pid).children(recursive=True)
    if end == "a signal":
        os.kill(launch.pid, signal.SIGTERM)
    else:
        connection.close()
    assert launch.wait(30) > 128
    assert len(left) >= 3
    assert not any(each.is_running() for each in left)
