"""Lines between the runs of one log, which may show that they are of different runtimes."""

from pathlib import Path

import pytest

from parsers.samples import FIO_TEXT, IOR, OSU, SAMPLES, STREAM
from tare.cli import main

every_program = pytest.mark.parametrize(
    "output", [*SAMPLES.values(), FIO_TEXT], ids=[*SAMPLES, "fio text"]
)


@pytest.fixture
def imported(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*parts):
        Path("job.out").write_text("Job 7 on host n1\n" + "\n".join(parts))
        return main(
            ["import", "--site=lab", "--runtime=native", "job.out"]
        ), capsys.readouterr().err

    return call


@every_program
def test_a_log_of_two_runtimes_is_refused(imported, output):
    status, error = imported("Bare metal:", output, "-----\n+ apptainer exec a.sif ./a\n", output)
    assert status == 2 and "'Bare metal:', '+ apptainer exec a.sif ./a'" in error
    assert not Path("results").exists()


def test_the_label_may_stand_above_a_counter_or_another_program(imported):
    runs = ["run 1", STREAM, "run 2", STREAM]
    assert imported("## NATIVE", *runs, "## PODMAN", *runs)[0] == 2
    assert imported("native", STREAM, "docker", OSU)[0] == 2


@every_program
@pytest.mark.parametrize(
    "labels", [("ohne Container", "im Abbild"), ("[A]", "[B]"), ("docker 20.10", "docker 24.0")]
)
def test_other_labels_are_quoted_in_a_warning(imported, output, labels):
    status, error = imported(labels[0], output, labels[1], output)
    assert status == 0 and f"'{labels[0]}', '{labels[1]}'" in error


def test_a_label_above_only_the_second_run_is_quoted(imported):
    assert "'now in docker'" in imported(STREAM, "now in docker", STREAM)[1]


@every_program
@pytest.mark.parametrize(
    "labels",
    [
        ("=== Run 1 of 2 ===", "=== Run 2 of 2 ==="),
        ("first trial, native", "second trial, native"),
        ("Sat Jan 31 23:59:00 UTC 2026", "Sun Feb  1 00:01:00 UTC 2026"),
        ("", ""),
    ],
)
def test_labels_that_count_runs_cause_nothing(imported, output, labels):
    assert imported(labels[0], output, labels[1], output) == (0, "")


def test_labels_of_different_work_cause_nothing(imported):
    other = IOR.replace("32 MiB", "64 MiB")
    assert imported(*["small files", IOR, "large files", other] * 2) == (0, "")
