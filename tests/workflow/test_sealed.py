"""A record costs node-hours: what is measured once is kept, and never measured again."""

import json
import shutil

import pytest

from support.project import REPOSITORY

TABLE = "results/test/tables/overhead.tsv"
FIGURE = "results/test/figures/forest.png"
STARTUP = {"benchmark": "startup", "rounds": 1}
FAILING = {"benchmark": "command", "name": "bad", "command": "bash -c 'echo no $$ >&2; exit 7'"}
NOTHING = "Nothing to be done"


def fingerprints(project):
    return {file: (file.stat().st_ino, file.read_bytes()) for file in project.record_files()}


def measured_jobs(output):
    return output.count("rule measure:")


def bare_laptop(new_project):
    """With no image, and no runtime or Slurm on PATH."""
    laptop = new_project(wrapper=[])
    (laptop.root / "resources").unlink()
    (laptop.root / "bin").mkdir()
    for program in ("bash", "sh", "which", "find", "rm"):
        (laptop.root / "bin" / program).symlink_to(shutil.which(program))
    laptop.environment["PATH"] = str(laptop.root / "bin")
    return laptop


@pytest.fixture(scope="module")
def first_call(new_project):
    project = new_project()
    project.study(STARTUP, blocks=3)
    assert measured_jobs(project.snakemake()) == 3
    return project


@pytest.fixture
def project(first_call, new_project):
    """A project in which three blocks were measured."""
    project = new_project()
    for name in ("config", "results", ".snakemake"):
        shutil.copytree(first_call.root / name, project.root / name, dirs_exist_ok=True)
    return project


def test_a_second_call_does_no_work_and_still_says_what_was_found(first_call):
    output = first_call.snakemake()
    assert NOTHING in output
    assert "control" in output
    assert "results/test/figures/" in output


def test_forcing_everything_measures_nothing(project):
    before = fingerprints(project)
    assert measured_jobs(project.snakemake("--forceall", TABLE)) == 0
    assert fingerprints(project) == before


def test_a_figure_alone_notices_a_deleted_record_and_gets_only_that(project):
    project.record_files()[1].unlink()
    kept = fingerprints(project)
    assert measured_jobs(project.snakemake(FIGURE)) == 1
    assert len(project.records()) == 3
    assert kept.items() <= fingerprints(project).items()
    assert NOTHING in project.snakemake(FIGURE)


def test_only_what_is_new_is_planned(project):
    assert project.planned_jobs("--config", "blocks=5") == 2
    project.study(STARTUP, blocks=3, runtimes=["control", "namespaces"])
    assert project.planned_jobs() == 3
    project.study(STARTUP, blocks=2, file="other", margin="5%")
    assert project.planned_jobs("--config", "study=other") == 0


def test_a_changed_parameter_gives_new_records_beside_the_old(project):
    before = fingerprints(project)
    project.study({**STARTUP, "rounds": 2})
    project.snakemake(TABLE)
    assert len(project.records()) == 4
    assert before.items() <= fingerprints(project).items()
    assert {row["n"] for row in project.table()} == {"1"}


def test_editing_a_parser_or_a_figure_launches_no_benchmark(project):
    (project.root / "workflow").unlink()
    shutil.copytree(REPOSITORY / "workflow", project.root / "workflow")
    project.environment["PYTHONPATH"] = str(project.root / "workflow")
    parser = project.root / "workflow/tare/benchmarks/startup/benchmark.py"
    parser.write_text(parser.read_text().replace('"exit"', '"leave"'))
    with (project.root / "workflow/tare/present/style.py").open("a") as figure_code:
        figure_code.write("# edited\n")
    assert measured_jobs(project.snakemake(FIGURE, TABLE)) == 0
    assert "leave" in {row["metric"] for row in project.table()}


def test_stored_records_of_format_1_draw_on_a_bare_laptop_and_plan_no_job(new_project):
    laptop = bare_laptop(new_project)
    shutil.copytree(REPOSITORY / "tests/fixtures/format-1", laptop.root, dirs_exist_ok=True)
    site = ("--config", "site=fixture")
    assert laptop.planned_jobs(*site) == 0
    laptop.snakemake(*site)

    assert (laptop.root / FIGURE).stat().st_size > 0
    assert not (laptop.root / "resources").exists()
    read = {row["record"] for row in laptop.table("measurements")}
    assert read == {r["id"] for r in laptop.records() if r["kind"] == "paired"}
    assert len(read) >= 4


