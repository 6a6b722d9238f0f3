"""Real blocks in turns, and the programs for which Tare has to go over to whole runs.

None may depend on a quiet machine. The rules that choose are in test_pair_checks.py.
"""

import contextlib
import os
import signal
import subprocess
import sys

import psutil
import pytest

from support import direct
from support.project import BIN, PYTHONPATH, REPOSITORY, need_programs, wait_until
from tare.analysis.overhead import overhead_table
from tare.analysis.rows.case_rows import case_rows
from tare.analysis.rows.frames import frames
from tare.records.progress import ComparisonProgress
from tare.study.load import load_plan

WORK = "for ((i = 0; i < 60000; i++)); do :; done"
# Long enough for turns on any machine.
SPIN = "end=$((${EPOCHREALTIME/.} + 250000)); while ((${EPOCHREALTIME/.} < end)); do :; done"
IN_TURNS = "[[ $PWD == */first || $PWD == */other ]]"
CLOCK = {"name": "took", "pattern": r"took (\d+)", "unit": "us"}
RUNTIMES = ["control", "charliecloud", "podman-runc"]
SCRIPTS = {
    "work": f"[[ ! -e mark ]] && touch mark && echo $PYTHONHASHSEED; ({WORK}) & wait",
    "clock": f"a=${{EPOCHREALTIME/.}}; {WORK}; echo took $((${{EPOCHREALTIME/.}} - a))",
    "sleeps": "sleep 0.5",
    "container sleeps": f"{SPIN}; ! {IN_TURNS} || [[ $PWD != /scratch* ]] || sleep 2",
    "breaks": f"trap 'exit 9' CONT; while {IN_TURNS}; do :; done; {SPIN}",
}
PYTHON = ["env", f"PYTHONPATH={PYTHONPATH}:{REPOSITORY / 'tests'}", BIN / "python"]
WHATEVER_THE_LOAD = """
from support import direct
from tare.measure import pair_checks
pair_checks.obstacles = lambda pairs, margin: ()
direct._main("measure")
"""


def case(name, script=None, **keys):
    words = ["bash", "-c", script or SCRIPTS[name]]
    return {"benchmark": "command", "name": name, "command": words, "rounds": 1, **keys}


def found_in(project):
    """By case and runtime: the record, and the rows by metric."""
    assert not project.evidence()
    with contextlib.chdir(project.root):
        tables = frames(case_rows(map(ComparisonProgress.of, load_plan({}).comparisons), {}))
    rows = overhead_table(tables["measurements"], tables["comparisons"]).to_dict("records")
    found = {(r["case"], r["spec"]["runtime"]["name"]): (r, {}) for r in project.records()}
    for row in rows:
        found[row["case"], row["runtime"]][1][row["metric"]] = row
    return found


@pytest.fixture(scope="module")
def measured(new_project):
    """In turns, with nothing that they measure ending them."""
    need_programs("ch-run", "ch-convert", "podman", "runc")
    project = new_project()
    project.study(
        case("work", runtimes=RUNTIMES, rounds=2),
        case("clock", metrics=[CLOCK]),
        case("ranks", WORK, ranks_per_node=2, pmi="none"),
        runtimes=["charliecloud"],
        pairing="turns",
    )
    print(project.run(*PYTHON, "-c", WHATEVER_THE_LOAD))
    return found_in(project)


@pytest.fixture(scope="module")
def chosen(new_project, measure):
    """Programs whose obstacles show at any load."""
    need_programs("ch-run", "ch-convert")
    project = new_project()
    project.study(
        *(case(name) for name in ("sleeps", "container sleeps", "breaks")),
        case("forced", SCRIPTS["sleeps"], pairing="turns"),
        case("whole", "true", pairing="whole"),
        runtimes=["charliecloud"],
    )
    measure(project)
    return found_in(project)


