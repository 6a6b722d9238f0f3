"""What a program's own clock reads in turns, with simulated programs and time."""

import random
from dataclasses import replace
from statistics import fmean
from types import SimpleNamespace

import pytest

from tare.measure import turns
from tare.measure.pair_checks import lag
from tare.records.pairs import Pair, Share

MS = 1_000_000
WORK = 400 * MS


class Simulated(turns.Turns):
    """Each program loads, starts its clock, works, and stops its clock."""

    def __init__(self, loading, delays):
        super().__init__(None, 20 * MS, own_clock=True, timeout=60)
        self.players = [turns.Player(side, {}, None, awaited={side}) for side in loading]
        for player, ms in zip(self.players, delays, strict=True):
            player.delay_ns = ms * MS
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


@pytest.fixture
def readings_of(monkeypatch):
    """Of 500 pairs, each side's times at the start and at the stop of its clock."""
    family = SimpleNamespace(members=[], used=lambda: (0, 0))
    monkeypatch.setattr(turns, "Family", lambda *_: family)
    monkeypatch.setattr(turns, "random", random.Random(1))
    monkeypatch.setattr(turns, "NewProcesses", lambda: SimpleNamespace(below=lambda _: []))

    def play(loading, delays):
        pair = Simulated(dict(zip(("native", "runtime"), loading, strict=True)), delays)
        monkeypatch.setattr(turns, "_keep_busy", pair.keep_busy)
        pair._play()
        return list(pair.readings.values())

    return lambda loading, delays: [play(loading, delays) for _ in range(500)]


@pytest.mark.parametrize("delays", [(0, 0), (12, 0), (0, 33)])
@pytest.mark.parametrize("loading", [(1, 1), (1, 13), (13, 1), (300, 800)])
def test_both_clocks_read_twice_the_work_whoever_goes_first(readings_of, loading, delays):
    for side in zip(*readings_of(loading, delays), strict=True):
        assert fmean(end - begin for begin, end in side) == pytest.approx(2 * WORK, rel=0.002)


def test_a_side_that_loads_longer_still_works_beside_the_other(readings_of):
    seen = Pair("trial", "n1", Share(700 * MS, 1), Share(1200 * MS, 1), own_clock=True)
    assert lag([replace(seen, own_clock=False)]) == 0
    for native, runtime in readings_of((300, 800), (lag([seen]) // MS, 0)):
        assert native == pytest.approx(runtime, abs=25 * MS)
