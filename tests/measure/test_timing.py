"""The two clocks of a run."""

import time

from tare.measure.timing import timed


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
