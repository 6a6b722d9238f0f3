"""Every word that is printed follows from the interval printed beside it, as a reader sees it."""

import html
import re
import subprocess

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.sample_tables import launches
from support.project import need_programs
from tare.analysis.overhead import overhead_table
from tare.analysis.results import Results
from tare.analysis.tables import typed, write_table
from tare.base.figure_spec import FigureSpec, TableSpec
from tare.present import phrases, style, typeset
from tare.present.about import About
from tare.present.figures import draw, write_figure
from tare.present.findings import findings
from tare.present.paper.files import write_paper
from tare.present.report.page import write_report

pytestmark = pytest.mark.slow

MARGIN = 2
WORDS = ("slower", "faster", "equivalent", "no-worse", "inconclusive", "too-few", "withheld")
INTERVAL = r"\[([-+][\d.,]*\d), ([-+][\d.,]*\d)\]"
BESIDE = rf"{INTERVAL}[^\[]{{0,30}}?({'|'.join(WORDS)})"


def word_of(low, high, margin=MARGIN):
    """The rule as docs/verdicts.md gives it, written here a second time on purpose."""
    low, high = (float(text.replace(",", "")) for text in (low, high))
    rules = (low > margin, high < -margin, -margin < low and high < margin, high < margin, True)
    return WORDS[rules.index(True)]


def plain(text):
    return " ".join(text.split()).replace("\N{MINUS SIGN}", "-")


def assert_words_follow(found, least):
    assert len(found) >= least
    for low, high, word in found:
        # These two give the reason why the interval's own word is not said.
        assert word in (word_of(low, high), "too-few", "withheld")
    return {word for _, _, word in found}


@pytest.fixture(scope="module")
def results():
    """Ends a hair to either side of the margin, in percent and in milliseconds."""
    parts = []
    for case, keys in {"ratio": {}, "added": {"scale": "difference", "unit": "ms"}}.items():
        size = 100 if keys else 1
        first = overhead_table(launches(1.0, noise=0.01, **keys).eval(f"value = {size} * value"))
        _, low, high = phrases.estimate_and_limits(first.iloc[0])
        ends = [
            (end, side + hair) for end in (low, high) for side in (-2, 2) for hair in (-0.02, 0.02)
        ]
        for index, (end, goal) in enumerate(ends):
            factor = 1 + (goal - end) / 100 if keys else (100 + goal) / (100 + end)
            own = launches(factor, noise=0.01, case=case, runtime=f"r{index}", **keys)
            parts.append(own.eval(f"value = {size} * value"))
    parts += [
        launches(1.0, case="ratio", runtime="control"),
        launches(1.0, count=8, case="ratio", runtime="short"),
        launches(1.0, case="ratio", runtime="unfair", flags="back-to-back"),
    ]
    readings = typed(pd.concat(parts))
    return Results(overhead_table(readings), readings)


@pytest.fixture(scope="module")
def folder(results, tmp_path_factory):
    folder, about = tmp_path_factory.mktemp("words"), About("test", "here")
    write_table(results.overhead, folder / "overhead.tsv")
    tables = {kind: TableSpec(kind) for kind in ("overhead", "contrasts")}
    write_paper(results, about, folder, tables)
    write_report(results, about, folder)
    return folder


def test_in_the_terminal(folder):
    found = re.findall(BESIDE, findings(folder / "overhead.tsv"))
    assert assert_words_follow(found, 19) == set(WORDS)
    # With one decimal, these ends would read as the margin itself.
    assert (
        sum(bool(re.search(r"(1\.9[5-9]|2\.0[1-4])", low + high)) for low, high, _ in found) >= 12
    )


@pytest.mark.parametrize("name", ["overhead", "contrasts"])
def test_in_the_tables(folder, name):
    markdown = plain((folder / f"{name}.md").read_text().replace("\\", ""))
    assert_words_follow(found := re.findall(BESIDE, markdown), 19)
    latex = re.sub(r"\\ensuremath|[{}]", "", (folder / f"{name}.tex").read_text())
    assert re.findall(BESIDE, latex) == found


