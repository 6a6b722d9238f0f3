import numpy as np
import pandas as pd
import pytest

from analysis.sample_tables import NATIVE, launches, plan, readings, scaled
from tare.analysis.overhead import main, overhead_table
from tare.analysis.summary import summary_table
from tare.analysis.tables import COMPARISON_COLUMNS, OVERHEAD_COLUMNS, read_table, write_table
from tare.analysis.verdicts import word
from tare.base.columns import MEASUREMENT_COLUMNS
from tare.base.errors import TareError
from tare.flags import FLAGS, REASONS

pytestmark = pytest.mark.filterwarnings("error")


def only_row(*args, **kwargs):
    table = overhead_table(*args, **kwargs)
    assert len(table) == 1
    return table.iloc[0]


@pytest.mark.parametrize(
    ("factor", "better", "overhead", "verdict", "no_worse"),
    [
        (1.10, "lower", 10, "slower", "false"),
        (0.80, "lower", -20, "faster", "true"),
        (0.80, "higher", 25, "slower", "false"),
        (1.01, "lower", 1, "equivalent", "true"),  # real, but inside the margin
        (0.98, "lower", -2, "no-worse", "true"),
        (1.02, "lower", 2, "inconclusive", ""),
    ],
)
def test_the_word_follows_from_the_interval(factor, better, overhead, verdict, no_worse):
    row = only_row(launches(factor, better=better))
    assert row.ci_low < overhead < row.ci_high < row.ci_low + 0.5
    assert (row.verdict, row.no_worse, row.n, row.level) == (verdict, no_worse, 30, 95)
    assert row.verdict == word(row.ci_low, row.ci_high, row.margin)
    assert bool(row.reason) == (verdict == "inconclusive")


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(("better", "stall"), [("lower", 4), ("higher", 1 / 4)])
def test_a_stall_counts_at_its_whole_cost(paired, better, stall):
    row = only_row(readings([1] * 6, [1, 1, 1, 1, 1, stall], better=better, paired=paired))
    assert row.overhead_pct == 50
    assert row.value == pytest.approx(1.5 if better == "lower" else 1 / 1.5)


@pytest.mark.parametrize("paired", [True, False])
def test_many_rounds_of_few_blocks_give_no_interval(paired):
    rounds = [readings([10] * 4, [20, 21, 19, 20], round=i, paired=paired) for i in range(9)]
    row = only_row(pd.concat(rounds))
    assert (row.n, row.verdict, row.overhead_pct, row.more_blocks) == (4, "too-few", 100, 1)
    assert row[["ci_low", "ci_high", "level"]].isna().all()


@pytest.mark.parametrize(
    ("stays_up", "count", "bound", "verdict"),
    [(False, 30, 9.50, "equivalent"), (True, 5, 45.07, "too-few")],
)
def test_only_thirty_fresh_launches_reassure(stays_up, count, bound, verdict):
    def rounds(factor):
        return pd.concat(launches(factor, 5, seed=i, stays_up=stays_up) for i in range(6))

    row = only_row(rounds(1))
    assert (row.verdict, row.n_runs, row.n_launches) == (verdict, 30, count)
    assert row.stall_bound == pytest.approx(bound, abs=0.01)
    assert only_row(rounds(1.1)).verdict == "slower"


@pytest.mark.parametrize(
    ("factor", "count", "verdict"),
    [(1, 98, "withheld"), (1, 99, "equivalent"), (1.02, 30, "withheld"), (1.1, 30, "slower")],
)
def test_one_failed_launch_in_a_hundred_is_the_most_that_reassures(factor, count, verdict):
    row = only_row(launches(factor, count), plan({"n_planned": count, "n_failed_launches": 1}))
    assert row.verdict == verdict and row.ci_low < row.ci_high
    assert (f"1 of {count + 1} launches" in row.reason) == (verdict == "withheld")


@pytest.mark.parametrize("flag", FLAGS)
def test_a_flag_withholds_the_verdict_or_is_a_plain_fact(flag):
    row = only_row(launches(1.1, flags=flag, metric="read_time"))
    assert row.verdict == ("withheld" if flag in REASONS else "slower")
    assert row.ci_low < 10 < row.ci_high
    assert row.reason.endswith(FLAGS[flag][1]) == (flag in REASONS)


