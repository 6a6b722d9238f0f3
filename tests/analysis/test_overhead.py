import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.sample_tables import NATIVE, NOISE, readings, scaled
from tare.analysis.overhead import main, overhead_table
from tare.analysis.summary import summary_table
from tare.analysis.tables import COMPARISON_COLUMNS, OVERHEAD_COLUMNS, read_table, write_table
from tare.columns import MEASUREMENT_COLUMNS
from tare.errors import TareError

pytestmark = pytest.mark.filterwarnings("error")


def only_row(*args, **kwargs):
    table = overhead_table(*args, **kwargs)
    assert len(table) == 1
    return table.iloc[0]


def plan(*changes):
    usual = ["here", "stream", "small", "apptainer", 6, 0, "", "", "{}", False, False]
    return pd.DataFrame([dict(zip(COMPARISON_COLUMNS, usual, strict=True)) | c for c in changes])


@pytest.mark.parametrize(
    ("factor", "better", "overhead", "verdict"),
    [
        (1.10, "lower", 10, "slower"),
        (0.80, "lower", -20, "faster"),
        (0.80, "higher", 25, "slower"),
        (1.01, "lower", 1, "equivalent"),  # real, but inside the margin
    ],
)
def test_positive_is_always_worse(factor, better, overhead, verdict):
    row = only_row(scaled(factor, better=better))
    assert row.overhead_pct == pytest.approx(overhead, abs=0.01)
    assert row.ci_low < row.low_90 < overhead < row.high_90 < row.ci_high
    assert row.native == pytest.approx(stats.gmean(NATIVE))
    assert (row.verdict, row.n, row.interval) == (verdict, 6, "bootstrap")
    assert row["flags"] == ("few-runs" if verdict == "equivalent" else "")
    assert row.no_worse == ("false" if verdict == "slower" else "true")


def test_t_interval_and_p_value_match_scipy():
    row = only_row(readings(NATIVE, NATIVE * NOISE**20), interval="t")
    test = stats.ttest_1samp(20 * np.log(NOISE), 0)
    limits = 100 * np.expm1(test.confidence_interval())
    assert [row.ci_low, row.ci_high] == pytest.approx(limits, rel=1e-5)
    assert row.p_adjusted == pytest.approx(test.pvalue, rel=1e-5)
    assert (row.verdict, row.ruled_out) == ("inconclusive", row.ci_high)


def test_unpaired_is_welch_on_logs():
    other = [15.0, 19, 13, 22, 18, 17, 16]
    row = only_row(readings(NATIVE, other, paired=False))
    test = stats.ttest_ind(np.log(other), np.log(NATIVE), equal_var=False)
    limits = 100 * np.expm1(test.confidence_interval())
    assert [row.ci_low, row.ci_high] == pytest.approx(limits, rel=1e-5)
    assert row.p_value == pytest.approx(test.pvalue, rel=1e-5)
    assert (row.n, row.n_runtime, row["flags"], row.interval) == (6, 7, "unpaired", "welch")


@pytest.mark.parametrize("paired", [True, False])
def test_many_rounds_of_few_blocks_give_no_interval(paired):
    rounds = [readings([10] * 4, [20, 21, 19, 20], round=i, paired=paired) for i in range(9)]
    row = only_row(pd.concat(rounds))
    assert (row.n, row.verdict) == (4, "too-few")
    assert row.overhead_pct == pytest.approx(100, abs=0.2)
    assert row[["ci_low", "ci_high", "p_adjusted"]].isna().all()


@pytest.mark.parametrize(("margin", "verdict"), [(10, "slower"), (50, "equivalent")])
def test_difference_is_judged_in_its_unit(margin, verdict):
    row = only_row(readings([0] * 6, 30 * NOISE, scale="difference", margin=margin))
    assert row["diff"] == pytest.approx(30)
    assert row.diff_low < 30 < row.diff_high
    assert np.isnan(row.overhead_pct)
    assert row.verdict == verdict


def test_descriptive_may_be_zero_and_is_not_a_test():
    idle = readings([0] * 6, [0, 0, 0, 0, 0, 3], metric="iowait", scale="descriptive", margin=None)
    table = overhead_table(pd.concat([scaled(1.1), idle]))
    assert list(table.verdict) == ["slower", "descriptive"]
    assert (table.native[1], table.value[1], table["flags"][1]) == (0, 0.5, "")
    assert table.p_adjusted[0] == table.p_value[0]


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(("value", "verdict", "p"), [(3, "equivalent", 1), (6, "slower", 0)])
def test_zero_variance(paired, value, verdict, p):
    row = only_row(readings([3] * 7, [value] * 7, paired=paired))
    assert (row.verdict, row.p_adjusted) == (verdict, p)
    assert row.ci_low == row.overhead_pct == row.ci_high
    assert "no-variation" in row["flags"]


