"""What a program's own clock reads in turns, with simulated programs and time."""

import random
from statistics import fmean
from types import SimpleNamespace

import pytest

from tare.measure import turns

MS = 1_000_000
WORK = 400 * MS


class Simulated(turns.Turns):
    """Each program loads, starts its clock, works, and stops its clock."""

    def __init__(self, loading):
        super().__init__(None, 20 * MS, own_clock=True, timeout=60)
        self.players = [turns.Player(side, {}, None, awaited={side}) for side in loading]
        self.marks = {side: (ms * MS, ms * MS + WORK) for side, ms in loading.items()}
        self.now, self.readings = 0, {side: [] for side in loading}

    def keep_busy(self, length):
        self.now += max(0, length)

    def _is_over_limit(self, player):
        return False

    def _run_for(self, player, family, length):
        done, marks = player.work_ns, self.marks[player.side]
        had = min(length, marks[1] - done)
        passed = (mark - done for mark in marks if done < mark <= done + had)
        self.readings[player.side] += [self.now + later for later in passed]
        if done + had == marks[1]:
            player.awaited.clear()
        self.now += had
        return had


@pytest.mark.parametrize("loading", [(1, 1), (1, 13), (13, 1), (300, 800)])
def test_both_clocks_read_twice_the_work_whoever_goes_first_or_loads_longer(monkeypatch, loading):
    family = SimpleNamespace(members=[], used=lambda: (0, 0))
    monkeypatch.setattr(turns, "Family", lambda *_: family)
    monkeypatch.setattr(turns, "random", random.Random(1))
    monkeypatch.setattr(turns, "NewProcesses", lambda: SimpleNamespace(below=lambda _: []))
    clocks = []
    for _ in range(500):
        pair = Simulated(dict(zip(("native", "runtime"), loading, strict=True)))
        monkeypatch.setattr(turns, "_keep_busy", pair.keep_busy)
        pair._play()
        clocks.append([end - begin for begin, end in pair.readings.values()])
    for clock in zip(*clocks, strict=True):
        assert fmean(clock) == pytest.approx(2 * WORK, rel=0.002)
