"""The two clocks of a run, and launches that are timed together."""

import os
import signal
import time

from tare.measure import processes, timing
from tare.measure.timing import await_child, timed, timed_together


def test_a_delay_between_reading_the_clocks_leaves_the_program_inside_its_run(monkeypatch):
    wall_clock, ran_at = time.time_ns, []

    def read_and_lose_the_cpu():
        now = wall_clock()
        time.sleep(0.05)
        return now

    def start(stdout, stderr):
        ran_at.append(wall_clock())
        time.sleep(0.001)
        return lambda seconds: 0

    monkeypatch.setattr(time, "time_ns", read_and_lose_the_cpu)
    run = timed(start, timeout=60, tick=lambda: None, interval=1)
    assert 0 < ran_at[0] - run["started_ns"] < run["wall_ns"]


def together(folder, *scripts, timeout=20):
    commands = [["sh", "-c", script] for script in scripts]
    return timed_together(commands, {"PATH": os.defpath}, folder, timeout, lambda: None, 0.05)


def test_launches_run_at_once_and_each_has_its_own_time(tmp_path):
    waits = "until [ -e sign ]; do sleep 0.01; done; sleep 0.2; echo late"
    run = together(tmp_path, waits, "echo early; touch sign")
    short, long = sorted(run["launches_ns"])
    assert (run["exit_code"], run["stdout"]) == (0, "early\nlate\n")
    assert short + 1e8 < long <= run["wall_ns"]


def test_a_launch_is_not_timed_until_all_have_started(tmp_path, monkeypatch):
    spawn = timing.spawn

    def spawn_slowly(*arguments):
        pid = spawn(*arguments)
        time.sleep(0.05)
        return pid

    monkeypatch.setattr(timing, "spawn", spawn_slowly)
    run = together(tmp_path, *["true"] * 8)
    assert len(run["launches_ns"]) == 8 and max(run["launches_ns"]) < run["wall_ns"] * 0.75


def test_a_failure_or_the_timeout_ends_launches_together(tmp_path):
    assert together(tmp_path, "true", "exit 3")["exit_code"] == 3
    assert together(tmp_path, "sleep 0.3", "true", timeout=0.05)["exit_code"] is None


def test_an_end_is_seen_although_another_thread_took_its_signal(monkeypatch):
    monkeypatch.setattr(signal, "sigtimedwait", lambda signals, seconds: time.sleep(seconds))
    child = os.posix_spawnp("sh", ["sh", "-c", "sleep 0.05; exit 3"], os.environ)
    assert await_child(child, 2) == 3


def test_a_runtimes_helpers_are_awaited_and_one_that_stays_holds_up_nothing(monkeypatch):
    known = processes.children()
    os.posix_spawnp("sleep", ["sleep", "0.05"], os.environ)
    monkeypatch.setattr(processes, "_GRACE_SECONDS", 60)
    processes.await_stragglers(known)
    assert processes.children() <= known

    daemon = os.posix_spawnp("sleep", ["sleep", "600"], os.environ)
    monkeypatch.setattr(processes, "_GRACE_SECONDS", 0.05)
    processes.await_stragglers(known)
    assert processes.children() - known == {daemon}
    os.kill(daemon, signal.SIGKILL)
    os.waitpid(daemon, 0)