def test_a_stall_is_kept_and_flagged():
    row = only_row(readings(NATIVE, NATIVE * NOISE * [1, 1, 1, 1, 1, 2]))
    assert row.overhead_pct == pytest.approx(100 * (2 ** (1 / 6) - 1), abs=0.01)
    assert row["flags"] == "skewed"


@pytest.mark.parametrize(
    ("last", "flag"),
    [([], "one-sided-blocks"), ([0], "unusable-values"), ([-1], "unusable-values")],
)
def test_blocks_that_cannot_be_used_are_counted(last, flag):
    row = only_row(readings(NATIVE, [*NATIVE[:5] * NOISE[:5], *last]))
    assert (row.n, row.n_planned) == (5, 6)
    assert set(row["flags"].split(",")) == {"few-runs", "missing-blocks", flag}


def test_no_complete_block():
    row = only_row(readings(NATIVE, []))
    assert (row.n, row.verdict) == (0, "too-few")


def test_gaps_and_unmeasured_comparisons():
    comparisons = plan(
        {"runtime": "podman-crun", "n_failed": 2, "note": "no user namespaces"},
        {"n_planned": 8, "flags": "different-binaries"},
    )
    table = overhead_table(scaled(1.1, flags="busy,hot"), comparisons)
    absent, partial = table.iloc[0], table.iloc[1]
    assert (absent.n, absent.n_failed, absent.verdict) == (0, 2, "too-few")
    assert absent.note == "no user namespaces"
    assert absent[["native", "value", "overhead_pct", "diff"]].isna().all()
    assert partial["flags"] == "busy,different-binaries,hot,missing-blocks"
    assert partial.records == "r0,r1,r2,r3,r4,r5"


def test_holm_covers_one_case_and_runtime_and_points_keep_their_order():
    points = ["size=8", "size=16", "size=128"]
    sweep = [scaled(1 + 0.002 * (i + 1), point=point) for i, point in enumerate(points)]
    table = overhead_table(pd.concat([*sweep, scaled(1.002, runtime="control")]))
    assert list(table.point) == [*points, ""]
    assert list(table.p_adjusted / table.p_value) == pytest.approx([1, 2, 3, 1], rel=1e-4)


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
    assert list(table.overhead_pct) == pytest.approx([10, 50], abs=0.01)


def test_an_unknown_direction_is_refused():
    with pytest.raises(TareError, match="did you mean 'higher'"):
        overhead_table(scaled(1, better="hihger"))


@pytest.mark.parametrize(("measured", "planned"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_command_with_empty_and_full_tables(tmp_path, measured, planned):
    paths = [tmp_path / name for name in ("m.tsv", "c.tsv", "o.tsv")]
    write_table(scaled(1.1) if measured else pd.DataFrame(columns=MEASUREMENT_COLUMNS), paths[0])
    write_table(plan({}) if planned else pd.DataFrame(columns=COMPARISON_COLUMNS), paths[1])
    assert main([*map(str, paths), "--interval", "t"]) == 0
    table = read_table(paths[2])
    assert list(table.columns) == OVERHEAD_COLUMNS
    assert list(table.verdict) == (["slower"] if measured else ["too-few"] * planned)


def test_summary_is_a_geometric_mean_in_which_a_sweep_is_one_case():
    sweep = [scaled(0.25, case="sweep", better="higher", point=f"size={i}") for i in range(9)]
    others = [scaled(1.0), scaled(9, metric="other", primary=False)]
    row = summary_table(pd.concat(sweep + others)).iloc[0]
    assert (row.n_cases, row.cases) == (2, "small,sweep")
    assert row.overhead_pct == pytest.approx(100, abs=0.01)
    half_width = stats.t.ppf(0.975, 10) * stats.sem(np.log(NOISE)) / np.sqrt(2)
    assert row.ci_high == pytest.approx(100 * (2 * np.exp(half_width) - 1), abs=0.001)


def test_summary_with_too_little():
    assert summary_table(pd.DataFrame(columns=MEASUREMENT_COLUMNS)).empty
    row = summary_table(pd.concat([scaled(1.0), readings([1], [4], case="once")])).iloc[0]
    assert row.overhead_pct == pytest.approx(100, abs=0.01)
    assert np.isnan(row.ci_low)
