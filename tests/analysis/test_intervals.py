import numpy as np
import pytest
from scipy import stats

from tare.analysis import intervals
from tare.analysis.intervals import Sum, Term, estimate


def mean_of(values, weight=1.0):
    return Term(weight, values, np.ones(len(values)))


def test_the_interval_is_that_of_a_plain_studentized_bootstrap(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 100_000)
    monkeypatch.setattr(intervals, "_weights", intervals._weights.__wrapped__)
    rng = np.random.default_rng(1)
    native, runtime = rng.lognormal(0, 0.3, (2, 12))

    def log_ratio(x, y):
        pulls = y / y.mean(-1, keepdims=True) - x / x.mean(-1, keepdims=True)
        return np.log(y.sum(-1) / x.sum(-1)), stats.sem(pulls, axis=-1)

    picks = rng.integers(0, 12, (100_000, 12))
    (effect, se), (effects, errors) = (
        log_ratio(native, runtime),
        log_ratio(native[picks], runtime[picks]),
    )
    critical = max(
        abs(np.quantile((effects - effect) / np.maximum(errors, se / 3), [0.025, 0.975]))
    )
    (ours,) = estimate([Sum([Term(1, runtime, native)], True, 95)])
    assert (ours.effect, ours.se) == pytest.approx((effect, se))
    # The two draw different resamples.
    assert ours.half_width == pytest.approx(critical * se, rel=0.02)


def test_a_difference_of_large_normal_samples_is_welchs():
    first, second = np.random.default_rng(2).normal(0, [[1], [3]], (2, 200))
    (ours,) = estimate([Sum([mean_of(first), mean_of(second, -1)], False, 95)])
    low, high = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert ours.effect == pytest.approx((low + high) / 2)
    assert ours.half_width == pytest.approx((high - low) / 2, rel=0.06)


def test_neither_the_order_of_units_nor_of_terms_changes_the_width():
    first, second = np.random.default_rng(3).normal(size=(2, 7))
    forward = Sum([mean_of(first), mean_of(second, -1)], False, 95)
    backward = Sum([mean_of(second[::-1]), mean_of(first[::-1], -1)], False, 95)
    one, other = estimate([forward, backward])
    assert (one.effect, one.half_width) == pytest.approx((-other.effect, other.half_width))


def test_one_outlier_on_a_quiet_machine_does_not_blow_it_up():
    values = np.random.default_rng(4).normal(1, 0.001, 30) * np.r_[1.5, np.ones(29)]
    (ours,) = estimate([Sum([mean_of(values)], True, 95)])
    assert ours.half_width < 3.1 * ours.se
