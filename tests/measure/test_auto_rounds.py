"""`rounds: auto`: its arithmetic, and real blocks whose sides stay up."""

import json
import sys
from collections import Counter

import pytest

from support import direct
from support.project import REPOSITORY, need_programs
from tare.benchmarks.contract import Workload
from tare.errors import TareError
from tare.machine import NodeSize
from tare.store import pacing as stored
from tare.study.case import Case
from tare.study.pacing import RoundSize, round_count, round_size
from tare.study.plan import Comparison
from tare.study.site import RuntimeChoice, Site

LOOP = {"benchmark": "syscalls", "name": "loop", "work": "compute", "iterations": 4_000_000}
RUNTIMES = ["apptainer-unsquash", "podman-runc", "charliecloud", "busy"]
# A runtime with a helper that never sleeps.
BUSY = """#!/bin/bash
[[ $* != *tare-resident* ]] || while kill -0 $$; do :; done 2>/dev/null &
exec ch-run "$@"
"""


@pytest.mark.parametrize(
    ("steps", "fixed", "expected"),
    [
        (4000, 0.05, ({"steps": 100}, 40)),
        (4000, 0.3, ({"steps": 400}, 10)),
        (4000, 60, ({"steps": 666}, 6)),
        (100, 0, ({"steps": 20}, 5)),
        (39, 0, ({}, 1)),
    ],
)
def test_a_round_is_the_smallest_piece_that_outlasts_the_programs_start(steps, fixed, expected):
    def seconds_of(workload):
        return fixed + workload.parameters["steps"] / 1000

    whole = Workload({"steps": steps})
    size = round_size(whole, ("steps", 20), seconds_of)
    assert (size.parameters, size.pieces) == expected
    assert size.seconds == pytest.approx(seconds_of(size.of(whole)))


@pytest.mark.parametrize(
    ("size", "launch", "rounds"),
    [
        (RoundSize({"steps": 1}, 40, 0.01), 0, 40),
        (RoundSize({"steps": 1}, 40, 0.01), 0.08, 16),
        (RoundSize({"steps": 1}, 40, 0.01), 5, 6),
        (RoundSize({"steps": 1}, 2, 0.01), 0, 6),
        (RoundSize({}, 1, 0.001), 0, 40),
        (RoundSize({}, 1, 9.0), 0, 6),
        (RoundSize({}, 1, 600.0), 0, 1),
        (RoundSize({"steps": 1}, 10, 60.0), 0, 10),
    ],
)
def test_short_runs_get_6_to_40_rounds_and_long_ones_no_more_work(size, launch, rounds):
    assert round_count(size, launch, usual=1) == rounds


def test_auto_is_another_case_and_plans_for_its_rounds():
    workload = Workload({"work": "syscall", "iterations": 10**7})
    usual, auto = Case("syscalls", workload), Case("syscalls", workload, auto_rounds=True)
    assert usual.spec == {"benchmark": "syscalls", "revision": 1}
    assert auto.spec == {**usual.spec, "rounds": "auto"}
    assert auto.block_seconds(NodeSize()) > usual.block_seconds(NodeSize())


def test_the_first_choice_holds_and_a_damaged_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = Case("startup", Workload({}), auto_rounds=True)
    comparison = Comparison(Site(), case, RuntimeChoice("control", "control"), None, 1)
    assert [stored.round_count(comparison, lambda n=n: n) for n in (8, 12)] == [8, 8]
    [file] = tmp_path.rglob("*.json")
    for damage in ("", "0", '"8"'):
        file.unlink()
        file.write_text(damage)
        with pytest.raises(TareError, match="is damaged"):
            stored.round_count(comparison, lambda: 6)


