"""`blocks: auto` under a budget, on a command that prints chosen numbers."""

import shutil
from statistics import median
from types import SimpleNamespace

import pytest

from support.project import job_counts, measured_jobs
from tare.records.record import read_paired
from tare.run.spending import RESERVE

pytestmark = pytest.mark.slow

TABLE = "results/test/tables/overhead.tsv"
BUDGET_SECONDS = 12
# Native's number in each block, against the container's 110. Ten blocks decide both.
NATIVE = {"clear": [100, 101, 99, 100, 101] * 2, "noisy": [92, 108, 94, 106, 100, 101, *[100] * 4]}


def case(project, name):
    """The container sees neither the list nor the records, whose count tells the block."""
    values = project.write(name, "".join(f"{value}\n" for value in NATIVE[name]))
    records = f'$(grep -rlF \'"case": "{name}"\' {project.root}/results/raw | wc -l)'
    native = f"PATH=/usr/bin:/bin; sed -n $(({records} + 1))p {values}; "
    native += f"[ ! -e {project.root}/slow ] || sleep 0.5"
    return {
        "benchmark": "command",
        "name": name,
        "command": ["bash", "-c", f"if [ -e {values} ]; then {native}; else echo 110; fi"],
        "metrics": [{"name": "number", "pattern": r"^(\d+)$", "unit": "s"}],
        "rounds": 1,
        "run_time": "1s",
    }


def decided(project):
    rows = (row for row in project.table() if row["metric"] == "number")
    return {row["case"]: (row["n"], row["n_planned"], row["verdict"]) for row in rows}


@pytest.fixture(scope="module")
def calls(new_project):
    project = new_project()
    cases = [case(project, name) for name in NATIVE]
    project.study(*cases, runtimes=["namespaces"], blocks="auto")
    slow = project.write("slow", "")
    short = project.snakemake(TABLE, "--config", f"budget={BUDGET_SECONDS}s", status=1)
    first = {file: read_paired(file) for file in project.record_files()}
    slow.unlink()
    resumed = project.snakemake(TABLE)
    return SimpleNamespace(project=project, short=short, first=first, resumed=resumed)


def test_a_budget_starts_no_further_block_and_ends_none(calls):
    assert "is spent" in calls.short.partition("\nTare: study")[2]
    costs = [each.node_seconds for each in calls.first.values()]
    assert 0 < sum(costs) <= BUDGET_SECONDS + max(costs)
    assert not calls.project.evidence()
    assert len(calls.first) < 20


def test_the_next_call_goes_on_and_each_comparison_stops_at_its_first_decisive_look(calls):
    assert decided(calls.project) == {
        "clear": ("10", "10", "slower"),
        "noisy": ("10", "10", "slower"),
    }
    assert len(calls.project.records()) == 20
    assert {file: read_paired(file) for file in calls.first} == calls.first
    assert not any("topped-up" in row["flags"] for row in calls.project.table())
    assert "2 decided" in calls.resumed
    assert job_counts(calls.project.snakemake(TABLE, "--dry-run")) == {}


def test_the_records_alone_give_the_same_decisions(calls, new_project):
    copy = new_project().copy_from(calls.project, "config", "results/raw", "results/sites")
    shutil.rmtree(copy.root / "results/sites/local/looks")
    assert measured_jobs(copy.snakemake(TABLE)) == 0
    assert copy.table() == calls.project.table()


def test_a_block_that_outlasts_the_budget_is_finished(project):
    slow = case(project, "clear") | {
        "command": ["bash", "-c", "sleep 3; echo 1"],
        "run_time": "0.1s",
    }
    project.study(slow, blocks=2)
    project.snakemake(TABLE, "--config", "budget=7s", status=1)
    (file,) = project.record_files()
    assert read_paired(file).node_seconds > 7 and not project.evidence()


def test_a_look_is_not_begun_if_its_blocks_would_be_refused(project):
    project.study(case(project, "clear"), runtimes=["namespaces"], margin="9%")
    project.snakemake(TABLE, "--config", "blocks=10")
    costs = [read_paired(file).node_seconds for file in project.record_files()]
    # Enough for twenty more blocks, but not for the reserve that ends the last of them.
    budget = sum(costs) + 20 * RESERVE * median(costs) + 0.01
    output = project.snakemake(TABLE, "--config", "blocks=auto", f"budget={budget:.3f}s")
    assert "1 stopped by the budget" in output
