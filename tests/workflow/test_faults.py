"""However a call ends, it leaves no half record, and the next one finishes the rest."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from support.project import need, need_programs, wait_until

pytestmark = pytest.mark.slow

TABLE = "results/test/tables/overhead.tsv"
NAP = "314.159"


def hanging_study(project, **keys):
    """The container's warm-up hangs while the switch exists. Only there is the folder /scratch."""
    switch = project.write("switch/hang", "")
    script = f"[[ $PWD != /scratch || ! -e {switch} ]] || {{ touch busy; sleep {NAP}; }}"
    case = {"benchmark": "command", "name": "naps", "command": ["bash", "-c", script], "rounds": 1}
    project.study({**case, **keys}, runtimes=["podman-runc"], blocks=1)
    project.site(
        runtime_flags={"podman-runc": [f"--volume={project.root}/switch:{project.root}/switch"]}
    )


def sleepers():
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", NAP]]


def scratch_folders(project):
    return list(project.stage.glob("tare-scratch-*"))


def start_hanging(project):
    need_programs("podman", "runc")
    hanging_study(project)
    snakemake = project.start_snakemake(TABLE)
    wait_until(sleepers, "the hanging container")
    return snakemake


def assert_nothing_left(project):
    assert not sleepers()
    assert not scratch_folders(project)
    assert not list(project.stage.glob("podman/overlay-containers/*/userdata"))
    assert not [file for file in project.root.glob("results/raw/**/*") if file.suffix == ".part"]


def finish(project):
    (project.root / "switch/hang").unlink()
    project.snakemake(TABLE)
    assert len(project.records()) == 1
    assert_nothing_left(project)


def test_ctrl_c(project):
    snakemake = start_hanging(project)
    assert "running here" in project.tare("status")
    assert "another snakemake is working" in project.snakemake(TABLE, status=2)
    os.killpg(snakemake.pid, signal.SIGINT)
    assert snakemake.wait(60) != 0

    assert "Traceback" not in (project.root / "background.log").read_text()
    assert not project.records()
    assert not project.evidence()
    assert_nothing_left(project)
    finish(project)


def test_kill_9(project):
    snakemake = start_hanging(project)
    os.killpg(snakemake.pid, signal.SIGKILL)
    snakemake.wait(60)
    assert not project.records()
    assert scratch_folders(project)
    finish(project)


def test_a_killed_batch_keeps_its_finished_block_and_goes_on_after_the_lost_one(project):
    switch, raw = project.write("hang", ""), project.root / "results/raw"
    is_second = f"[[ -e {switch} ]] && compgen -G '{raw}/*/*/*/*.json'"
    script = f"if {is_second}; then rm {switch}; sleep {NAP}; fi; : {{value}}"
    case = {"benchmark": "command", "name": "naps", "command": ["bash", "-c", script], "rounds": 1}
    project.study({**case, "value": [1, 2, 3]})
    snakemake = project.start_snakemake(TABLE)
    (sleeper,) = wait_until(sleepers, "the hanging run")
    (finished,) = project.record_files()
    content = finished.read_bytes()
    for process in reversed(
        [each for each in sleeper.parents() if "tare.run.jobs" in each.cmdline()]
    ):
        process.kill()

    assert snakemake.wait(180) == 1
    summary = (project.root / "background.log").read_text().partition("Tare: study")[2]
    assert "killed on" in summary
    assert finished.read_bytes() == content
    sizes = {
        row["case"]: (row["n"], row["n_failed"])
        for row in project.table()
        if row["primary"] == "true"
    }
    assert sorted(sizes.values()) == [("0", "1"), ("1", "0"), ("1", "0")]
    (log,) = project.root.glob("results/test/logs/calls/*/measure-control-1.log")
    assert log.read_text().count(": measured") == 1, "the second attempt takes only the open block"
    (lost,) = log.parent.glob("lost-*")
    assert ": measured" in lost.read_text()
    assert not sleepers()
    assert not scratch_folders(project)


