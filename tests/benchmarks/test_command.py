"""How `command` reads a metric with the user's pattern."""

import pytest

from tare.base.errors import TareError
from tare.benchmarks import patterns
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Workload
from tare.measure.output import cut

COMMAND = benchmark_named("command")


def workload(pattern):
    metric = {"name": "rate", "pattern": pattern, "file": "", "unit": "", "better": "higher"}
    return Workload({"command": ["app"], "value": None, "metrics": [metric]})


def read(pattern, stdout, stderr=""):
    run = {"stdout": stdout, "stderr": stderr, "files": {}, "wall_ns": 1}
    return COMMAND.read(workload(pattern), run)


@pytest.mark.parametrize(("stdout", "value"), [("rate 5\nrate 90\n", 90), ("done\n", 3)])
def test_standard_error_counts_only_where_the_output_has_no_match(stdout, value):
    assert read(r"rate (\d+)", stdout, "rate 2\nrate 3\n").readings[-1].value == value


def test_a_pattern_that_would_search_for_years_is_given_up(monkeypatch):
    monkeypatch.setattr(patterns, "_SECONDS", 0.05)
    pattern, line = r"^(?:\w+ ?)+: (\S+)", "x" * 60 + "\n"
    assert "takes too long" in read(pattern, line).error
    assert "left out" in cut(line * 100, 200, [pattern])
    assert read(pattern, "rate: 7\n").readings[-1].value == 7


@pytest.mark.parametrize("pattern", ["(a{99999999999})", "(" * 2000 + ")" * 2000, "(a"])
def test_a_pattern_that_cannot_be_compiled_is_refused(pattern):
    with pytest.raises(TareError, match="the pattern of 'rate'"):
        COMMAND.check(workload(pattern))
