"""Really runs `pytorch`, whose image is too large for CI: pytest tests/check_pytorch.py"""

import json

import pytest

from support import direct
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Workload
from tare.benchmarks.pytorch import work

PYTORCH = benchmark_named("pytorch")
SMALL = {"benchmark": "pytorch", "rounds": 1, **PYTORCH.smoke_limits}
CASES = {
    "import": {"test": "import"},
    "loader": {"test": "loader", "threads": 2},
    "train": {"test": "train", "threads": 2},
    "train ranks": {"test": "train", "ranks_per_node": 2},
    "allreduce": {"test": "allreduce", "ranks_per_node": 2},
}


@pytest.mark.parametrize("case", CASES)
def test_both_sides_give_the_metric(project, case):
    project.study(SMALL | CASES[case], runtimes=["apptainer-sandbox"])
    assert direct.measure(project) == ""
    (record,) = project.records()
    workload = Workload(**record["workload"])
    runs = [run for run in record["runs"] if run["role"] == "timed"]
    assert len(runs) == 2
    for run in runs:
        (reading,) = PYTORCH.read(workload, run).readings
        print(case, run["side"], reading.metric.name, reading.value, reading.unit)
        assert reading.value > 0 and not run["stderr"]


def test_with_gpus_it_does_not_fall_back_to_the_cpu(project):
    project.study(SMALL | CASES["import"], runtimes=["apptainer-sandbox"])
    assert direct.measure(project) == ""
    words = project.records()[0]["runs"][-1]["command"]
    python = next(word for word in words if word.endswith("/bin/python3"))
    given = json.dumps({"test": "import", "gpus": 1})
    assert "finds none" in project.run(python, "-B", work.__file__, given, status=1)
