"""Each form of claim gives each outcome on planted data, and a false claim seldom holds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from claims.planted import Planted
from tare.claims.outcomes import claim_tables, undecided_comparisons
from tare.study.claim_spec import Claim, Claims, Part

BOUND = Part("bound", ["c"], runtimes=["a"], under=2.0, unit="%")
ORDER = Part("order", ["c"], runtimes=["a"], against=["b"])
TREND = Part("trend", ["c"], runtimes=["a"], between=["n=1", "n=4"], direction="grows")
CAUSE = Part("cause", ["c"], runtimes=["a"], without="b")
FORMS = {"bound": BOUND, "order": ORDER, "trend": TREND, "cause": CAUSE}


def plant(data, form, first, second, case="c"):
    """`first` is the overhead that the claim calls the higher one."""
    if form == "trend":
        return data.add(f"{case} n=4", "a", first).add(f"{case} n=1", "a", second)
    return data.add(case, "a", first).add(case, "b", second)


@pytest.mark.parametrize(
    ("form", "first", "second", "noise", "outcome", "reason"),
    [
        ("bound", 1, 0, 0.5, "holds", ""),
        ("bound", 3, 0, 0.5, "does-not-hold", "is not under 2%"),
        ("bound", 2, 0, 10, "undecided", "leaves open whether it is under 2%"),
        *(
            (form, *rest)
            for form in ("order", "trend")
            for rest in [
                (8, 3, 0.5, "holds", ""),
                (0.26, 0, 0.01, "does-not-hold", "does not exceed the margin"),
                (3, 8, 0.5, "does-not-hold", "goes the other way"),
                (5, 5, 0.5, "does-not-hold", "does not exceed the margin"),
                (7, 5, 10, "undecided", "leaves open whether it is above the margin"),
            ]
        ),
        ("cause", 20, 1, 0.5, "holds", ""),
        ("cause", 20, 20, 0.5, "does-not-hold", "does not exceed the margin"),
        ("cause", 20, 30, 0.5, "does-not-hold", "goes the other way"),
        ("cause", 20, 15, 0.5, "does-not-hold", "is less than half"),
        ("cause", 20, 10, 10, "undecided", "leaves open whether what b lacks is most of the cost"),
        ("cause", 0, 0, 0.5, "not-testable", "there is no cost to explain"),
        ("cause", -10, 0, 0.5, "not-testable", "there is no cost to explain"),
    ],
)
def test_each_form_gives_each_outcome(form, first, second, noise, outcome, reason):
    row = plant(Planted(noise=noise), form, first, second).judge(FORMS[form])
    assert row["outcome"] == outcome
    assert reason in row["reason"] and bool(reason) == bool(row["reason"])


@pytest.mark.parametrize("form", FORMS)
def test_a_missing_runtime_is_not_testable(form):
    data = Planted().add("other", "a", 0)
    for case in ("c n=1", "c n=4") if form == "trend" else ("c",):
        data.plan(case, "a", flags="unavailable", note="a is not on PATH.")
    row = data.judge(FORMS[form])
    assert row["outcome"] == "not-testable"
    assert "a is not available: a is not on PATH" in row["reason"] or "b does not" in row["reason"]


@pytest.mark.parametrize("form", FORMS)
def test_four_blocks_decide_nothing_however_clear(form):
    first = 0 if form == "bound" else 50
    row = plant(Planted(blocks=4, noise=0.01), form, first, 0).judge(FORMS[form])
    assert (row["outcome"], "has 4 of the 5 blocks" in row["reason"]) == ("undecided", True)


def share_of(outcome, part, fill, trials=400):
    data = Planted(seed=2026, noise=2)
    for trial in range(trials):
        fill(data, f"c{trial}")
    claims = [Claim(f"C{n}", "", [replace(part, cases=[f"c{n}"])]) for n in range(trials)]
    return (claim_tables(Claims(claims), *data.tables())[0]["outcome"] == outcome).mean()


# Each is false by a hair, where a test errs most often. 1.21 is 1.1 squared: half on the log scale.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "first", "second"),
    [("bound", 2.1, 0), ("order", 2, 0), ("trend", 2, 0), ("cause", 21, 10.1)],
)
def test_a_false_claim_holds_in_at_most_one_trial_of_twenty(form, first, second):
    fill = lambda data, case: plant(data, form, first, second, case)  # noqa: E731
    assert share_of("holds", FORMS[form], fill) <= 0.05


def test_many_rows_of_a_true_claim_seldom_contradict_it():
    def fill(data, case):
        for size in range(10):
            data.add(case, "a", 1.9, point=f"size={size}")

    assert share_of("does-not-hold", BOUND, fill, trials=100) <= 0.05


def test_one_row_that_contradicts_outweighs_those_that_hold():
    data = Planted().add("c", "a", 0, point="size=1").add("c", "a", 9, point="size=2")
    row = data.judge(BOUND)
    assert row["outcome"] == "does-not-hold"
    assert row["reason"].startswith("time size=2 of c, a: +9.")
    assert data.judge(replace(BOUND, points=["size=1"]))["outcome"] == "holds"


def test_a_rate_that_falls_by_a_fifth_is_an_overhead_of_a_quarter():
    data = Planted(noise=0.001).add("c", "a", 25, better="higher")
    assert data.tables()[0]["value"][0] == pytest.approx(80, abs=0.01)
    assert data.judge(BOUND)["ours"] == "a: +25.0% [+25.0, +25.0]"


def test_a_pattern_of_runtimes_is_named_by_what_they_share():
    row = Planted().add("c", "a-1", 0).judge(replace(BOUND, runtimes=["a-*"]))
    assert row["ours"].startswith("a: ")


def test_a_mean_over_cases_is_geometric_and_the_best_case_is_natives():
    data = Planted(noise=0.001).add("c n=1", "a", 100, native=5).add("c n=2", "a", -50, native=9)
    assert data.judge(replace(BOUND, over_cases="mean"))["ours"].startswith("a: +0.00%")
    assert data.judge(replace(BOUND, over_cases="native-best"))["ours"].startswith("a: +100%")


def test_a_trend_over_points_cancels_the_noise_that_they_share():
    shared = np.random.default_rng(3).normal(0, 30, 30)
    data = Planted().add("c", "a", 10, point="size=1", shared=shared)
    data.add("c", "a", 5, point="size=9", shared=shared)
    part = Part("trend", ["c"], between_points=["size=1", "size=9"], direction="shrinks")
    assert data.judge(part)["outcome"] == "holds"
    assert data.judge(replace(part, direction="grows"))["outcome"] == "does-not-hold"


def test_a_descriptive_metric_is_tested_only_in_its_own_unit():
    data = Planted().add("c", "a", -20, native=10, scale="descriptive", unit="%", margin=np.nan)
    part = Part("order", ["c"], runtimes=["native"], against=["a"])
    assert "give the claim a margin in points" in data.judge(part)["reason"]
    row = data.judge(replace(part, margin=1.0, unit="points"))
    assert (row["outcome"], row["ours"][:22]) == ("holds", "native minus a: +2.00 ")
    assert "is in points, and the claim in ms" in data.judge(replace(part, unit="ms"))["reason"]


def test_a_baseline_takes_native_from_the_like_case_of_another_sweep():
    data = Planted().add("c n=1 storage=layer", "a", 0, native=10)
    data.add("nfs n=1", "b", 0, native=40).add("nfs n=2", "b", 0, native=10)
    row = data.judge(replace(BOUND, baseline="nfs", under=-70.0))
    assert (row["outcome"], row["ours"][:9]) == ("holds", "a: -75.0%")
    assert "unpaired" in row["flags"]


def test_a_stand_in_gives_a_result_only_under_its_own_name():
    data, part = Planted().add("open", "a", 0), replace(BOUND, cases=["licensed"])
    lacking = {"licensed": "the program 'x' is not supplied."}
    assert data.judge(part, lacking=lacking)["outcome"] == "not-testable"
    assert "stands in" not in data.judge(replace(part, stand_in=["x"]), lacking=lacking)["reason"]
    row = data.judge(replace(part, stand_in=["open"]), lacking=lacking)
    assert row["outcome"] == "not-testable"
    assert row["reason"] == (
        "open stands in, since the program 'x' is not supplied; tests with the stand-in: 1 holding"
    )


def test_a_claim_needs_its_runtimes_its_scale_and_a_verdict():
    data, every = Planted().add("c", "a", 0), replace(BOUND, runtimes=[])
    assert data.judge(every)["outcome"] == "holds"
    for row, words in (
        (data.judge(every, planned=[("c", "a"), ("c", "b")]), "b does not run c here"),
        (data.judge(every, is_smoke=True), "at smoke scale"),
        (Planted().add("c", "a", 0, flags="not-cold").judge(every), "withheld (not-cold"),
    ):
        assert row["outcome"] == "not-testable" and words in row["reason"]


def test_only_a_cost_shows_in_under_thirty_launches():
    few = Planted(blocks=10).add("c", "a", 0).add("c", "b", 20)
    over = replace(BOUND, under=None, over=10.0)
    assert "has 10 of the 30 launches" in few.judge(BOUND)["reason"]
    assert few.judge(over)["outcome"] == "undecided"
    assert few.judge(replace(over, runtimes=["b"]))["outcome"] == "holds"
    assert few.judge(replace(ORDER, runtimes=["b"], against=["a"]))["outcome"] == "undecided"


@pytest.mark.parametrize(("worst", "outcome"), [(20, "holds"), (5, "does-not-hold")])
def test_a_largest_overhead_needs_only_one_case(worst, outcome):
    data = Planted().add("c n=1", "a", 0).add("c n=2", "a", worst)
    assert data.judge(replace(BOUND, under=None, over=10.0, over_cases="any"))["outcome"] == outcome


def test_a_factor_counts_only_if_the_records_show_it_gone():
    data = Planted().add("c", "a", -40).add("c +bind", "a", 0)
    part = Part("cause", ["c"], factor="own layer", explains="gain")
    arms = {"arms": {("c", "a"): {"own layer": ("c +bind", "a")}}, "arms_only": [("c +bind", "a")]}
    assert data.judge(part, **arms)["outcome"] == "holds"
    unseen = pd.DataFrame(
        [{"case": "c", "runtime": "a", "factor": "own layer", "verdict": "unconfirmed"}]
    )
    assert data.judge(part, explanation=unseen, **arms)["outcome"] == "not-testable"


def test_an_emulated_runtime_and_a_mistyped_metric_are_not_testable():
    assert "emulated" in Planted().add("c", "a", 0, flags="emulated").judge(BOUND)["reason"]
    row = Planted().add("c", "a", 0).judge(replace(BOUND, metrics=["tiem"]))
    assert row["reason"] == "c has no metric tiem (did you mean 'time'?)"


def test_only_the_open_tests_of_an_undecided_claim_ask_for_more_blocks():
    data = Planted().add("c n=1", "a", 0).add("d n=1", "a", 9)
    data.noise = 10
    data.add("c n=2", "a", 2).add("d n=2", "a", 2).plan("c n=3", "a")
    claims = Claims(
        [Claim("open", "", [BOUND]), Claim("refuted", "", [replace(BOUND, cases=["d"])])]
    )
    assert undecided_comparisons(claims, *data.tables()) == {("c n=2", "a"), ("c n=3", "a")}
