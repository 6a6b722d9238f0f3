import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.sample_tables import readings
from tare.analysis.budget.looks import next_looks
from tare.analysis.overhead import overhead_table
from tare.analysis.stopping import Decision, decisions

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]


def blocks(count, overhead, noise, **columns):
    """Numbered from 1, with exactly this mean and standard deviation of the log ratio."""
    logs = overhead + noise * stats.zscore(np.arange(count), ddof=1)
    native = 1 + noise * np.random.default_rng(1).random(count)
    table = readings(native, native * np.exp(logs), **columns)
    return table.assign(block=(table.block.astype(int) + 1).astype(str))


def auto(**columns):
    key = {"site": "here", "benchmark": "stream", "case": "small", "runtime": "apptainer"}
    return pd.DataFrame([key | {"auto": True} | columns])


@pytest.mark.parametrize(
    ("count", "overhead", "noise", "state", "next_look"),
    [
        (10, 0.10, 0.01, "decided", None),
        (10, 0.0, 0.005, "go-on", 30),  # for its launches
        (30, 0.0, 0.005, "decided", None),
        (30, -0.02, 0.02, "decided", None),  # no worse, though neither faster nor equivalent
        (30, 0.01, 0.03, "go-on", 60),
        (60, -0.08, 0.5, "hopeless", None),
        (120, 0.01, 0.1, "last-look", None),
        (20, 0.10, 0.01, "unfinished", 30),
    ],
)
def test_each_state(count, overhead, noise, state, next_look):
    (found,) = decisions(blocks(count, overhead, noise), auto())
    assert (found.state, found.next_look, found.done) == (state, next_look, count)


def test_no_further_block_is_spent_on_a_withheld_row_or_a_coarse_clock():
    assert decisions(blocks(10, 0, 0.01, flags="not-cold"), auto())[0].state == "withheld"
    assert decisions(blocks(30, 0, 0), auto())[0].state == "hopeless"


def test_a_gap_is_filled_before_any_decision():
    whole = blocks(10, 0.1, 0.01)
    for present, done in ((whole[whole.block != "3"], 9), (whole[:0], 0)):
        (found,) = decisions(present, auto())
        assert (found.state, found.next_look, found.done) == ("unfinished", 10, done)


def test_only_auto_comparisons_and_primary_metrics_count():
    noisy = blocks(10, 0, 1, metric="other", primary=False)
    table = pd.concat([blocks(10, 0.1, 0.01), noisy, blocks(10, 0, 1, runtime="fixed")])
    plan = pd.concat([auto(), auto(runtime="fixed", auto=False)])
    assert decisions(table, plan) == [Decision("small", "apptainer", "decided", 10, 10)]
    assert decisions(table, plan, {("small", "apptainer")})[0].next_look == 30


def test_a_look_has_a_wider_interval():
    table = blocks(30, 0.05, 0.01)
    fixed, looked = (overhead_table(table, auto(auto=each)).iloc[0] for each in (False, True))
    assert (fixed.level, looked.level) == (95, 98.75)
    assert looked.ci_low < fixed.ci_low < fixed.ci_high < looked.ci_high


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