@pytest.mark.parametrize("flags", ["different-binaries,different-setup", "maybe-cached"])
def test_a_doubt_that_does_not_bear_on_the_row_withholds_nothing(flags):
    assert only_row(launches(1, flags=flags, metric="write_bw")).verdict == "equivalent"


@pytest.mark.parametrize(
    ("margin", "verdict"), [(10, "slower"), (50, "equivalent"), (None, "withheld")]
)
def test_difference_is_judged_in_its_unit(margin, verdict):
    row = only_row(launches(31, scale="difference", margin=margin))
    assert row.diff_low < 30 < row.diff_high
    assert np.isnan(row.overhead_pct)
    assert row.verdict == verdict


def test_descriptive_may_be_zero_and_is_not_a_test():
    idle = readings([0] * 6, [0, 0, 0, 0, 0, 3], metric="iowait", scale="descriptive", margin=None)
    table = overhead_table(pd.concat([scaled(1.1), idle]))
    assert list(table.verdict) == ["slower", "descriptive"]
    assert (table.native[1], table.value[1], table["flags"][1]) == (0, 0.5, "")


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(("last", "tick"), [(33, 1), (34, 1 / 33)])
def test_the_half_width_is_at_least_one_tick(paired, last, tick):
    row = only_row(readings([33] * 30, [33] * 29 + [last], paired=paired))
    assert np.log1p(row.ci_high / 100) - row.effect == pytest.approx(tick, rel=1e-4)
    assert (row.verdict, row.more_blocks) == ("inconclusive", 0)
    assert "finer timer" in row.reason


def test_a_clock_that_never_moved_shows_nothing():
    row = only_row(readings([0] * 30, [0] * 30, scale="difference", margin=1))
    assert row.verdict == "withheld" and "Every reading is zero" in row.reason


@pytest.mark.parametrize(
    ("last", "flag"),
    [([], "one-sided-blocks"), ([0], "unusable-values"), ([np.nan], "unusable-values")],
)
def test_a_value_that_the_runtime_did_not_give_is_a_failed_launch(last, flag):
    values = np.random.default_rng(1).normal(1, 0.003, 40)
    row = only_row(readings([1] * 41, [*values, *last]))
    assert (row.n, row.n_planned, row.n_failed_launches, row.verdict) == (40, 41, 1, "withheld")
    assert set(row["flags"].split(",")) == {"missing-blocks", flag}


def test_no_complete_block():
    row = only_row(readings([], NATIVE))
    assert (row.n, row.verdict) == (0, "too-few")


def test_gaps_and_unmeasured_comparisons():
    comparisons = plan(
        {"runtime": "podman-crun", "n_failed": 2, "note": "no user namespaces"},
        {"n_planned": 8, "flags": "different-binaries"},
        {"runtime": "docker", "flags": "unavailable"},
    )
    table = overhead_table(scaled(1.1, flags="busy,hot"), comparisons)
    absent, partial = table.iloc[0], table.iloc[1]
    assert (absent.n, absent.n_failed, absent.note) == (0, 2, "no user namespaces")
    assert absent[["native", "value", "overhead_pct", "diff"]].isna().all()
    assert partial["flags"] == "busy,different-binaries,hot,missing-blocks"
    assert (partial.records, partial.level) == ("r0,r1,r2,r3,r4,r5", 98.75)
    assert list(table.verdict) == ["too-few", "slower", "withheld"]


def test_runs_too_short_for_the_sampler_are_no_gap():
    cpu = readings([50] * 6, [50] * 4, metric="node_cpu_mean", scale="descriptive")
    assert list(overhead_table(pd.concat([scaled(1.1), cpu]))["flags"]) == ["", ""]


@pytest.mark.parametrize(
    ("first", "now", "judged", "level"),
    [(30, 45, 30, 95), (30, 60, 60, 98.75), (5, 59, 30, 98.75), (150, 200, 150, 95)],
)
def test_a_top_up_is_judged_only_at_a_look(first, now, judged, level):
    factors = np.where(np.arange(now) < judged, 1, 9)
    row = only_row(launches(factors, now), plan({"n_planned": now, "n_first": first}))
    assert (row.n, row.level, row["flags"], row.verdict) == (
        judged,
        level,
        "topped-up",
        "equivalent",
    )


