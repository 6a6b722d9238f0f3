from dataclasses import replace
from itertools import combinations

import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from analysis.sample_tables import launches
from present.sample_results import AWKWARD, ONE, SETTINGS, TEN, sample_history, sample_results
from tare.analysis.overhead import overhead_table
from tare.analysis.results import Results
from tare.analysis.tables import read_table, typed
from tare.analysis.verdicts import is_decided
from tare.base.errors import TareError
from tare.base.figure_spec import KINDS, ONE_COLUMN_INCHES, TWO_COLUMN_INCHES, FigureSpec
from tare.present import style
from tare.present.figures import draw, write_figure

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning"),
]


def drawn(kind, runtimes=ONE, /, results=None, **settings):
    sites = ("x86", "POWER") if kind == "sites" else ("x86",)
    with style.figure_style():
        spec = FigureSpec(kind, **SETTINGS[kind] | settings)
        usual = sample_history(runtimes) if kind == "history" else sample_results(runtimes, sites)
        return draw(results or usual, spec)


def printed_texts(figure):
    """Each text that is really drawn, with its box."""
    texts, renderer = {}, FigureCanvasAgg(figure).get_renderer()
    for text in figure.findobj(Text):
        text.draw = lambda renderer, text=text: texts.setdefault(text)
    with style.figure_style():
        figure.draw(renderer)
        return {t: t.get_window_extent(renderer) for t in texts if t.get_text() and t.get_visible()}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("runtimes", "width"),
    [(ONE, ONE_COLUMN_INCHES), (TEN, ONE_COLUMN_INCHES), (TEN, TWO_COLUMN_INCHES)],
    ids=["one", "ten-narrow", "ten-wide"],
)
def test_no_text_is_clipped_or_overlaps(kind, runtimes, width):
    runtimes = TEN[1:3] if (kind, runtimes) == ("contrasts", ONE) else runtimes
    drawing = drawn(kind, runtimes, width=width, title=AWKWARD)
    boxes, page = printed_texts(drawing.figure), drawing.figure.bbox.padded(0.5)
    assert len(drawing.data) and "n = " in drawing.note and "interval" in drawing.note
    assert drawing.figure.get_figwidth() == width
    assert AWKWARD in [" ".join(text.get_text().split()) for text in boxes]
    assert [t for t, b in boxes.items() if not all(page.contains(*p) for p in b.corners())] == []
    # The boxes of slanted texts overlap although their letters do not.
    upright = [(t, b.padded(-0.5)) for t, b in boxes.items() if t.get_rotation() % 90 == 0]
    assert [(a, b) for (a, one), (b, two) in combinations(upright, 2) if one.overlaps(two)] == []


