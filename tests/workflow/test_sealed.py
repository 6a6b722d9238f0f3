"""A record costs node-hours: what is measured once is kept, and never measured again."""

import json
import re
import shlex
import shutil

import pytest

from support.project import REPOSITORY, job_counts, measured_jobs

pytestmark = pytest.mark.slow

TABLE = "results/test/tables/overhead.tsv"
FIGURE = "results/test/figures/forest.png"
STARTUP = {"benchmark": "startup", "rounds": 1}
NOTHING = "Nothing to be done"


def fingerprints(project):
    return {file: (file.stat().st_ino, file.read_bytes()) for file in project.record_files()}


@pytest.fixture(scope="module")
def first_call(new_project):
    project = new_project()
    project.study(STARTUP, blocks=3)
    assert measured_jobs(project.snakemake()) == 3
    return project


@pytest.fixture
def project(first_call, new_project):
    """A project in which three blocks were measured."""
    return new_project().copy_from(first_call, "config", "results", ".snakemake")


def test_a_second_call_does_no_work_and_calls_nothing_stale(first_call):
    assert NOTHING in first_call.snakemake()
    lines = (line.split("\t") for line in first_call.snakemake("--summary").splitlines())
    plans = {cells[0]: cells[-1] for cells in lines if cells[0].startswith("results/")}
    assert plans[FIGURE] == plans[TABLE] == "no update"
    assert len(list(first_call.root.glob(".snakemake/tare/calls/*"))) == 1


def test_forcing_a_rule_redoes_all_after_it(project):
    jobs = job_counts(project.snakemake("--dry-run", "--forcerun", "bootstrap"))
    assert jobs.keys() == {"bootstrap", "overhead", "figure", "study_report", "all"}


def test_touching_settles_a_change_and_deleting_all_output_spares_the_records(project):
    before = fingerprints(project)
    project.study(STARTUP, blocks=3, description="changed")
    assert project.planned_jobs(rule="study_report") == 1
    project.snakemake("--touch")
    assert NOTHING in project.snakemake()
    project.snakemake("--delete-all-output")
    assert not (project.root / FIGURE).exists() and not (project.root / TABLE).exists()
    assert fingerprints(project) == before


def test_a_label_that_snakemake_reads_as_a_number_is_refused_with_the_quoting(project):
    refusal = project.snakemake("--dry-run", "--config", "site=2026.10", status=2)
    (quoted,) = shlex.split(re.search(r"site='.+'", refusal)[0])
    assert "site '2026.10'" in project.snakemake("--dry-run", "--config", quoted)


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


def test_only_what_is_new_is_measured_and_a_changed_parameter_keeps_the_old(project):
    before = fingerprints(project)
    old, new = {**STARTUP, "name": "old", "blocks": 2}, {**STARTUP, "rounds": 2, "name": "new"}
    project.study(old, new, file="other", margin="5%")
    project.snakemake("results/other/tables/overhead.tsv", "--config", "study=other")
    assert len(project.records()) == 4
    assert before.items() <= fingerprints(project).items()
    sizes = {(row["case"], row["n"]) for row in project.table(study="other")}
    assert sizes == {("old", "2"), ("new", "1")}


def test_a_truncated_and_an_edited_record_are_counted_and_the_rest_is_drawn(project):
    truncated, edited, _ = project.record_files()
    for file, content in (
        (truncated, truncated.read_bytes()[:3000]),
        (edited, edited.read_bytes().replace(b'"role": "warm-up"', b'"role": "warm-UP"')),
    ):
        file.unlink()
        file.write_bytes(content)
    before, drawn = fingerprints(project), (project.root / FIGURE).read_bytes()

    output = project.snakemake(TABLE, FIGURE, status=1)
    assert measured_jobs(output) == 0
    assert f"{truncated.name} is cut short" in output and f"{edited.name} was edited" in output
    row = project.table()[0]
    assert (row["n"], row["n_planned"], row["n_failed"]) == ("1", "3", "2")
    assert "damaged-record" in row["flags"]
    assert (project.root / FIGURE).read_bytes() != drawn
    assert fingerprints(project) == before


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
    laptop = new_project().become_bare_laptop()
    shutil.copytree(REPOSITORY / "tests/fixtures/format-1", laptop.root, dirs_exist_ok=True)
    site = ("--config", "site=fixture")
    assert measured_jobs(laptop.snakemake(*site)) == 0

    assert (laptop.root / FIGURE).stat().st_size > 0
    assert not (laptop.root / "resources").exists()
    read = {row["record"] for row in laptop.table("measurements")}
    assert read == {r["id"] for r in laptop.records() if r["kind"] == "paired"}
    assert len(read) >= 4


def test_a_record_says_what_it_is(first_call):
    record = first_call.records()[0]
    assert (record["format"], record["kind"], record["site"]) == (2, "paired", "local")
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
    output = project.snakemake(TABLE, "--config", "blocks=4", status=1)
    assert len(project.records()) == 3
    assert "kernel was '2.6.32'" in output
    assert "comes from another machine" in output
    assert "site=NAME" in output
    assert "accept_drift=true" in output

    project.snakemake(TABLE, "--config", "blocks=4", "accept_drift=true")
    assert (project.table()[0]["n"], "mixed-site" in project.table()[0]["flags"]) == ("4", True)
    assert project.planned_jobs("--config", "site=upgraded") == 3


def test_a_broken_runtime_is_not_measured_and_stops_no_other(project):
    variants = {"absent": {"runtime": "podman-runc", "binary": "no-such-podman"}}
    both = {"runtimes": ["control", "absent"], "blocks": 4, "variants": variants}
    project.study(STARTUP, **both)
    output = project.snakemake(TABLE, status=1)
    assert len(project.records()) == 4
    assert not project.evidence()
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
