"""`counters: true` around real runs."""

import os
import shutil

import pytest

from support.project import need_programs
from tare.analysis.rows.usage import usage_readings

pytestmark = pytest.mark.slow

# The real perf, counting other events under the names that Tare asks for.
PERF = """#!/bin/bash
exec {perf} "${{@/#cycles,instructions,*/{events}}}"
"""


@pytest.mark.parametrize(
    ("events", "counted"), [("page-faults/name=instructions/", ["instructions"]), ("faults", [])]
)
def test_counters_are_metrics_or_their_lack_is_flagged(project, measure, events, counted):
    """Virtual machines have no hardware counters, so a software one stands in."""
    need_programs("perf")
    project.write("bin/perf", PERF.format(perf=shutil.which("perf"), events=events)).chmod(0o755)
    project.environment["PATH"] = f"{project.root / 'bin'}:{os.environ['PATH']}"
    project.study({"benchmark": "startup", "counters": True, "rounds": 1})
    measure(project)

    [record] = project.records()
    assert ("no-counters" in record["flags"]) == (not counted)
    for run in record["runs"][-2:]:
        readings = usage_readings(run)
        assert [reading.metric.name for reading in readings] == counted
        assert all(reading.value > 10 for reading in readings)