@pytest.fixture(scope="module")
def measured(new_project, measure):
    need_programs("ch-run", "ch-convert", "podman", "runc")
    project = new_project()
    wrapper = project.write("busy.sh", BUSY)
    wrapper.chmod(0o755)
    project.site(variants={"busy": {"runtime": "charliecloud", "binary": str(wrapper)}})
    startup = {"benchmark": "startup", "runtimes": ["charliecloud"], "rounds": "auto"}
    project.study({**LOOP, "rounds": "auto"}, startup, runtimes=RUNTIMES)
    measure(project)
    assert not project.evidence()
    return {(r["case"], r["spec"]["runtime"]["name"]): r for r in project.records()}


def runs_of(record, role="timed"):
    return [run for run in record["runs"] if run["role"] == role]


@pytest.mark.slow
def test_one_calibration_cuts_the_work_alike_for_all_runtimes(measured):
    records = [measured["loop", runtime] for runtime in RUNTIMES]
    assert sum(bool(runs_of(record, "calibration")) for record in records) == 1
    [pacing] = map(json.loads, {json.dumps(record["pacing"]) for record in records})
    piece = pacing["parameters"]["iterations"]
    assert piece == LOOP["iterations"] // pacing["pieces"]
    for record in records:
        timed = runs_of(record)
        assert Counter(run["side"] for run in timed[::2])["native"] == pacing["rounds"] / 2 >= 3
        assert all(run["stdout"].startswith(f"{piece} iterations") for run in timed)
        assert record["workload"]["parameters"]["iterations"] == piece


@pytest.mark.slow
def test_after_the_calibration_the_witness_sees_the_container_of_the_rounds(measured):
    for record in (measured["loop", runtime] for runtime in RUNTIMES):
        is_inside = ["tare-resident" in " ".join(r["command"]) for r in runs_of(record, "witness")]
        assert is_inside == [not runs_of(record, "calibration")] * 2
        [native], [contained] = record["witness"].values()
        assert native["namespace.mnt"] != contained["namespace.mnt"]
        assert native["sha256.bin/tare-loop"] == contained["sha256.bin/tare-loop"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damaged", "cause"),
    [("bin/tare-loop", "bin/tare-loop differs"), ("lib/libc.so.6", "the runtime exited with 127")],
)
def test_a_damaged_copy_is_refused_and_staged_anew_where_the_sides_stay_up(project, damaged, cause):
    need_programs("ch-run", "ch-convert")
    project.study({**LOOP, "rounds": "auto"}, runtimes=["charliecloud"])
    direct.measure(project)
    for file in project.stage.glob(f"images/charliecloud-syscalls-*/**/{damaged}"):
        file.write_bytes(file.read_bytes() + b"more" if "loop" in damaged else b"")
    project.study({**LOOP, "rounds": "auto"}, runtimes=["charliecloud"], blocks=2)
    assert cause in direct.measure(project)
    assert len(project.records()) == 1
    direct.measure(project)
    assert len(project.records()) == 2


@pytest.mark.slow
def test_only_a_side_that_works_while_it_waits_is_flagged(measured):
    flagged = [name for name in RUNTIMES if "idle-side-busy" in measured["loop", name]["flags"]]
    assert flagged == ["busy"]


@pytest.mark.slow
def test_start_up_gets_a_launch_for_every_run(measured):
    record = measured["startup", "charliecloud"]
    assert not record["pacing"]["stays_up"]
    assert len(runs_of(record)) >= 12
    assert not any("tare-resident" in " ".join(run["command"]) for run in record["runs"])


@pytest.mark.slow
@pytest.mark.parametrize("rounds", ["1", "auto"])
def test_the_calibration_script_plants_its_slowdowns_and_leaves_no_record(project, rounds):
    # The script fails where a block's sides did not do the iterations that it planted.
    options = ("--trials=1", "--blocks=5", f"--rounds={rounds}", "--iterations=9000")
    output = project.run(sys.executable, REPOSITORY / "scripts/calibrate.py", *options)
    assert "| paired `control` | 0% | 1 |" in output
    assert "| paired, planted | 3% | 1 |" in output
    assert not project.records()
