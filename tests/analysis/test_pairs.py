import numpy as np
import pandas as pd
import pytest

from analysis.sample_tables import launches, plan
from tare.analysis.overhead import overhead_table
from tare.analysis.pairs import CONTRAST_COLUMNS, contrast_table

pytestmark = pytest.mark.filterwarnings("error")
FACTORS = {"control": 1, "a": 1.1, "b": 1.21, "c": 1.1}
READINGS = pd.concat(launches(factor, runtime=name) for name, factor in FACTORS.items())


def contrasts(readings=READINGS, comparisons=None, leave_out=()):
    return contrast_table(overhead_table(readings, comparisons), readings, leave_out)


def test_each_pair_once_as_a_ratio_of_ratios():
    table = contrasts().set_index(["runtime", "against"])
    expected = {("b", "a"): "slower", ("c", "a"): "equivalent", ("c", "b"): "faster"}
    assert table.verdict.to_dict() == expected
    assert (
        9.5 < table.ci_low["b", "a"] < table.overhead_pct["b", "a"] == 10 < table.ci_high["b", "a"]
    )


def test_slower_reassures_about_the_other_so_it_needs_thirty_launches_and_no_failures():
    few = pd.concat([launches(1, 10, runtime="a"), launches(2, runtime="b")])
    row = contrasts(few).iloc[0]
    assert row.verdict == "too-few" and row.ci_low > 90
    failed = contrasts(comparisons=plan({"runtime": "a", "n_failed_launches": 1}))
    assert list(failed.verdict) == ["withheld", "withheld", "faster"]


def test_a_side_that_stopped_early_widens_the_pair():
    stopped = contrasts(comparisons=plan({"runtime": "a", "auto": True}))
    assert list(stopped.ci_high > contrasts().ci_high) == [True, True, False]


def test_a_contrast_counts_the_blocks_that_its_rows_do():
    later = launches(np.where(np.arange(40) < 30, 1, 9), 40, runtime="b")
    topped_up = plan({"runtime": "b", "n_planned": 40, "n_first": 30})
    table = contrasts(pd.concat([launches(1, runtime="a"), later]), topped_up)
    assert list(table.verdict) == ["equivalent"]


def test_without_two_choices_the_table_is_empty():
    for table in (contrasts(leave_out={("small", "b"), ("small", "c")}), contrasts(READINGS[:0])):
        assert table.empty and list(table.columns) == CONTRAST_COLUMNS
