import subprocess
import sys

import pandas as pd
import pytest

from analysis.sample_tables import NATIVE, NOISE, readings, scaled
from tare.analysis.overhead import overhead_table
from tare.analysis.tables import write_table
from tare.errors import TareError
from tare.present.findings import MAX_CASE_LINES, findings

pytestmark = pytest.mark.slow


@pytest.fixture
def account(tmp_path):
    def account(*parts, comparisons=None):
        write_table(overhead_table(pd.concat(parts), comparisons, "t"), tmp_path / "overhead.tsv")
        return findings(tmp_path / "overhead.tsv")

    return account


def test_primary_metric_leads_and_others_appear_only_as_findings(account):
    text = account(
        scaled(1.0, metric="quiet", primary=False),
        scaled(1.5, metric="loud", primary=False),
        scaled(1.1, flags="busy"),
        scaled(1.005, runtime="control"),
    )
    assert "apptainer  +10.0% [+9.6, +10.4] slower (12.1 vs 11 s, n=6)" in text
    assert "also: loud +50.0% [+49.5, +50.5] slower; flags: busy" in text
    assert "quiet" not in text
    assert "is off by 0.5% at the median" in text
    assert text.endswith("2 slower, 2 equivalent.")


def test_undecided_and_missing_rows_say_what_is_known(account):
    broken = {"site": "here", "benchmark": "stream", "case": "small", "runtime": "=broken"}
    plan = pd.DataFrame([broken | {"n_planned": 6, "n_failed": 2}])
    text = account(readings(NATIVE, NATIVE * NOISE**20), comparisons=plan)
    assert "[-6.3, +6.7] inconclusive, rules out more than +6.7%" in text
    assert "  =broken    no result (n=0 of 6, 2 failed)" in text


def test_a_control_that_differs_is_pointed_out(account):
    assert "slower or faster in 1 of 1 rows" in account(scaled(1.1, runtime="control"))


def test_a_sweep_takes_one_entry(account):
    text = account(*(scaled(1.2 if i == 3 else 1, point=f"size={i}") for i in range(23)))
    assert "23 points: 1 slower, 22 equivalent; worst at size=3: +20.0%" in text
    assert len(text.splitlines()) <= 5


def test_a_long_account_is_cut_and_keeps_the_findings(account):
    text = account(*(scaled(1.2 if i == 99 else 1, case=f"case-{i}") for i in range(100)))
    assert len(text.splitlines()) == MAX_CASE_LINES + 3
    assert "case-99" in text and "219 more lines" in text


def test_nothing_measured(account):
    assert "nothing was measured" in account(readings([], []))


def test_another_file_is_refused(tmp_path):
    (tmp_path / "other.tsv").write_text("a\tb\n1\t2\n")
    with pytest.raises(TareError, match="not an overhead table"):
        findings(tmp_path / "other.tsv")


def test_imports_no_numerical_library():
    code = "import sys, tare.present.findings; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
