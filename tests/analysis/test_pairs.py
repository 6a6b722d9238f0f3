import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.sample_tables import NOISE, readings, scaled
from tare.analysis.overhead import overhead_table
from tare.analysis.pairs import CONTRAST_COLUMNS, contrast_table

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def overhead():
    factors = {"control": 1, "a": 1.1, "b": 1.21, "c": 1.1}
    few = readings([1], [2], runtime="once")
    return overhead_table(pd.concat([*(scaled(f, runtime=r) for r, f in factors.items()), few]))


def test_each_pair_once_as_a_ratio_of_ratios(overhead):
    table = contrast_table(overhead).set_index(["runtime", "against"])
    assert table.verdict.to_dict() == {
        **{("b", "a"): "slower", ("c", "a"): "equivalent", ("c", "b"): "faster"},
        **{("once", other): "too-few" for other in "abc"},
    }
    row = table.loc["b", "a"]
    test = stats.ttest_ind(np.log(1.21 * NOISE), np.log(1.1 * NOISE), equal_var=False)
    limits = 100 * np.expm1(test.confidence_interval())
    assert [row.ci_low, row.ci_high] == pytest.approx(limits, rel=1e-4)
    assert row.overhead_pct == pytest.approx(100 * (row.value / row.native - 1), rel=1e-4)
    assert table.loc["once"].ci_low.isna().all()


def test_a_side_that_stopped_early_widens_the_pair(overhead):
    stopped = overhead.assign(interval=np.where(overhead.runtime == "a", "sequential", "t"))
    wider = contrast_table(stopped).ci_high > contrast_table(overhead).ci_high
    assert list(wider[:3]) == [True, True, False]


def test_without_two_choices_the_table_is_empty(overhead):
    arms = {("small", name) for name in ("b", "c", "once")}
    for table in (contrast_table(overhead, arms), contrast_table(overhead[:0])):
        assert table.empty and list(table.columns) == CONTRAST_COLUMNS
