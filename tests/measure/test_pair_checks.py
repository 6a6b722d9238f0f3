"""When turns are given up, and by how much an interval is widened, on planted pairs."""

import json
import math
import random
from dataclasses import replace

import pandas as pd
import pytest

from tare.analysis.allowance import widened
from tare.analysis.rows.history import _native_change
from tare.analysis.rows.turns import scale_to_whole_runs
from tare.base.errors import TareError
from tare.benchmarks.contract import Workload
from tare.measure.driver import _measure
from tare.measure.pair_checks import Allowance, allowance, obstacles, turn_length
from tare.measure.turns import Player
from tare.records.pairs import Pair, Share
from tare.study.case import Case
from tare.study.plan import Comparison
from tare.study.site import RuntimeChoice, Site

MS, MARGIN = 10**6, 2.0


def pair(role="timed", ms=1500, ratio=1.0, native=(), runtime=(), **more):
    more = {"turn_ns": 0 if role == "check" else 50 * MS, **more}
    cost = 2 * ms if more.get("own_clock") else ms
    first = Share(round(ms * MS), cost, **dict(native))
    return Pair(
        role, "n1", first, Share(round(ms * ratio * MS), cost * ratio, **dict(runtime)), **more
    )


def series(groups=4, whole_ratio=1.0, **each):
    return [
        p for _ in range(groups) for p in (pair("check", ratio=whole_ratio), *[pair(**each)] * 3)
    ]


def reasons(pairs):
    return " ".join(obstacle.reason for obstacle in obstacles(pairs, MARGIN))


@pytest.mark.parametrize(
    ("pairs", "reason"),
    [
        (series(native={"idle_ns": 150 * MS}, runtime={"idle_ns": 150 * MS}), "waits for 10%"),
        (series(runtime={"idle_ns": 15 * MS}), "waits more than native, by 1.0%"),
        (series(runtime={"edge_idle_ns": 150 * MS}), "waits more than native"),
        ([*series(), pair(runtime={"idle_ns": 450 * MS})], "waits more than native"),
        (series(runtime={"helper_ns": 45 * MS}), "a helper works"),
        (series(runtime={"disk_bytes": 2**28}), "171 MiB a second"),
        (series(ms=800), "polls or runs for a fixed time"),
        (series(ms=2200, turn_ns=150 * MS), "refilling caches"),
        (series(whole_ratio=1.03), "whole runs differ from the turns by +3.0%"),
        ([pair("check", ms=50)], "under 0.2 s"),
    ],
)
def test_what_turns_could_hide_ends_them(pairs, reason):
    assert reason in reasons(pairs)


@pytest.mark.parametrize(
    "harmless",
    [
        {"runtime": {"edge_idle_ns": 45 * MS}},
        {"runtime": {"edge_idle_ns": 300 * MS}, "own_clock": True},
        {"runtime": {"idle_ns": 45 * MS}, "stolen_ns": 50 * MS},
        {"runtime": {"helper_ns": 4 * MS}},
    ],
)
def test_loading_steal_and_an_idle_engine_do_not(harmless):
    assert not reasons(series(**harmless))


def test_a_start_that_polls_is_no_obstacle_to_the_programs_own_clock():
    pairs = series(own_clock=True)
    shorter = [
        replace(p, native=replace(p.native, work_ns=1200 * MS)) if p.turn_ns else p for p in pairs
    ]
    assert not reasons(shorter)
    assert "polls" in reasons(series(own_clock=True, ms=1200))


def test_noise_alone_seldom_ends_the_turns():
    dice, ended = random.Random(1), 0
    for _ in range(100):
        pairs = []
        for number in range(40):
            role, noise = ("check", 0.07) if number % 4 == 0 else ("timed", 0.01)
            ms = (1500 if role == "check" else 1560) * math.exp(dice.gauss(0, 0.05))
            pairs.append(pair(role, ms, math.exp(dice.gauss(0, noise))))
            if reasons(pairs):
                ended += 1
                break
    assert ended <= 4


def test_the_turn_follows_the_run_and_grows_with_the_refilling():
    lengths = [turn_length([pair("check", ms=ms)]) / MS for ms in (300, 1500, 60_000)]
    assert lengths == [20, 50, 100]
    assert turn_length(series(ms=1530)) == 50 * MS
    assert 100 * MS < turn_length(series(ms=1830)) <= 150 * MS


def test_turns_are_shorter_for_a_clock_that_errs_by_one_of_them():
    lengths = [turn_length([pair("check", ms=ms)], own_clock=True) for ms in (1500, 6000, 60_000)]
    assert lengths == [20 * MS, 40 * MS, 100 * MS]


def test_whole_pairs_need_no_allowance_and_thin_out_that_of_turns():
    assert allowance([pair("check"), pair("trial"), pair(turn_ns=0)], MARGIN) == Allowance()
    turns = series(ms=1650, runtime={"helper_ns": 33 * MS})
    assert vars(allowance(turns, MARGIN)) == pytest.approx(
        {"lengthening": 1.1, "wait_share": 0.33, "hidden_pct": 2.0}
    )
    half = allowance([*turns, *[pair(ms=1650, turn_ns=0)] * 12], MARGIN)
    assert (half.lengthening, half.hidden_pct) == pytest.approx((1.05, 1.0))


