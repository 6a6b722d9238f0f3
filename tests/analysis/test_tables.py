import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tare.analysis.tables import format_table, read_table, write_table
from tare.base.errors import TareError

AWKWARD = st.sampled_from(["NA", "1e3", "007", "", "nan", "true", "=1+1", "'=1", "'a", "-O2"])


@pytest.mark.slow
@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(
    st.lists(AWKWARD | st.text("'\"=+-@ \t\n#é1", max_size=5), min_size=1, max_size=6),
    st.floats(allow_nan=False),
)
def test_text_and_numbers_round_trip(tmp_path_factory, texts, number):
    path = tmp_path_factory.getbasetemp() / "round-trip.tsv"
    columns = {"case": texts, "value": number, "margin": number, "primary": True, "n": 3}
    frame = pd.DataFrame(columns)
    write_table(frame, path)
    assert read_table(path).to_dict("list") == frame.to_dict("list")


def test_formulas_are_defused_but_negative_numbers_are_not():
    frame = pd.DataFrame({"case": ["=A1"], "diff": [-1.5], "margin": [None], "paired": [False]})
    assert format_table(frame) == "case\tdiff\tmargin\tpaired\n'=A1\t-1.5\t\tfalse\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        ("", "damaged"),
        ("case\tvalue\na\tfast\n", "damaged"),
        ("case\tvalue\na\t1\t2\n", "damaged"),
        ("case\na\n", "lacks the columns value"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, content, message):
    path = tmp_path / "table.tsv"
    if content is not None:
        path.write_text(content)
    with pytest.raises(TareError, match=message):
        read_table(path, ["case", "value"])
