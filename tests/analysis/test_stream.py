import pytest

from tare.benchmarks.stream.parser import PARSER

SLICED = """STREAM kernels, Tare's sliced Triad, revision 1
Array size = 8000000 (elements)
Number of Threads counted = 1
Function    Best Rate MB/s  Avg time     Min time     Max time
Triad:          12000.0     0.002200     0.002000     0.002600
Solution Validates: one element in 509 was checked
"""


def test_a_stalled_pass_counts_in_the_point_that_is_judged():
    (run,) = PARSER.parse(SLICED)
    found = {r.point: (r.value, r.metric.scale) for r in run.readings if r.metric.name == "triad"}
    assert found == {"best": (12000, "descriptive"), "mean": (pytest.approx(12000 / 1.1), "ratio")}
    assert PARSER.primary_keys(run.readings) == {("triad", "mean")}
