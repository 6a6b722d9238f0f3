import re
import subprocess
import sys

import pandas as pd
import pytest

from analysis.sample_tables import launches, readings, scaled
from tare.analysis.overhead import overhead_table
from tare.analysis.tables import write_table
from tare.base.errors import TareError
from tare.present.findings import MAX_CASE_LINES, findings

pytestmark = pytest.mark.slow


@pytest.fixture
def account(tmp_path):
    def account(*parts, comparisons=None):
        write_table(overhead_table(pd.concat(parts), comparisons), tmp_path / "overhead.tsv")
        return findings(tmp_path / "overhead.tsv")

    return account


def test_primary_metric_leads_and_others_appear_only_as_findings(account):
    text = account(
        launches(1.0, metric="quiet", primary=False),
        launches(1.5, metric="loud", primary=False),
        launches(1.1, flags="frequency-scaling"),
        launches(1.005, runtime="control"),
    )
    assert "stream small: time (margin 2%)" in text
    assert re.search(r"apptainer  \+10.0% \[\+9.\d, \+10.\d\] slower \(1.1 vs 1 s, n=30\)", text)
    assert re.search(r"also: loud \+50.0% \S+ \S+ slower; flags: frequency-scaling", text)
    assert "quiet" not in text
    assert "is off by 0.5% at the median" in text
    assert text.endswith("2 slower, 2 equivalent.")


def test_undecided_and_missing_rows_say_what_is_known(account):
    broken = {"site": "here", "benchmark": "stream", "case": "small", "runtime": "=broken"}
    plan = pd.DataFrame([broken | {"n_planned": 6, "n_failed": 2}])
    unfair = launches(1, runtime="unfair", flags="back-to-back")
    text = account(launches(1, noise=0.08), unfair, comparisons=plan)
    assert re.search(r"inconclusive \(.*\); needs \d+ more", text)
    assert re.search(r"\] withheld \(.*\)\n +back-to-back: ", text)
    assert "  =broken    no result (n=0 of 6, 2 failed)" in text


def test_a_control_that_differs_is_pointed_out(account):
    assert "slower or faster in 1 of 1 rows" in account(scaled(1.1, runtime="control"))


def test_a_sweep_takes_one_entry(account):
    text = account(*(launches(1.2 if i == 3 else 1, point=f"size={i}") for i in range(23)))
    assert "23 points: 1 slower, 22 equivalent; worst at size=3: +20." in text
    assert len(text.splitlines()) <= 5


def test_a_long_account_is_cut_and_keeps_the_findings(account):
    text = account(*(launches(1.2 if i == 99 else 1, case=f"case-{i}") for i in range(100)))
    assert len(text.splitlines()) == MAX_CASE_LINES + 3
    assert "case-99" in text and "120 more lines" in text


def test_nothing_measured(account):
    assert "nothing was measured" in account(readings([], []))


def test_another_file_is_refused(tmp_path):
    (tmp_path / "other.tsv").write_text("a\tb\n1\t2\n")
    with pytest.raises(TareError, match="not an overhead table"):
        findings(tmp_path / "other.tsv")


def test_imports_no_numerical_library():
    code = "import sys, tare.present.findings; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