@pytest.mark.parametrize("run_ms", [200, 1500, 3000, 100_000])
@pytest.mark.parametrize("true_pct", [2.0, 2.5, 3, 10])
def test_no_wait_beyond_the_margin_can_look_smaller_than_it(run_ms, true_pct):
    turn = turn_length([pair("check", ms=run_ms)])
    pairs = [replace(each, turn_ns=turn * bool(each.turn_ns)) for each in series(ms=run_ms)]
    pairs = [replace(each, native=pairs[1].native) for each in pairs]
    wait = true_pct / 100 * run_ms * MS
    seen = true_pct * (1 - min(1, wait / turn) / 2)
    found = {"scale": "ratio", "margin": MARGIN, "is_contrast": False}
    _, high = widened(seen, seen, found, [(1.0, vars(allowance(pairs, MARGIN)))])
    assert high >= MARGIN - 1e-9


def test_a_contrast_is_widened_at_both_ends_and_whole_runs_at_neither():
    row = {"lengthening": 1.5, "wait_share": 0.5, "hidden_pct": 0.25}
    found = {"scale": "ratio", "margin": MARGIN, "is_contrast": False}
    assert widened(-0.2, 0.2, found, [(1, {})]) == (-0.2, 0.2)
    assert widened(-0.2, 0.2, found, [(1, row)]) == pytest.approx((-0.3, 1.1))
    contrast = {**found, "is_contrast": True}
    assert widened(-0.2, 0.2, contrast, [(1, {}), (-1, row)]) == pytest.approx((-1.1, 0.6))


def test_values_from_turns_are_those_of_the_program_alone():
    def rows(pairing, side, **values):
        run = {"block": "1", "round": 1, "point": "", "side": side, "pairing": pairing}
        better = {"rate": "higher"}
        return [
            {**run, "metric": m, "value": v, "better": better.get(m)} for m, v in values.items()
        ]

    checks = rows("whole", "native", work_time=1.0, start_time=2.0, wall_time=1.002, rate=100.0)
    turns = rows("turns", "native", work_time=1.25, start_time=3.0, wall_time=1.253, rate=40.0)
    turns += rows("turns", "runtime", work_time=1.5, start_time=90.0, wall_time=1.59, rate=32.0)
    scale_to_whole_runs(turns, checks)
    assert [row["value"] for row in turns] == pytest.approx([1, 3, 1.003, 100, 1.2, 90, 1.29, 80])
    assert [row.get("whole_value") for row in turns] == [1, 2, 1.002, 100, *[None] * 4]


def test_cases_keep_their_ids_and_short_runs_get_more_rounds():
    workload = Workload({"work": "syscall", "iterations": 10**7})
    usual, auto = Case("syscalls", workload), Case("syscalls", workload, auto_rounds=True)
    assert usual.spec == {"benchmark": "syscalls", "revision": 1}
    assert auto.spec == {**usual.spec, "rounds": "auto"}
    assert replace(usual, pairing="whole").spec == {**usual.spec, "pairing": "whole"}
    assert [auto.rounds_for(seconds) for seconds in (0.001, 0.04, 5, 600)] == [40, 12, 6, 2]
    assert [usual.rounds_for(1, in_turns) for in_turns in (False, True)] == [2, 3]


def test_natives_change_between_labels_is_only_as_sure_as_its_whole_runs():
    def label(level):
        whole = [level * factor for factor in (0.9, 1.1, 0.95, 1.05, 1.0, 1.02)]
        table = pd.DataFrame({"record": range(40), "whole_value": pd.Series(whole)}, range(40))
        table["value"] = level + table["record"] / 1000
        same = {"side": "native", "primary": True, "better": "lower", "scale": "ratio"}
        return None, table.assign(pairing="turns", **same)

    [row] = _native_change(label(100), label(106)).to_dict("records")
    assert (row["n"], row["verdict"]) == (6, "inconclusive")


def test_no_whole_run_joins_the_pieces_of_an_earlier_release(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = Case("startup", Workload({}), auto_rounds=True)
    old, new = (Comparison(Site(), case, RuntimeChoice(n, "control"), None, 1) for n in "ab")
    old.blocks[0].record.parent.mkdir(parents=True)
    old.blocks[0].record.write_text(json.dumps({"pacing": {"pieces": 40}}))
    with pytest.raises(TareError, match="into pieces"):
        _measure(new.blocks[0], None)


@pytest.mark.parametrize(
    ("turns", "own_clock", "inner_and_edge"),
    [
        ("..##.##########.", False, (1, 3)),
        ("..##.##########.", True, (0, 4)),
        (".#######.#######", True, (1, 1)),
        (".#.....#####.#####..", True, (6, 3)),
        (".#.....#####s#####..", True, (1, 8)),
        (".#.#.#.#.#.#.#..", True, (6, 3)),
        ("....", True, (4, 0)),
    ],
)
def test_waiting_is_told_from_loading(turns, own_clock, inner_and_edge):
    """A turn is busy (#), idle (.), or stolen by the host (s)."""
    player = Player("native", {}, None, turns=[(MS, MS * (turn == "#"), 0) for turn in turns])
    player.run["cpu_ns"], player.work_ns = MS * turns.count("#"), MS * len(turns)
    found = player.idle_ns(1, own_clock, MS * turns.count("s"))
    assert found == tuple(MS * count for count in inner_and_edge)