@pytest.mark.parametrize("kind", ["distribution", "curve", "heatmap"])
def test_the_same_data_gives_the_same_bytes_with_truetype_fonts(tmp_path, kind):
    for stem in ("one", "two"):
        spec = FigureSpec(kind, width=ONE_COLUMN_INCHES, **SETTINGS[kind])
        write_figure(sample_results(ONE), spec, tmp_path / stem)
    for ending in ("pdf", "svg", "png", "tsv", "txt", "tex"):
        one, two = (tmp_path / f"{stem}.{ending}" for stem in ("one", "two"))
        assert one.read_bytes() == two.read_bytes()
    pdf = (tmp_path / "one.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert len(read_table(tmp_path / "one.tsv")) > 1


@pytest.mark.parametrize("kind", KINDS)
def test_emulated_runs_are_in_no_figure(kind):
    results = sample_history(ONE) if kind == "history" else sample_results(ONE)
    emulated = replace(results, overhead=results.overhead.assign(flags="emulated"))
    drawing = drawn(kind, results=emulated)
    assert drawing.data.empty and "Emulated runs are left out" in drawing.note


def test_values_shows_every_block_in_its_runtimes_look():
    native, apptainer = drawn("values", cases=["startup"]).figure.axes[0].lines[:2]
    assert native.get_xdata() == pytest.approx([2] * 30, rel=0.02)
    assert apptainer.get_xdata() == pytest.approx([10] * 30, rel=0.02)
    assert style.Look(apptainer.get_color(), apptainer.get_marker()) == style.look("apptainer")


def test_the_summary_is_below_one_for_a_slow_runtime_whichever_way_the_metric_points():
    data = drawn("summary", TEN).data.query("runtime == 'namespaces'")
    assert list(data.panel) == ["stream threads=1", "osu latency"]
    assert list(data.performance) == pytest.approx([1 / 1.32] * 2, rel=0.01)
    panels = drawn("summary", cases=["stream", "osu latency"]).data.panel
    assert [text for text in panels if "mean" in text] == [
        "Memory bandwidth: geometric mean of 4 cases"
    ]


def test_values_sets_each_runtime_beside_its_own_native_runs():
    # The machine was faster in Podman's blocks, on both sides.
    usual = {"benchmark": "startup", "case": "startup"}
    fast = launches(1.0, runtime="podman-crun", **usual).eval("value = 0.7 * value")
    readings = typed(pd.concat([launches(1.0, **usual), fast]))
    axes = drawn("values", results=Results(overhead_table(readings), readings)).figure.axes[0]
    marks = [(line.get_ydata().mean(), line.get_xdata().mean()) for line in axes.lines]
    expected = [(-0.2, 1), (0.2, 1), (0.8, 0.7), (1.2, 0.7)]
    assert sorted(marks) == [pytest.approx(each, abs=0.03) for each in expected]


@pytest.mark.parametrize("kind", ["forest", "values", "heatmap", "summary", "sites", "curve"])
def test_runtimes_stand_in_the_order_given(kind):
    order = ["namespaces", "control", "apptainer"]
    boxes = printed_texts(drawn(kind, TEN, runtimes=order).figure)
    places = sorted(boxes, key=lambda text: (-round(boxes[text].y1 / 8), boxes[text].x0))
    assert list(dict.fromkeys(t.get_text() for t in places if t.get_text() in order)) == order


@pytest.mark.parametrize("kind", [k for k in KINDS if k not in ("heatmap", "grid", "usage")])
def test_a_scale_and_limits_are_taken_and_what_they_hide_is_marked(kind):
    drawing = drawn(kind, TEN[1:4], scale="log", limits=[0.01, 0.02])
    axes = drawing.figure.axes[0]
    name = "y" if kind in ("curve", "scaling", "runs", "history") else "x"
    assert getattr(axes, f"get_{name}lim")() == pytest.approx((0.01, 0.02))
    assert getattr(axes, f"get_{name}scale")() in ("log", "asinh")
    assert "Arrows at an edge" in drawing.note


def test_the_heatmap_tells_its_words_apart_without_colour():
    figure = drawn("heatmap", TEN).figure
    legend = {text.get_text().partition(",")[0] for text in figure.legends[0].texts}
    assert len({text[0] for text in legend}) == len(legend) > 2
    assert {text.get_text()[0] for text in figure.axes[0].texts} == {text[0] for text in legend}


@pytest.mark.parametrize("kind", ["forest", "heatmap", "values"])
def test_a_long_label_is_wrapped_and_not_cut(kind):
    labels = {"apptainer": "Apptainer 1.4 from a SIF file on the parallel filesystem"}
    labels["startup"] = "Starting and ending a small program that does nothing else at all, cold"
    texts = printed_texts(drawn(kind, labels=labels, width=ONE_COLUMN_INCHES).figure)
    page = " ".join(" ".join(text.get_text().split()) for text in texts)
    assert all(label in page for label in labels.values())


def test_only_undecided_cells_are_hatched():
    drawing = drawn("heatmap", TEN)
    hatched = [patch for patch in drawing.figure.axes[0].patches if patch.get_hatch()]
    assert len(hatched) == (~is_decided(drawing.data)).sum() > 0


def test_a_grid_puts_each_value_at_its_parameters():
    axes = drawn("grid", show="value").figure.axes[0]
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["1 MiB", "64 MiB", "1 GiB"]
    assert [tick.get_text() for tick in axes.get_yticklabels()] == ["16", "64", "128"]
    last_row = [float(text.get_text()) for text in axes.texts if text.get_position()[1] == 2.5]
    assert last_row == pytest.approx([5e5 / 128] * 3, rel=0.01)


def test_scaling_finds_the_swept_parameter():
    top, bottom = drawn("scaling", benchmarks=["lifecycle"]).figure.axes
    assert bottom.get_xlabel() == "Live containers" and "(ms)" in bottom.get_ylabel()
    assert top.lines[0].get_ydata() == pytest.approx([2.125, 2.5, 4], rel=0.02)


def test_labels_and_height_are_the_users():
    drawing = drawn("values", labels={"apptainer": "_hidden", "startup": "Launch"}, height=4)
    assert {"_hidden", "Launch"} <= {text.get_text() for text in printed_texts(drawing.figure)}
    assert drawing.figure.get_figheight() == 4


@pytest.mark.parametrize(
    ("settings", "known"), [({"metrics": ["traid"]}, "triad"), ({"x": "thread"}, "threads")]
)
def test_an_unknown_name_lists_the_known_ones(settings, known):
    with pytest.raises(TareError, match=f"did you mean '{known}'"):
        drawn("scaling", **settings)