def runs_of(record, role="timed"):
    return [run for run in record["runs"] if run["role"] == role]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_sides_take_turns_each_in_its_own_folder_and_with_the_same_luck(measured, runtime):
    record, rows = measured["work", runtime]
    assert (rows["work_time"]["pairing"], rows["work_time"]["primary"]) == ("turns", True)
    assert [pair["role"] for pair in record["pairing"]["pairs"]] == [
        "check",
        "trial",
        *["timed"] * 2,
    ]
    first, second, third, fourth = (run["stdout"].split()[0] for run in runs_of(record))
    assert first == second != third == fourth
    assert all(run["work_ns"] < run["wall_ns"] and not run["stderr"] for run in runs_of(record))
    start = rows["start_time"]
    assert start["verdict"] == "descriptive"
    assert rows["wall_time"]["value"] == pytest.approx(
        rows["work_time"]["value"] + start["value"] / 1000
    )


def test_the_control_runs_a_copy_of_its_own(measured):
    runs = runs_of(measured["work", "control"][0])
    assert {run["side"] for run in runs if "--copy" in run["command"]} == {"runtime"}


def test_a_programs_own_clock_runs_on_but_the_table_has_its_time_alone(measured):
    record, rows = measured["clock", "charliecloud"]
    in_turns = runs_of(record) + runs_of(record, "trial")
    assert any(int(run["stdout"].split()[1]) > run["work_ns"] / 1000 for run in in_turns)
    [alone] = (run for run in runs_of(record, "check") if run["side"] == "native")
    assert rows["took"]["native"] == pytest.approx(int(alone["stdout"].split()[1]))
    assert rows["took"]["pairing"] == "turns"


def test_ranks_take_turns_together(measured):
    assert all("turn_ns" in run for run in runs_of(measured["ranks", "charliecloud"][0]))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("sleeps", "the program waits"),
        ("container sleeps", "waits"),
        ("breaks", "exited with 9"),
        ("whole", "it was asked for"),
    ],
)
def test_where_turns_are_not_valid_the_runs_are_whole_and_the_row_says_why(chosen, name, reason):
    record, rows = chosen[name, "charliecloud"]
    assert not any("turn_ns" in run for run in runs_of(record))
    assert (rows["work_time"]["pairing"], rows["work_time"]["verdict"]) == ("whole", "too-few")
    assert reason in rows["work_time"]["pairing_reason"]


def test_turns_that_were_asked_for_and_are_not_valid_are_withheld(chosen):
    row = chosen["forced", "charliecloud"][1]["work_time"]
    assert (row["verdict"], row["reason"].split(":")[0]) == ("withheld", "turns-not-valid")
    assert "the program waits" in row["note"]


def _with_word(word):
    return [
        p for p in psutil.process_iter(["cmdline"]) if word in " ".join(p.info["cmdline"] or ())
    ]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_driver_that_is_killed_or_interrupted_leaves_no_process(project, number):
    need_programs("ch-run", "ch-convert")
    word = f"mark-{os.getpid()}-{number}"
    script = f"while {IN_TURNS}; do :; done # {word}"
    project.study(case("endless in turns", script, pairing="turns"), runtimes=["charliecloud"])
    words = ["env", "--default-signal", *PYTHON, "-m", direct.__name__, "measure"]
    driver = subprocess.Popen(**project._call(words), stdout=subprocess.DEVNULL)

    def in_turns():
        with contextlib.suppress(psutil.Error):
            shells = [each for each in _with_word(word) if each.name() == "bash"]
            return len(shells) == 2 and psutil.STATUS_STOPPED in {each.status() for each in shells}

    wait_until(in_turns, "the turns")
    driver.send_signal(number)
    driver.wait(60)
    wait_until(lambda: not _with_word(word), "the end of both sides", 20)


def test_a_run_that_hangs_in_turns_is_ended_and_the_rest_runs_whole(project, measure):
    script = f"[[ $PWD != */first ]] || sleep 1000; {SPIN}"
    project.study(case("hangs", script, timeout="6s"))
    measure(project)
    [record] = project.records()
    assert "timed out" in record["pairing"]["reason"]
    assert not _with_word("*/first ]] || sleep 1000")


def test_the_calibration_script_plants_its_slowdowns_and_leaves_no_record(project):
    # The script fails where a block's sides did not do the iterations that it planted.
    options = ("--trials=1", "--blocks=5", "--rounds=1", "--iterations=9000")
    output = project.run(sys.executable, REPOSITORY / "scripts/calibrate.py", *options)
    assert "| paired `control` | 0% | 1 |" in output
    assert "| paired, planted | 3% | 1 |" in output
    assert not project.records()
