"""One call with a fault in nearly every case, and awkward text. Each fault costs only itself."""

from types import SimpleNamespace

import pytest

from support.project import measured_jobs

pytestmark = pytest.mark.slow

SITE = "2026.10"
BRACES = "{wildcards.x} {a,b} {"


def command(name, script, **keys):
    return {"benchmark": "command", "name": name, "command": ["bash", "-c", script], **keys}


@pytest.fixture(scope="module")
def call(new_project):
    project = new_project()
    (project.root / "deck").mkdir()
    (project.root / "deck/mesh").symlink_to("nowhere")
    (project.root / "lost").symlink_to("nowhere")
    programs = {"corrupt": {"image": str(project.write("corrupt.tar", "not an archive"))}}
    project.study(
        command("good", f"echo '{BRACES}'", rounds=1),
        command("failing", "echo no $$ >&2; exit 7", blocks=3),
        command("unbuilt", "true", program="corrupt"),
        command("dangling", "true", input="./lost"),
        command("dangling inside", "true", input="./deck"),
        programs=programs,
        description=f"Sizes {BRACES}",
        figures={"forest": {"kind": "forest", "caption": f"Caption {BRACES}"}},
    )
    output = project.snakemake("--no-hooks", "--config", f"site=!!str {SITE}", status=1)
    running, _, summary = output.partition("\nTare: study")
    rows = {row["case"]: row for row in project.table() if row["primary"] == "true"}
    return SimpleNamespace(project=project, running=running, summary=summary, rows=rows)


def test_the_good_case_is_measured_and_drawn(call):
    assert {name for name, row in call.rows.items() if row["n"] != "0"} == {"good"}
    assert len(call.rows) == 5
    for name in ("figures/forest.png", "report.html"):
        assert (call.project.root / "results/test" / name).stat().st_size
    assert "Missing: 6 of 7 blocks" in call.summary


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("unbuilt", "could not be made"),
        ("dangling", "lost"),
        ("dangling inside", "mesh"),
        ("failing", "exited with 7"),
    ],
)
def test_each_gap_is_named_with_its_cause(call, case, cause):
    assert cause in call.summary.partition(f"  {case} under control: ")[2].splitlines()[1]
    assert "missing-blocks" in call.rows[case]["flags"]
    assert cause in call.rows[case]["note"]
    assert int(call.rows[case]["n_failed"])


def test_a_failed_build_keeps_its_log_and_leaves_no_image(call):
    logs = call.project.root.glob("resources/**/payload/*.log")
    assert any("corrupt.tar" in log.read_text() for log in logs)
    built = call.project.root.glob("resources/images/*/*.tar")
    assert all(file.stat().st_size for file in built)


def test_a_comparison_stops_after_two_failures_with_one_cause(call):
    project, row = call.project, call.rows["failing"]
    evidence = [each for each in project.evidence() if each.get("case") == "failing"]
    assert [each["runs"][-1]["exit_code"] for each in evidence] == [7, 7]
    assert (row["n"], row["n_planned"], row["n_failed"]) == ("0", "3", "2")
    status = project.tare("status", "--site", SITE)
    assert ["failing", "control", "0", "0", "2", "1"] in map(str.split, status.splitlines())
    assert "exited with 7" in status


def test_a_failure_is_shown_while_the_call_runs(call):
    _, told, afterwards = call.running.partition("tare: failing under control, block ")
    assert told
    assert "exited with 7" in afterwards.splitlines()[0]
    assert "Join the tables" in afterwards
    assert "tare: a build failed: " in call.running
    assert " blocks done, " in call.running
    assert measured_jobs(call.running) == 3


def test_a_site_label_that_looks_like_a_number_stays_as_typed(call):
    assert [folder.name for folder in call.project.root.glob("results/raw/*")] == [SITE]
    assert {row["site"] for row in call.rows.values()} == {SITE}


def test_braces_stay_text(call):
    (record,) = call.project.records()
    assert record["runs"][-1]["stdout"] == f"{BRACES}\n"
    page = (call.project.root / "results/test/report.html").read_text()
    assert f"Sizes {BRACES}" in page and f"Caption {BRACES}" in page
