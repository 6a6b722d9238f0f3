import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.sample_tables import readings
from tare.analysis.intervals import LOOK_TAILS
from tare.analysis.overhead import overhead_table
from tare.analysis.stopping import Decision, decisions
from tare.budget.looks import next_looks
from tare.looks import LOOKS

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]


def blocks(count, overhead, noise, **columns):
    """Numbered from 1, with exactly this mean and standard deviation of the log ratio."""
    logs = overhead + noise * stats.zscore(np.arange(count) % 3, ddof=1)
    table = readings([1.0] * count, np.exp(logs), **columns)
    return table.assign(block=(table.block.astype(int) + 1).astype(str))


def auto(**columns):
    key = {"site": "here", "benchmark": "stream", "case": "small", "runtime": "apptainer"}
    return pd.DataFrame([key | {"auto": True} | columns])


@pytest.mark.parametrize(
    ("count", "overhead", "noise", "state", "next_look"),
    [
        (5, 0.10, 0.01, "decided", None),
        (5, 0.0, 0.005, "decided", None),
        (5, -0.02, 0.02, "decided", None),  # no worse, though neither faster nor equivalent
        (5, 0.01, 0.02, "go-on", 10),
        (10, 0.01, 0.02, "go-on", 20),
        (60, 0.0, 0.5, "hopeless", None),
        (120, 0.01, 0.1, "last-look", None),
        (20, 0.01, 0.025, "go-on", 30),
        (20, 0.01, 0.1, "go-on", 40),  # a look at 30 would hardly decide it
        (7, 0.10, 0.01, "unfinished", 10),
    ],
)
def test_each_state(count, overhead, noise, state, next_look):
    (found,) = decisions(blocks(count, overhead, noise), auto())
    assert (found.state, found.next_look, found.done) == (state, next_look, count)


def test_a_gap_is_filled_before_any_decision():
    whole = blocks(10, 0.1, 0.01)
    for present, look, done in ((whole[whole.block != "3"], 10, 9), (whole[:0], 5, 0)):
        (found,) = decisions(present, auto())
        assert (found.state, found.next_look, found.done) == ("unfinished", look, done)
        row = overhead_table(present, auto(n_planned=80)).iloc[0]
        assert (row.n_planned, row["flags"]) == (look, "missing-blocks")


def test_only_auto_comparisons_and_primary_metrics_count():
    noisy = blocks(5, 0, 1, metric="other", primary=False)
    table = pd.concat([blocks(5, 0.1, 0.01), noisy, blocks(5, 0, 1, runtime="fixed")])
    plan = pd.concat([auto(), auto(runtime="fixed", auto=False)])
    assert decisions(table, plan) == [Decision("small", "apptainer", "decided", 5, 5)]
    assert decisions(table, plan, {("small", "apptainer")})[0].next_look == 10


@pytest.mark.parametrize(("count", "differs", "inside"), [(5, 4.72, 3.75), (20, 2.90, 2.54)])
def test_the_interval_takes_the_looks_t(count, differs, inside):
    row = overhead_table(blocks(count, 0.05, 0.01), auto()).iloc[0]
    limits = (np.log1p(np.array([row.ci_high, row.high_90]) / 100) - 0.05) / row.se
    assert limits == pytest.approx([differs, inside], abs=0.01)
    assert row.interval == "sequential"


def test_all_looks_together_keep_the_level_of_one():
    values = np.random.default_rng(1).normal(size=(100_000, LOOKS[-1]))
    p_values = [stats.ttest_1samp(values[:, :n], 0, axis=1, alternative="less")[1] for n in LOOKS]
    least = np.min(p_values, axis=0)
    assert np.mean(least < LOOK_TAILS[0]) == pytest.approx(0.025, abs=0.0015)
    assert np.mean(least < LOOK_TAILS[2]) == pytest.approx(0.05, abs=0.002)


def test_shared_storage_needs_thirty_runs_for_equivalence():
    quiet, plan = blocks(5, 0, 0.001), auto(stall_prone=True)
    row = overhead_table(quiet, plan).iloc[0]
    assert (row.verdict, row.no_worse, row["flags"]) == ("inconclusive", "", "awaiting-runs")
    assert decisions(quiet, plan)[0].state == "go-on"
    rounds = pd.concat(quiet.assign(round=turn) for turn in range(6))
    assert overhead_table(rounds, plan).verdict[0] == "equivalent"


def test_cases_analysed_apart_give_the_whole_table():
    cases = [blocks(10, 0.01 * i, 0.02, case=str(i)) for i in range(3)]
    cases = [
        each.assign(host=each.block.str[-1].astype(int) % (i + 2)) for i, each in enumerate(cases)
    ]
    plans = [auto(case=str(i), auto=i > 0) for i in range(3)]
    apart = pd.concat(map(overhead_table, cases, plans), ignore_index=True)
    whole = overhead_table(pd.concat(cases), pd.concat(plans))
    pd.testing.assert_frame_equal(apart, whole, check_exact=True)


def test_the_budget_buys_the_most_decisions_and_is_kept():
    found = [
        Decision("new", "r", "unfinished", 5, 3, 5, 1.0),
        Decision("dear", "r", "go-on", 5, 5, 10, 0.6),
        Decision("a", "r", "go-on", 5, 5, 10, 0.4),
        Decision("b", "r", "go-on", 5, 5, 10, 0.4),
        Decision("done", "r", "decided", 5, 5),
    ]
    seconds = {(each.case, "r"): 20 if each.case == "dear" else 10 for each in found}
    assert len(next_looks(found, seconds)) == 4
    # After `new`, a pass spends half of the rest, or what one look takes.
    assert next_looks(found, seconds, 221) == {("new", "r"): 5, ("a", "r"): 10, ("b", "r"): 10}
    assert ("dear", "r") in next_looks(found, seconds, 221, {("dear", "r"): 2})
    assert next_looks(found, seconds, 200) == next_looks(found[::-1], seconds, 200)
    assert len(next_looks(found, seconds, 70)) == 2
    assert len(next_looks(found, seconds, 119.9999999)) == 2
    assert next_looks(found, seconds, 19) == next_looks(found, seconds, -5) == {}
