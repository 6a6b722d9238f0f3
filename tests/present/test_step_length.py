"""The length of a pipeline's step above which its container costs less than the margin."""

import pandas as pd
import pytest

from analysis.sample_tables import launches
from tare.analysis.overhead import overhead_table
from tare.analysis.tables import write_table
from tare.base.figure_spec import FigureSpec
from tare.present.findings import findings
from tare.present.phrases import step_length_note
from tare.present.report.answer import by_case, choices

STEP = {"metric": "step", "unit": "ms", "scale": "difference", "margin": 10.0}
TOTAL = {"metric": "total", "scale": "ratio", "margin": 5.0, "primary": False}


def note(high, **changes):
    step = {**STEP, "diff": high - 1, "diff_low": high - 2, "diff_high": high}
    shared = {"benchmark": "pipeline", "runtime": "apptainer", "verdict": "slower", **changes}
    return step_length_note([step | shared, TOTAL | shared])


def test_the_length_follows_from_the_upper_end_and_is_rounded_up():
    expected = "A step costs +120 ms [+119, +121], which is under 5% of a step longer than 2.5 s."
    assert note(121) == expected
    assert note(-1).endswith("under 5% of a step of any length.")


@pytest.mark.parametrize(
    "change", [{"verdict": "withheld"}, {"runtime": "control"}, {"benchmark": "command"}]
)
def test_no_length_is_given_without_grounds(change):
    assert note(121, **change) == note(float("nan")) == ""


def test_the_summary_and_the_report_give_the_same_sentence(tmp_path):
    parts = (launches(122, noise=1e-4, benchmark="pipeline", **metric) for metric in (STEP, TOTAL))
    table = overhead_table(pd.concat(parts))
    write_table(table, tmp_path / "overhead.tsv")
    (line,) = by_case(choices(table, []), FigureSpec("values"))
    sentence = line.cells["apptainer"].row["reason"]
    assert sentence.endswith("longer than 2.5 s.")
    assert sentence in findings(tmp_path / "overhead.tsv")
