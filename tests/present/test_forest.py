import numpy as np
import pandas as pd
import pytest

from analysis.sample_tables import readings, scaled
from tare.analysis.overhead import overhead_table
from tare.analysis.results import Results
from tare.base.errors import TareError
from tare.base.figure_spec import FigureSpec
from tare.present import style
from tare.present.forest import forest, write_forest_file
from tare.present.forest_layout import arrange

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]
AWKWARD = r"$\nosuch_{1$ 50% <a>"


@pytest.fixture(scope="module")
def table():
    parts = [
        scaled(9, runtime="podman-crun", case=AWKWARD),
        readings([1, 2], [2, 3], runtime="a-runtime-of-the-future", case=AWKWARD),
        scaled(3, case="startup", unit="ms", scale="difference", margin=5),
        scaled(1, case="startup", metric="iowait", scale="descriptive", primary=False),
    ]
    unmeasured = {"site": "here", "benchmark": "stream", "case": "startup", "runtime": "broken"}
    return overhead_table(pd.concat(parts), pd.DataFrame([unmeasured | {"n_planned": 6}]))


@pytest.mark.parametrize("rows", [slice(0, 0), slice(0, 1), slice(None)])
def test_the_same_data_gives_the_same_bytes(tmp_path, table, rows):
    for kind in ("pdf", "svg", "png"):
        one, two = (tmp_path / f"{stem}.v1.{kind}" for stem in ("one", "two"))
        write_forest_file(table[rows], one)
        write_forest_file(table[rows], two)
        assert one.read_bytes() == two.read_bytes()
    pdf = (tmp_path / "one.v1.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"CreationDate" not in pdf
    assert len(list(tmp_path.iterdir())) == 6


def test_marks_show_the_table_and_no_text_is_clipped_or_overlaps(table):
    with style.figure_style():
        figure = forest(Results(table, pd.DataFrame()), FigureSpec("forest")).figure
        boxes = [text.get_window_extent() for text in figure.texts]
    ratios, differences = figure.axes
    decided, undecided = ratios.lines
    assert decided.get_xdata() == pytest.approx([800], abs=0.1)
    assert decided.get_markerfacecolor() == style.look("podman-crun").colour
    assert undecided.get_markerfacecolor() == "white"
    assert "(ms)" in differences.get_xlabel()
    assert any(AWKWARD in text.get_text() for text in figure.texts)
    assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_an_unmeasured_runtime_stays_with_its_case(table):
    ((_, differences),) = arrange(table[table.scale != "descriptive"].to_dict("records"))
    assert [line.label for line in differences.lines[1:]] == ["broken", "apptainer"]


@pytest.mark.parametrize(("varied", "columns"), [("point", 1), ("case", 10)])
def test_two_thousand_rows_are_all_placed(table, varied, columns):
    row = table[table.scale == "ratio"].to_dict("records")[0]
    layout = arrange([row | {varied: str(i)} for i in range(2000)])
    lines = [line for panels in layout for panel in panels for line in panel.lines]
    assert [int(row[varied]) for line in lines for row in line.rows] == list(np.arange(2000))
    assert len(layout) == columns


def test_known_runtimes_differ_in_both_colour_and_marker():
    looks = style._LOOKS.values()
    assert (
        len({look.colour for look in looks}) == len({look.marker for look in looks}) == len(looks)
    )
    assert style.look("a-variant").marker not in {look.marker for look in looks}


@pytest.mark.parametrize(
    ("name", "message"), [("absent/forest.pdf", "cannot write"), ("forest.doc", "the format")]
)
def test_a_file_that_cannot_be_written_is_explained(table, tmp_path, name, message):
    with pytest.raises(TareError, match=message):
        write_forest_file(table, tmp_path / name)
