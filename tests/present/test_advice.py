import pandas as pd
import pytest

from analysis.sample_tables import launches
from tare.analysis.overhead import overhead_table
from tare.analysis.pairs import contrast_table
from tare.base.figure_spec import FigureSpec
from tare.benchmarks.catalog import benchmark_names
from tare.present.phrases import case_title
from tare.present.report.advice import advice
from tare.present.report.answer import choices, picture
from tare.present.workloads import is_known, workload_of

pytestmark = pytest.mark.slow

SPEC = FigureSpec("", labels={"podman": "Podman"})


def chosen(readings, comparisons=None):
    return choices(overhead_table(readings, comparisons), ())


def sentences(*parts, comparisons=None):
    rows = chosen(readings := pd.concat(parts), comparisons)
    found = advice(rows, contrast_table(rows, readings), SPEC)
    return {each.work: " ".join(each.sentences) for each in found}


def test_each_sentence_follows_from_a_row():
    loop = {"benchmark": "syscalls", "case": "syscalls"}
    found = sentences(
        launches(1.0),
        launches(1.0, **loop),
        launches(1.2, runtime="podman", noise=1e-4, **loop),
        launches(1.5, runtime="control"),
        launches(1.0, runtime="podman", noise=0.2),
    )
    assert found == {
        "Memory bandwidth": "Use apptainer: at most 2% slower than native. Not known yet for "
        "Podman.",
        "System calls": "Use apptainer: at most 2% slower than native. apptainer costs the least. "
        "Podman is slower, by 20.0%.",
    }


def test_a_kind_of_work_is_not_cleared_while_a_case_of_it_is_unmeasured():
    planned = {"site": "here", "benchmark": "stream", "case": "large", "runtime": "apptainer"}
    found = sentences(launches(1.0), comparisons=pd.DataFrame([planned]))
    assert found == {"Memory bandwidth": "Not known yet for apptainer."}


def test_no_runtime_is_cheapest_unless_it_beats_every_other():
    parts = (launches(factor, runtime=name) for name, factor in {"a": 1, "b": 1, "c": 2}.items())
    assert "least" not in sentences(*parts)["Memory bandwidth"]


@pytest.mark.parametrize(
    ("factors", "word"), [((0.8, 0.8), "faster"), ((0.8, 1), "equivalent"), ((0.8, 1.2), "slower")]
)
def test_a_sweep_is_as_bad_as_its_worst_point(factors, word):
    points = (launches(factor, point=f"size={size}") for size, factor in enumerate(factors))
    (line,) = picture(chosen(pd.concat(points)), SPEC)
    assert line.cells["apptainer"].word == word


def test_every_bundled_benchmark_is_a_kind_of_work_and_a_cpu_loop_makes_no_system_calls():
    row = {"case": "mine", "metric": "time", "point": "", "parameters": ""}
    unknown = [n for n in benchmark_names() if not is_known(workload_of(row | {"benchmark": n}))]
    assert unknown == ["command"]
    loop = row | {"benchmark": "syscalls", "parameters": '{"work": "compute"}'}
    assert workload_of(loop) == "Computation"


def test_a_studys_case_goes_by_its_own_name():
    row = {"benchmark": "syscalls", "case": "system calls", "parameters": "{}"}
    assert case_title(row, with_site=False) == "system calls"
