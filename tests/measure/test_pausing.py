"""Programs that stay up between rounds: the protocol, the arithmetic, and a real sliced STREAM."""

import os
import signal
import socket
import struct
import subprocess
from contextlib import ExitStack, chdir
from dataclasses import replace

import psutil
import pytest

from support.project import need_programs
from tare.benchmarks.contract import Workload
from tare.benchmarks.stream.benchmark import BENCHMARK as STREAM
from tare.images.recipe import PROGRAMS
from tare.machine import NodeSize
from tare.measure.timing import memory_file, text_of
from tare.study.case import COLD, Case
from tare.study.pacing import finest_size

DEFAULTS = {name: schema["default"] for name, schema in STREAM.parameters.items()}
SLICED = Workload({**DEFAULTS, "sliced": True})
COUNTER = 'for run in 1 2 3 4; do echo "$$ $run"; echo "note $run" >&2; kill -STOP $$; done; exit 7'


@pytest.fixture
def ask(tmp_path):
    """Asks `tare-resident` for a run, of COUNTER as a rule. `ask.hang_up` ends it."""
    need_programs("gcc")
    subprocess.run(["gcc", PROGRAMS / "resident.c", "-o", tmp_path / "resident"], check=True)
    with ExitStack() as stack, chdir(tmp_path):
        listener = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        listener.bind("socket")
        listener.listen()
        words = ["./resident", "--pausing", "socket"]
        stack.enter_context(subprocess.Popen(words))
        connection = stack.enter_context(listener.accept()[0])

        def run(words=("bash", "-c", COUNTER)):
            request = "".join(f"{word}\0" for word in words).encode()
            with memory_file() as stdout, memory_file() as stderr:
                socket.send_fds(connection, [request], [stdout.fileno(), stderr.fileno()])
                [status] = struct.unpack("i", connection.recv(4))
                return os.waitstatus_to_exitcode(status), text_of(stdout), text_of(stderr)

        run.hang_up = stack.close
        yield run


def test_one_process_does_all_runs_and_each_gets_its_own_output(ask):
    runs = [ask() for _ in range(5)]
    pid = runs[0][1].split()[0]
    assert runs[:4] == [(0, f"{pid} {run}\n", f"note {run}\n") for run in (1, 2, 3, 4)]
    assert runs[4] == (7, "", "")


def test_other_programs_can_run_first_and_their_words_stay_whole(ask):
    assert ask(["printf", "<%s>", "two words", "", "$é"]) == (0, "<two words><><$é>", "")
    assert ask(["false"]) == (1, "", "")
    assert ask()[1].split()[1] == "1"


def test_a_run_that_nobody_asked_for_is_left_out(ask):
    program = psutil.Process(int(ask()[1].split()[0]))
    # Slurm does this to every process of a job that it resumes.
    program.send_signal(signal.SIGCONT)
    while program.status() != psutil.STATUS_STOPPED:
        pass
    assert ask() == (0, f"{program.pid} 3\n", "note 3\n")


def test_the_paused_program_ends_when_the_driver_hangs_up(ask):
    program = psutil.Process(int(ask()[1].split()[0]))
    assert program.status() == psutil.STATUS_STOPPED
    ask.hang_up()
    assert not program.is_running()


@pytest.mark.parametrize(("whole", "each", "pieces"), [(120, 3, 40), (100, 3, 33), (10, 2, 5)])
def test_the_programs_start_sets_no_limit_to_the_cutting(whole, each, pieces):
    size = finest_size(Workload({"steps": whole}), ("steps", 2), lambda workload: 60.0)
    assert (size.parameters, size.pieces) == ({"steps": each}, pieces)


def test_the_usual_stream_keeps_its_id_and_never_pauses():
    case = Case("stream", Workload(DEFAULTS))
    assert case.spec == {"benchmark": "stream", "revision": 1}
    assert not replace(case, auto_rounds=True).pauses


@pytest.mark.parametrize(
    "obstacle", [{"auto_rounds": False}, {"cache": COLD}, {"counters": True}, {"storage": "home"}]
)
def test_memory_is_asked_for_both_sides_only_where_both_stay_up(obstacle):
    pausing = Case("stream", SLICED, auto_rounds=True)
    other = replace(pausing, **obstacle)
    assert pausing.pauses
    assert not other.pauses
    assert pausing.needs(NodeSize()).memory == 2 * other.needs(NodeSize()).memory


@pytest.fixture(scope="module")
def measured(new_project, measure):
    need_programs("ch-run", "ch-convert", "podman", "runc")
    project = new_project()
    case = {"benchmark": "stream", "sliced": True, "repetitions": 20, "threads": "all"}
    project.study(
        {**case, "name": "paused", "rounds": "auto"},
        {**case, "name": "anew", "rounds": 1, "runtimes": ["charliecloud"]},
        runtimes=["charliecloud", "podman-runc"],
    )
    measure(project)
    assert not project.evidence()
    return {(r["case"], r["spec"]["runtime"]["name"]): r for r in project.records()}


def timed_runs(record):
    return [run for run in record["runs"] if run["role"] == "timed"]


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["charliecloud", "podman-runc"])
def test_the_threads_of_a_paused_side_do_not_spin(measured, runtime):
    record = measured["paused", runtime]
    assert record["pacing"]["pauses"]
    assert len(timed_runs(record)) == 2 * 10
    assert all(run["command"][-2:] == ["2", "pausing"] for run in timed_runs(record))
    assert "idle-side-busy" not in record["flags"]


@pytest.mark.slow
@pytest.mark.parametrize(("case", "repetitions"), [("paused", "2"), ("anew", "20")])
def test_a_sliced_run_gives_triad_alone(measured, case, repetitions):
    record = measured[case, "charliecloud"]
    parsed = STREAM.read(SLICED, timed_runs(record)[-1])
    assert not parsed.error
    assert [reading.metric.name for reading in parsed.readings] == ["triad", "threads"]
    assert parsed.settings["repetitions"] == repetitions