def test_a_record_says_what_it_is(first_call):
    record = first_call.records()[0]
    assert (record["format"], record["kind"], record["site"]) == (1, "paired", "local")
    assert record["id"] in first_call.record_files()[0].name
    assert record["allocation"]["hosts"]
    assert record["started"].endswith("+00:00")
    assert [run["role"] for run in record["runs"]] == ["witness"] * 2 + ["warm-up"] * 2 + [
        "timed"
    ] * 2
    assert "PYTHONPATH" not in json.dumps(record)


def test_drift_is_pointed_out_refused_or_accepted_and_flagged(project):
    facts = project.root / "results/sites/local/facts/machine.json"
    changed = {**json.loads(facts.read_text()), "kernel": "2.6.32"}
    facts.unlink()
    facts.write_text(json.dumps(changed))
    assert "kernel was '2.6.32'" in project.snakemake(TABLE)

    output = project.snakemake(TABLE, "--config", "blocks=4", status=1)
    assert measured_jobs(output) == 0
    assert "site=NAME" in output
    assert "accept_drift=true" in output

    project.snakemake(TABLE, "--config", "blocks=4", "accept_drift=true")
    assert "mixed-site" in project.table()[0]["flags"]
    assert project.planned_jobs("--config", "site=upgraded") == 3


def test_failed_blocks_stay_missing_are_counted_and_stop_after_two(project):
    project.study(STARTUP, {**FAILING, "blocks": 6}, blocks=3)
    output = project.snakemake(status=1)

    assert measured_jobs(output) == 2
    assert "exited with 7" in output
    assert len(project.records()) == 3
    assert [e["runs"][-1]["exit_code"] for e in project.evidence()] == [7, 7]
    gap = next(row for row in project.table() if row["case"] == "bad")
    assert (gap["n"], gap["n_planned"], gap["n_failed"]) == ("0", "6", "2")
    assert (project.root / FIGURE).stat().st_mtime > project.record_files()[0].stat().st_mtime
    status = project.tare("status")
    assert status.splitlines()[4].split() == ["total", "3", "0", "2", "4"]
    assert "exited with 7" in status
    assert "To come: 6 jobs" in project.tare("plan")


def test_a_broken_runtime_is_not_queued_and_stops_no_other(project):
    variants = {"absent": {"runtime": "podman-runc", "binary": "no-such-podman"}}
    both = {"runtimes": ["control", "absent"], "blocks": 4, "variants": variants}
    project.study(STARTUP, **both)
    output = project.snakemake(TABLE, status=1)
    assert measured_jobs(output) == 1
    assert "no-such-podman is not installed" in output

    project.study(STARTUP, **both, skip_unavailable=True)
    assert "absent: no-such-podman is not installed" in project.snakemake(TABLE)
    assert {row["runtime"] for row in project.table()} == {"control"}
    assert NOTHING in project.snakemake(TABLE)
    assert project.planned_jobs("--config", "recheck=true") == 4


def test_measure_false_draws_what_exists_and_says_what_is_missing(project):
    output = project.snakemake(TABLE, "--config", "blocks=5", "measure=false")
    assert "Missing: 2 of 5 blocks" in output
    assert len(project.records()) == 3
    assert (project.table()[0]["n"], project.table()[0]["n_planned"]) == ("3", "5")


def test_a_dry_run_for_slurm_needs_nothing_builds_nothing_and_names_every_job(new_project):
    project = bare_laptop(new_project)
    project.study({"benchmark": "stream", "threads": 64}, runtimes=["podman-crun"], blocks=3)
    project.site(account="physics")
    output = project.snakemake("--profile", "slurm", "--dry-run", "--config", "study=test")

    job = next(text for text in output.split("\nrule ") if "block=3" in text)
    assert "case=stream-threads-64, runtime=podman-crun" in job
    for resource in (
        "cpus_per_task=64",
        "slurm_account=physics",
        "--exclusive",
        "mem_mb=",
        "runtime=",
    ):
        assert resource in job.partition("resources:")[2]
    assert not {"resources", "results"} & {path.name for path in project.root.iterdir()}
