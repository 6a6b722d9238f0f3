import pytest
import yaml

from tare.base.errors import TareError
from tare.study.load import load_plan

pytestmark = pytest.mark.slow

CASES = [{"benchmark": "startup"}, {"benchmark": "stream", "name": "mem", "threads": [1, 2]}]


@pytest.fixture
def figures_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config/studies").mkdir(parents=True)

    def read(**keys):
        study = {"runtimes": ["control", "apptainer"], "cases": CASES, **keys}
        (tmp_path / "config/studies/test.yaml").write_text(yaml.dump(study))
        return load_plan({"study": "test"}).figures

    return read


def test_without_figures_they_follow_from_the_cases(figures_of):
    named = figures_of().named
    assert {"forest", "heatmap", "values", "startup-distribution", "runs"} <= set(named)
    assert (named["stream-threads"].kind, named["stream-threads"].x) == ("scaling", "threads")


def test_different_work_is_not_taken_for_a_sweep(figures_of):
    cases = [{"benchmark": "stream", "threads": n, "repetitions": 10 * n} for n in (1, 2)]
    assert "stream-threads" not in figures_of(cases=cases).named


def test_named_figures_replace_them_but_the_forest_stays(figures_of):
    mine = {"kind": "Values", "cases": "mem", "width": "8.89 cm"}
    figures = figures_of(figures={"mine": mine, "short": "runs"}, figure_sets={"all": "mine"})
    assert list(figures.named) == ["forest", "mine", "short"] and figures.sets == {"all": ["mine"]}
    assert figures.named["mine"].width == pytest.approx(3.5)
    assert figures.named["mine"].selects("stream", "mem threads=2", "control")
    assert not figures.named["mine"].selects("stream", "memory", "control")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"figures": {"a": "forrest"}}, "did you mean 'forest'"),
        ({"figures": {"a": {}}}, "'kind' is missing"),
        ({"figures": {"../a": "forest"}}, "letters, digits"),
        ({"figures": {"a": {"kind": "runs", "runtimes": "aptainer"}}}, "did you mean 'apptainer'"),
        ({"figures": {"a": {"kind": "runs", "width": "12"}}}, r"line \d+, figures.a.width"),
        ({"figures": {"a": {"kind": "runs", "x": "threads"}}}, "is for scaling and grid"),
        ({"figures": {"a": {"kind": "scaling", "x": "thread"}}}, "did you mean 'threads'"),
        ({"figures": {"a": {"kind": "runs", "cases": "mem", "benchmarks": "startup"}}}, "nothing"),
        ({"figures": {"a": {"kind": "heatmap", "scale": "log"}}}, "has no `scale`"),
        ({"figures": {"a": {"kind": "runs", "limits": [2, 1]}}}, "two rising numbers"),
        ({"figures": {"a": {"kind": "runs", "limits": [0, 1], "scale": "log"}}}, "reach zero"),
        ({"tables": {"a": {"runtimes": "aptainer"}}}, "did you mean 'apptainer'"),
        ({"tables": {"a": {"columns": ["overhed"]}}}, "did you mean 'overhead'"),
        ({"tables": {"a": {"kind": "summary", "columns": "verdict"}}}, "has no `verdict`"),
        ({"tables": {"macros": None}}, "is taken"),
        ({"labels": {"apptainer": ["A"]}}, "needs one value"),
        ({"figure_sets": {"paper": ["valeus"]}}, "did you mean 'values'"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(figures_of, keys, message):
    with pytest.raises(TareError, match=message):
        figures_of(**keys)


def test_the_studys_labels_serve_every_figure_and_table_unless_it_has_its_own(figures_of):
    labels, own = {"apptainer": "A", "mem": "Memory"}, {"labels": {"apptainer": "B"}}
    found = figures_of(labels=labels, figures={"f": {"kind": "runs"} | own}, tables={"t": None})
    specs = [found.named["forest"], found.named["f"], found.tables["t"]]
    assert [spec.label("apptainer") for spec in specs] == ["A", "B", "A"]
    assert {spec.case("mem threads=2") for spec in specs} == {"Memory threads=2"}


def test_a_figure_of_a_case_that_is_skipped_is_no_mistake(figures_of):
    keys = {"cases": [*CASES, {"benchmark": "lsdyna", "name": "crash"}], "skip_unavailable": True}
    assert "car" in figures_of(figures={"car": {"kind": "values", "cases": "crash"}}, **keys).named
    with pytest.raises(TareError, match="none of the study's cases"):
        figures_of(figures={"car": {"kind": "values", "cases": "crush"}}, **keys)
