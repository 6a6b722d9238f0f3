import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.sample_tables import NATIVE, NOISE, readings, scaled
from tare.analysis.overhead import overhead_table

pytestmark = pytest.mark.filterwarnings("error")
OF_HOST = np.array([0.0, 0.02, 0.04, 0.06, 0.13])


def on_hosts(hosts, effects=OF_HOST, **columns):
    """Thirty blocks, which take turns on the hosts."""
    logs = np.tile(effects, 6) + np.repeat(np.log(NOISE), 5)
    table = readings([1.0] * 30, np.exp(logs), **columns)
    return overhead_table(table.assign(host=np.resize(hosts, 60))).iloc[0]


@pytest.mark.parametrize("paired", [True, False])
def test_five_hosts_that_differ_are_five_observations(paired):
    row = on_hosts(list("abcde"), paired=paired)
    limits = stats.ttest_1samp(OF_HOST + np.log(NOISE).mean(), 0).confidence_interval()
    assert [row.ci_low, row.ci_high] == pytest.approx(100 * np.expm1(limits), rel=1e-4)
    assert (row.n, row.n_hosts, row.interval, row.verdict) == (30, 5, "hosts", "inconclusive")


@pytest.mark.parametrize(
    ("hosts", "count"), [([""], 0), (["a"], 1), (["a,b"], 2), (list(map(str, range(30))), 30)]
)
def test_hosts_that_group_no_blocks_change_nothing(hosts, count):
    row = on_hosts(hosts)
    assert (row.n_hosts, row.interval, row.verdict) == (count, "bootstrap", "slower")


def test_hosts_that_agree_cost_no_precision():
    assert on_hosts(list("abcde"), np.zeros(5)).ci_high == on_hosts(["a"], np.zeros(5)).ci_high


@pytest.mark.parametrize(("rounds", "bound", "flags"), [(1, 45.07, "few-runs"), (6, 9.50, "")])
def test_clean_runs_bound_the_stalls(rounds, bound, flags):
    runs = pd.concat(readings([1] * 5, NOISE[:5], round=turn) for turn in range(rounds))
    row = overhead_table(runs).iloc[0]
    assert (row.verdict, row.n_runs, row["flags"]) == ("equivalent", 5 * rounds, flags)
    assert row.stall_bound == pytest.approx(bound, abs=0.01)


@pytest.mark.parametrize(("better", "factor"), [("lower", 2), ("higher", 0.5)])
def test_a_stall_that_was_seen_raises_the_bound(better, factor):
    row = overhead_table(readings([1] * 6, [*NOISE[:5], factor], better=better)).iloc[0]
    exact = stats.binomtest(1, 6, alternative="less").proportion_ci().high
    assert row.stall_bound == pytest.approx(100 * exact, rel=1e-5)


@pytest.mark.parametrize(("factor", "answer"), [(0.98, "true"), (1.01, ""), (1.06, "false")])
def test_no_worse_is_one_sided(factor, answer):
    row = overhead_table(readings(NATIVE, NATIVE * NOISE**10 * factor)).iloc[0]
    assert row.no_worse == answer and (row.verdict == "inconclusive") == (answer != "false")


def test_metrics_that_restate_the_primary_one_do_not_weaken_it():
    others = [scaled(1.005, metric=name, primary=False) for name in "abcd"]
    table = overhead_table(pd.concat([scaled(1.005), *others]))
    assert list(table.p_adjusted / table.p_value) == pytest.approx([1, 5, 5, 5, 5], rel=1e-4)


def test_runs_too_short_for_the_sampler_are_no_gap():
    cpu = readings([50] * 6, [50] * 4, metric="node_cpu_mean", scale="descriptive")
    assert list(overhead_table(pd.concat([scaled(1.1), cpu]))["flags"]) == ["", ""]
