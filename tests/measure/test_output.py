"""However much a benchmark prints, its record stays small and reads the same."""

import pytest

from tare.base.errors import TareError
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Workload
from tare.measure.output import HARD_LIMIT, USUAL_LIMIT, KeptOutput, cut
from tare.units import MIB

TOOK = {"name": "took", "pattern": r"^took (\S+)$", "file": "", "unit": "", "better": "lower"}
NOISE = "yes progress | head -c 15000000; echo"


def run_of(stdout):
    return {"side": "native", "round": 1, "stdout": stdout, "stderr": "", "files": {}}


def shell(name, script, **keys):
    return {"benchmark": "command", "name": name, "command": ["bash", "-c", script], **keys}


def test_a_cut_splits_no_line():
    kept = cut("".join(f"took {number}.5\n" for number in range(1000)), 100).splitlines()
    assert (kept[0], kept[-1]) == ("took 0.5", "took 999.5")
    assert all(line.startswith("took ") and line.endswith(".5") for line in kept[:4] + kept[-4:])
    assert sum(line.startswith("[tare: left out") for line in kept) == 1


def test_output_is_kept_longer_where_its_result_needs_it_and_refused_past_the_limit():
    def count(run):
        return run["stdout"].count("row\n")

    run = run_of(table := "row\n" * USUAL_LIMIT)
    KeptOutput(count).shrink(run)
    assert run["stdout"] == table
    with pytest.raises(TareError, match="needs more than the 4"):
        KeptOutput(count).shrink(run_of("row\n" * HARD_LIMIT))


@pytest.fixture(scope="module")
def measured(new_project, measure):
    project = new_project()
    project.study(
        shell("middle", f"echo took 1; {NOISE}; echo took 2.5; {NOISE}", metrics=[TOOK]),
        shell("binary", "head -c 30000000 /dev/zero"),
        shell("endless", "yes"),
        shell("quick", "head -c 70000000 /dev/zero"),
        shell("hung", "sleep 60", timeout="0.3s"),
        shell("refused", "echo Connection timed out; exit 1"),
        # On a slow machine, pairs beside the turns would add their own output.
        pairing="whole",
    )
    measure(project)
    return project


@pytest.mark.slow
def test_30_mb_a_run_leave_small_records_that_hold_the_output_once(measured):
    records = {record["case"]: record for record in measured.records()}
    assert set(records) == {"middle", "binary"}
    assert all(file.stat().st_size < 2 * MIB for file in measured.record_files())
    timed = [run for run in records["middle"]["runs"] if run["role"] == "timed"]
    assert [run["stdout"].startswith("[tare: the same") for run in timed] == [0, 1, 1, 1]
    for run in timed:
        parsed = benchmark_named("command").read(Workload({"metrics": [TOOK]}), run)
        assert parsed.readings[-1].value == 2.5
        assert run["printed_bytes"] > 30_000_000


@pytest.mark.slow
def test_output_past_the_limit_is_refused_with_small_evidence(measured):
    causes = {failure["case"]: failure["cause"] for failure in measured.evidence()}
    assert "printed more than 64" in causes["endless"]
    assert "printed more than 64" in causes["quick"]
    assert all(f.stat().st_size < 2 * MIB for f in measured.root.glob("results/failed/**/*.json"))


@pytest.mark.slow
def test_only_a_real_timeout_is_marked_as_one(measured):
    marks = {failure["case"]: failure["timed_out"] for failure in measured.evidence()}
    assert marks == {"hung": True, "refused": False, "endless": False, "quick": False}