@pytest.mark.parametrize(
    ("count", "noise", "verdict", "more", "words"),
    [
        (2, 0.003, "too-few", 28, "28 more blocks (28 min of node time): set `blocks` to 30"),
        (12, 0.003, "too-few", 18, "12 of the 30 launches"),
        (
            30,
            0.04,
            "inconclusive",
            90,
            "90 more blocks (90 min of node time): set `blocks` to 120",
        ),
    ],
)
def test_an_open_row_says_what_more_it_needs(count, noise, verdict, more, words):
    planned = plan({"n_planned": count, "block_seconds": 60})
    row = only_row(launches(1, count, noise, seed=4), planned)
    assert (row.verdict, row.more_blocks) == (verdict, more) and words in row.reason
    assert row.more_node_hours == pytest.approx(more / 60, rel=1e-5)


def test_points_keep_their_order():
    points = ["size=8", "size=16", "size=128"]
    table = overhead_table(pd.concat(scaled(1, point=point) for point in points))
    assert list(table.point) == points


def test_a_row_depends_on_neither_order_nor_other_comparisons():
    rng = np.random.default_rng(1)
    everything = pd.concat(
        readings(*rng.lognormal(size=(2, 7)), case=case, runtime=runtime, round=turn)
        for case in "abc"
        for runtime in "xy"
        for turn in range(3)
    )
    subset = everything.query("case == 'b' and runtime == 'y'").sample(frac=1, random_state=1)
    whole = overhead_table(everything).query("case == 'b' and runtime == 'y'")
    pd.testing.assert_frame_equal(
        overhead_table(subset), whole.reset_index(drop=True), check_exact=True
    )


def test_units_are_never_mixed():
    table = overhead_table(pd.concat([scaled(1.1), scaled(1.5, unit="ms")]))
    assert list(table.overhead_pct) == pytest.approx([10, 50], abs=0.1)


def test_an_unknown_direction_is_refused():
    with pytest.raises(TareError, match="did you mean 'higher'"):
        overhead_table(scaled(1, better="hihger"))


@pytest.mark.parametrize(("measured", "planned"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_command_with_empty_and_full_tables(tmp_path, measured, planned):
    paths = [tmp_path / name for name in ("m.tsv", "c.tsv", "o.tsv")]
    write_table(scaled(1.1) if measured else pd.DataFrame(columns=MEASUREMENT_COLUMNS), paths[0])
    write_table(plan(*[{}] * planned).reindex(columns=COMPARISON_COLUMNS), paths[1])
    assert main(list(map(str, paths))) == 0
    table = read_table(paths[2])
    assert list(table.columns) == OVERHEAD_COLUMNS
    assert list(table.verdict) == (["slower"] if measured else ["too-few"] * planned)


def summary_of(measurements):
    return summary_table(measurements, overhead_table(measurements))


def test_summary_is_a_geometric_mean_in_which_a_sweep_is_one_case():
    sweep = [scaled(0.25, case="sweep", better="higher", point=f"size={i}") for i in range(9)]
    others = [scaled(1.0), scaled(9, metric="other", primary=False)]
    withheld = scaled(9, case="doubted", flags="not-cold")
    row = summary_of(pd.concat([*sweep, *others, withheld])).iloc[0]
    assert (row.n_cases, row.cases) == (2, "small,sweep")
    assert row.ci_low < row.overhead_pct == pytest.approx(100, abs=0.1)


def test_summary_with_too_little():
    assert summary_of(pd.DataFrame(columns=MEASUREMENT_COLUMNS)).empty
    row = summary_of(pd.concat([scaled(1.0), readings([1], [4], case="once")])).iloc[0]
    assert row.overhead_pct == pytest.approx(100, abs=0.1)
    assert np.isnan(row.ci_low)


@pytest.mark.parametrize(
    ("count", "planned", "words"),
    [
        (12, {"n_planned": 40}, "28 more blocks (28 s of node time): run snakemake again"),
        (
            45,
            {"n_planned": 45, "n_first": 30},
            "15 more blocks (15 s of node time): set `blocks` to 60",
        ),
    ],
)
def test_the_advice_knows_the_blocks_that_are_planned(count, planned, words):
    row = only_row(
        launches(1, count, 0.003 if count < 30 else 0.025, seed=4),
        plan(planned | {"block_seconds": 1}),
    )
    assert words in row.reason