def test_in_the_macros(folder):
    lines = re.findall(r"\\tareset\{(.*?)\}\{(\w+)\}\{(.*)\}%", (folder / "macros.tex").read_text())
    fields = {(key, field): re.sub(r"\\ensuremath|[{}\\%]| ms", "", v) for key, field, v in lines}
    keys = [key for key, field in fields if field == "verdict"]
    assert_words_follow([[fields[key, f] for f in ("low", "high", "verdict")] for key in keys], 19)


@pytest.mark.parametrize("kind", ["forest", "contrasts"])
def test_in_a_forest_plot_whose_bars_are_those_intervals(results, tmp_path, kind):
    need_programs("pdftotext")
    spec = FigureSpec(kind, runtimes=["r[0-4]"] * (kind == "contrasts"))
    figure = write_figure(results, spec, tmp_path / kind)
    text = subprocess.check_output(
        ["pdftotext", "-layout", tmp_path / f"{kind}.pdf", "-"], text=True
    )
    assert_words_follow(found := re.findall(BESIDE, plain(text)), 19)
    lines = (each for axes in figure.axes for each in axes.collections[1:])
    bars = [(a[0], b[0]) for each in lines for a, b in each.get_segments() if a[1] == b[1]]
    printed = [(float(low), float(high)) for low, high, _ in found]
    for side in (0, 1):
        drawn, told = (sorted(ends[side] for ends in each) for each in (bars, printed))
        assert drawn == pytest.approx(told, abs=0.051)


def test_in_the_heatmap(results):
    with style.figure_style():
        axes = draw(results, FigureSpec("heatmap", width=12)).figure.axes[0]
    words = {sign: word for word, sign in typeset.SIGNS.items()}
    texts = [plain(text.get_text()) for text in axes.texts]
    found = [(*re.search(INTERVAL, text).groups(), words[text[0]]) for text in texts]
    assert assert_words_follow(found, 19) == set(WORDS)


def test_in_the_report(folder):
    page = (folder / "report.html").read_text()
    cells = re.findall(r'<td class="([\w-]+)" title[^>]*><b>(.)</b>.*?<small>(.*?)<', page, re.S)
    assert all(typeset.SIGNS[word] == sign for word, sign, _ in cells)
    found = [(*re.search(INTERVAL, plain(text)).groups(), word) for word, _, text in cells]
    assert assert_words_follow(found, 18) == set(WORDS)
    details = html.unescape(re.sub(r"<[^>]*>", " ", page.partition("<nav>")[2]))
    assert_words_follow(re.findall(BESIDE, plain(details)), 18 + 1 + 19)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    margin=st.sampled_from([0.05, 2, 2.5, 10, 250]),
    near=st.tuples(*[st.sampled_from([-1, 1, 30])] * 2),
    hairs=st.tuples(*[st.floats(-1e-3, 1e-3)] * 2),
    scale=st.sampled_from(["ratio", "difference"]),
)
def test_no_rounding_moves_an_end_across_any_margin(margin, near, hairs, scale):
    ends = (float(f"{margin * n * (1 + hair):.6g}") for n, hair in zip(near, hairs, strict=True))
    low, high = sorted(ends)
    values = dict(
        zip(("overhead_pct", "ci_low", "ci_high"), (low / 2 + high / 2, low, high), strict=True)
    )
    row = values | dict(zip(("diff", "diff_low", "diff_high"), values.values(), strict=True))
    row |= {"margin": margin, "scale": scale, "unit": "ms"}
    for text in (phrases.overhead_with_interval(row), typeset.result(row)):
        printed = re.search(INTERVAL, plain(text)).groups()
        assert word_of(*printed, margin) == word_of(repr(low), repr(high), margin)