def test_a_hung_benchmark(new_project):
    need_programs("podman", "runc")
    project = new_project("tare-test")
    hanging_study(project, timeout="3s")
    assert "timed out after 3 s" in project.snakemake(TABLE, status=1)
    assert not project.records()
    assert_nothing_left(project)
    hanging_study(project, timeout="1min")
    finish(project)
    assert "failed-runs" in project.table()[0]["flags"]


@pytest.fixture
def small_disk():
    """Mounts a 4 MiB filesystem at a folder."""
    need(os.geteuid() == 0, "root, to mount a small disk")
    mounted = []

    def mount(folder):
        folder.mkdir(parents=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder], check=True)
        mounted.append(folder)
        return folder

    yield mount
    for folder in mounted:
        subprocess.run(["umount", folder], check=True)


def test_a_full_scratch_disk(project, small_disk):
    disk = small_disk(project.root / "disk")
    (disk / "theirs").write_text("keep me")
    project.site(storages={"small": str(disk)})
    filling = {"benchmark": "command", "command": "dd if=/dev/zero of=big bs=1M count=8"}
    too_large = {"benchmark": "fio", "size": "1G", "storage": "small"}
    project.study(too_large, {**filling, "storage": "small"})
    output = project.snakemake(TABLE, status=1)
    assert "needs 1 GiB in" in output
    assert "free some space" in output
    assert os.listdir(disk) == ["theirs"]
    assert not project.records()


def test_a_full_results_disk(project, small_disk):
    disk = small_disk(project.root / "results/raw")
    (disk / "ballast").write_bytes(bytes(4 * 2**20 - 4096))
    project.study({"benchmark": "startup"})
    assert "No space left on device" in project.snakemake(TABLE, status=1)
    assert [file.name for file in disk.rglob("*") if file.is_file()] == ["ballast"]
    assert not scratch_folders(project)

    (disk / "ballast").unlink()
    project.snakemake(TABLE)
    assert len(project.records()) == 1


@pytest.mark.parametrize("free", [0, 100_000])
def test_a_full_disk_under_all_of_results_is_called_so(project, small_disk, free):
    disk = small_disk(project.root / "results")
    (disk / "ballast").write_bytes(bytes(4 * 2**20 - free))
    project.study({"benchmark": "command", "command": "seq 20000", "rounds": 1}, blocks=3)
    output = project.snakemake(TABLE, status=None)
    assert "No space left on device" in output
    assert "Tare itself failed" not in output


def test_drawing_while_a_call_measures_harms_neither(project):
    case = {"benchmark": "command", "command": "sleep 0.{value}", "value": [1, 2], "rounds": 1}
    project.study(case, blocks=4)
    measuring = project.start_snakemake(TABLE)
    wait_until(project.record_files, "a record")
    while measuring.poll() is None:
        project.snakemake(TABLE, "--config", "measure=false")
    assert measuring.returncode == 0, (project.root / "background.log").read_text()
    assert {row["n"] for row in project.table()} == {"4"}


def test_a_job_refuses_a_plan_that_other_code_wrote(project):
    project.study({"benchmark": "startup"})
    project.snakemake("--dry-run")
    (call,) = project.root.glob(".snakemake/tare/calls/*")
    (call / "package-digest").write_text("of an earlier release")
    job = (
        "env",
        f"TARE_CALL={call.name}",
        sys.executable,
        "-m",
        "tare.run.jobs",
        "batch.measure",
        "1",
    )
    assert "code has changed" in project.run(*job, status=1)


def test_staged_images_are_reused_and_one_target_clears_them(project):
    project.study({"benchmark": "startup", "rounds": 1}, runtimes=["podman-runc", "namespaces"])
    project.snakemake(TABLE)
    staged = {path: path.stat().st_ctime_ns for path in (project.stage / "images").iterdir()}
    project.snakemake(TABLE, "--config", "blocks=2")
    assert {path: path.stat().st_ctime_ns for path in staged} == staged != {}

    project.snakemake("clear_staged")
    assert [name for name in os.listdir(project.stage) if ".lock" not in name] == [".made-by-tare"]
    assert len(project.records()) == 4
