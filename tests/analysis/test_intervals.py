import numpy as np
import pytest
from scipy import stats

from tare.analysis.intervals import bootstrap_limits
from tare.analysis.verdicts import holm


@pytest.mark.parametrize("n", [5, 10, 40])
def test_bootstrap_agrees_with_scipy(n):
    samples = np.random.default_rng(n).lognormal(0, 0.5, size=(4, n))
    limits = bootstrap_limits(samples)
    for level, ours in ((0.95, limits[:, :2]), (0.90, limits[:, 2:])):
        widened = np.sqrt(n / (n - 1)) * stats.t.ppf((1 + level) / 2, n - 1)
        theirs = stats.bootstrap(
            (samples,),
            np.mean,
            axis=1,
            method="percentile",
            confidence_level=2 * stats.norm.cdf(widened) - 1,
            n_resamples=50_000,
            random_state=np.random.default_rng(0),
        ).confidence_interval
        # The two draw different resamples, so they agree only to a small part of the width.
        error = np.abs(ours - np.column_stack(theirs)) / (theirs.high - theirs.low)[:, None]
        assert error.max() < 0.05


def test_a_sample_has_the_same_limits_alone_and_among_others():
    samples = np.random.default_rng(0).normal(size=(130, 7))
    assert (bootstrap_limits(samples[120:121, ::-1]) == bootstrap_limits(samples)[120]).all()


def test_holm_steps_down_and_skips_what_was_not_tested():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9]))
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.9], nan_ok=True)
    assert list(holm(np.array([0.6, 0.7]))) == [1, 1]
