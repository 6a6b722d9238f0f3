"""Real records, damaged in each way. A bad record costs its own block and nothing else."""

import copy
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tare.analysis.rows.case_rows import case_rows, imported_rows
from tare.base import hashing
from tare.base.errors import TareError
from tare.records import checked, record
from tare.records.evidence import likeness, store_evidence
from tare.records.progress import ComparisonProgress, ImportedProgress, Progress
from tare.study.load import load_plan

FORMAT_1, FORMAT_2 = "format-1-study", "format-2"
_plans = {}


def plan(**settings):
    """The two fixtures begin with the same comparisons, and loading takes longer than a test."""
    key = Path("config/studies/test.yaml").read_text(), *settings.items()
    if key not in _plans:
        _plans[key] = load_plan(settings)
    return _plans[key]


def victim():
    """The second block of startup under control."""
    return plan().comparisons[0].blocks[1]


def rewrite(path, content):
    path.unlink()
    path.write_bytes(content)


def edit(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    rewrite(path, json.dumps(content).encode())


def with_another_digit(path):
    def next_digit(match):
        return match[1] + str((int(match[2]) + 1) % 10).encode() + b","

    return re.sub(rb'("wall_ns": \d+)(\d),', next_digit, path.read_bytes())


def remeasure(path, change):
    """As if the driver had written it so."""
    content = json.loads(path.read_bytes())
    change(content)
    path.unlink()
    if content["format"] == 1:
        path.write_text(json.dumps(content))
    else:
        record.publish(path, content)


def other_kernel(content):
    content["allocation"]["nodes"][0]["kernel"] = "2.6.32"


def dangle(path):
    path.unlink()
    path.symlink_to("gone")


def replace_by(path, source):
    rewrite(path, source.read_bytes())


def from_another_runtime(path):
    replace_by(path, plan().comparisons[1].blocks[1].record)


FAULTS = {
    "truncated": (lambda p: rewrite(p, p.read_bytes()[:4000]), "is cut short"),
    "empty": (lambda p: rewrite(p, b""), "is cut short"),
    "not a mapping": (lambda p: rewrite(p, b"[1]"), "shape"),
    "dangling link": (dangle, "cannot be read"),
    "no runs": (lambda p: edit(p, lambda r: r.pop("runs")), "`runs`"),
    "empty runs": (lambda p: remeasure(p, lambda r: r["runs"].clear()), "no timed run"),
    "a run lost": (lambda p: remeasure(p, lambda r: r["runs"].pop()), "lacks the run of one side"),
    "spec edited": (lambda p: edit(p, lambda r: r["spec"].update(rounds=9)), "was edited"),
    "evidence": (lambda p: edit(p, lambda r: r.update(kind="failed")), "not the record of"),
    "newer format": (lambda p: edit(p, lambda r: r.update(format=3)), "record format 3"),
    "other block": (lambda p: replace_by(p, next(p.parent.glob("001-*"))), "control/001-"),
    "other runtime": (from_another_runtime, "charliecloud/002-"),
    "other site": (lambda p: remeasure(p, lambda r: r.update(site="emmy")), "results/raw/emmy/"),
    "other machine": (lambda p: remeasure(p, other_kernel), "its kernel is '2.6.32'"),
}
DIGEST_FAULTS = {
    "edited at equal size": (lambda p: rewrite(p, with_another_digit(p)), "match its digest"),
    "digest removed": (lambda p: edit(p, lambda r: r.pop("digest")), "match its digest"),
    "passed off as old": (lambda p: edit(p, lambda r: r.update(format=1)), "match its digest"),
    "flag added": (lambda p: edit(p, lambda r: r["flags"].append("mixed-site")), "its digest"),
}


@pytest.mark.parametrize(
    ("fixture", "fault"),
    [*((FORMAT_1, name) for name in FAULTS), *((FORMAT_2, f) for f in FAULTS | DIGEST_FAULTS)],
)
def test_a_bad_record_is_a_counted_gap_and_is_not_measured_again(
    open_fixture, tare, fixture, fault
):
    open_fixture(fixture)
    block, (spoil, cause) = victim(), (FAULTS | DIGEST_FAULTS)[fault]
    spoil(block.record)

    progress = Progress(plan())
    (gap,) = progress.gaps()
    assert [each.number for each in gap.done] == [1, 3, 4, 5]
    assert list(gap.damaged) == [block]
    assert progress.to_measure() == []
    error = gap.damaged[block]
    assert error.cause.startswith(f"{block.record} ")
    assert cause in error.cause

    rows = case_rows([gap], {})
    assert {row["block"] for row in rows["measurements"] + rows["runs"]} == {"1", "3", "4", "5"}
    (row,) = rows["comparisons"]
    assert (row["n_planned"], row["n_failed"], row["flags"]) == (5, 1, "damaged-record")
    assert cause in row["note"]
    output = tare("verify", status=1)
    assert str(error) in output
    assert ", 1 damaged." in output


def test_status_names_it_and_the_printed_command_sets_it_aside(open_fixture, tare):
    open_fixture(FORMAT_2)
    block = victim()
    for content in (b"first", b"second"):
        block.record.unlink(missing_ok=True)
        block.record.write_bytes(content)
        status = tare("status")
        header, row = (line.split() for line in status.splitlines()[1:3])
        assert (header[-1], row[-5:]) == ("damaged", ["4", "0", "0", "0", "1"])
        subprocess.run(["sh", "-c", re.search("set it aside: (.*)", status)[1]], check=True)
    kept = sorted(record.SET_ASIDE.rglob("002-*"))
    assert [file.read_bytes() for file in kept] == [b"first", b"second"]
    assert [each.missing for each in Progress(plan()).to_measure()] == [[block]]
    assert "0 damaged" in tare("verify")


def _places(value, trail=()):
    """Every key, and the last entry of every list."""
    children = value.items() if isinstance(value, dict) else []
    if isinstance(value, list) and value:
        children = [(-1, value[-1])]
    for key, child in children:
        yield (*trail, key)
        if trail[:1] != ("witness",) or len(trail) < 2:
            yield from _places(child, (*trail, key))


def test_no_missing_key_or_wrong_type_in_format_1_stops_the_tables(open_fixture):
    open_fixture(FORMAT_1)
    comparison = plan(blocks="1").comparisons[-1]
    path = comparison.blocks[0].record
    whole, refused = json.loads(path.read_bytes()), set()
    for *parents, key in _places(whole):
        for wrong in ("absent", None, "x", [[]]):
            content = holder = copy.deepcopy(whole)
            for parent in parents:
                holder = holder[parent]
            holder[key] = wrong
            if wrong == "absent":
                del holder[key]
            rewrite(path, json.dumps(content).encode())
            (row,) = case_rows([ComparisonProgress.of(comparison)], {})["comparisons"]
            if row["n_failed"]:
                refused.add(key)
    assert {"runs", "stdout", "wall_ns", "files", "hosts", "kernel", "series", "started"} <= refused


def test_other_line_ends_and_key_order_are_no_edit(open_fixture):
    open_fixture(FORMAT_2)
    before, path = Progress(plan()).digest(), victim().record
    text = json.dumps(json.loads(path.read_bytes()), indent=4, sort_keys=True)
    rewrite(path, text.replace("\n", "\r\n").encode())
    assert Progress(plan()).digest() == before


@pytest.mark.parametrize("fixture", [FORMAT_1, FORMAT_2])
def test_an_edit_that_keeps_size_and_time_changes_the_digest(open_fixture, monkeypatch, fixture):
    open_fixture(fixture)
    monkeypatch.setattr(hashing, "SETTLED_SECONDS", 0)
    path, before = victim().record, [each.digest() for each in Progress(plan())]
    was, edited = path.stat(), with_another_digit(path)
    path.chmod(0o644)
    while path.stat().st_ctime_ns == was.st_ctime_ns:
        path.touch()
    path.write_bytes(edited)
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert path.stat().st_size == was.st_size

    after = [each.digest() for each in Progress(plan())]
    assert after[0] != before[0]
    assert after[1:] == before[1:]


def test_settled_records_are_read_once_and_the_memory_may_be_lost(open_fixture, monkeypatch):
    open_fixture(FORMAT_2)
    monkeypatch.setattr(hashing, "SETTLED_SECONDS", 3600)
    digest = Progress(plan()).digest()
    assert not checked.MEMORY.exists()

    read = []
    monkeypatch.setattr(hashing, "SETTLED_SECONDS", 0)
    monkeypatch.setattr(checked, "read_paired", lambda p: read.append(p) or record.read_paired(p))
    assert Progress(plan()).digest() == Progress(plan()).digest() == digest
    assert len(read) == len(plan().blocks)

    for file in checked.MEMORY.rglob("*.json"):
        file.write_text("{")
    assert Progress(plan()).digest() == digest
    shutil.rmtree(".snakemake")
    Path(".snakemake").write_text("a file, so that nothing can be written below")
    assert Progress(plan()).digest() == digest


@pytest.mark.parametrize("has_facts", [True, False])
def test_a_second_machine_under_one_label_is_not_pooled(open_fixture, tare, has_facts):
    open_fixture(FORMAT_2)
    newest = max(plan().blocks, key=lambda block: record.read_paired(block.record).started)
    remeasure(newest.record, other_kernel)
    if not has_facts:
        shutil.rmtree("results/sites")
    assert [list(each.damaged) for each in Progress(plan()).gaps()] == [[newest]]
    output = tare("verify", status=1)
    assert "2 machines share this label" in output
    assert re.search(r"2\.6\.32, \w+: 1 record", output)

    accepted = Progress(plan(accept_drift="true"))
    assert accepted.gaps() == []
    assert [row["flags"] for row in case_rows(accepted, {})["comparisons"]].count("mixed-site") == 1

    remeasure(newest.record, lambda content: content["flags"].append("mixed-site"))
    assert Progress(plan()).gaps() == []
    assert "1 record(s) were measured with accept_drift" in tare("verify")


def test_verify_finds_what_no_study_asks_for(open_fixture, tare):
    open_fixture(FORMAT_2)
    path = victim().record
    shutil.rmtree("config")
    strays = [path.with_name("002 copy.json"), Path("results/raw/x.json")]
    for stray in strays:
        shutil.copy(path, stray)
    path.with_name(".0123.part").write_text("a draft")
    shutil.copytree(path.parent, "results/raw/renamed/startup/control")
    rewrite(Path("results/sites/fixture/facts/machine.json"), b"{")

    output = tare("verify", status=1)
    assert f"mv '{strays[0]}' " in output
    assert "x.json lies in no site's folder" in output
    assert "machine.json cannot be read" in output
    assert "Site 'renamed': 0 intact, 6 damaged." in output
    assert ".part" not in output
    assert "renamed" not in tare("verify", "--site", "fixture", status=1)
    assert "did you mean 'fixture'" in tare("verify", "--site", "fixtur", status=2)
    shutil.rmtree("results")
    assert "no records in results/raw" in tare("verify", status=2)


def test_a_folder_that_cannot_be_read_is_not_taken_as_empty(open_fixture, tare, monkeypatch):
    open_fixture(FORMAT_2)
    closed, listdir = victim().record.parent, os.listdir

    def refuse(folder):
        # Permissions do not hold root back.
        if folder == closed:
            raise PermissionError(13, "Permission denied")
        return listdir(folder)

    monkeypatch.setattr(os, "listdir", refuse)
    for command in (["verify"], ["status"], ["diff", "fixture", "fixture"]):
        assert f"cannot read the folder {closed}: Permission denied" in tare(*command, status=2)


def test_diff_leaves_out_a_bad_record_and_says_so(open_fixture):
    from tare.analysis.rows.snapshots import read_snapshot

    open_fixture(FORMAT_2)
    rewrite(victim().record, b"{")
    snapshot = read_snapshot("fixture")
    assert snapshot.ids() == {block.id for block in plan().blocks} - {victim().id}
    assert str(victim().record) in snapshot.notes[0]
    assert len(snapshot.damaged) == 1


@pytest.mark.parametrize("format_", [1, 2])
def test_an_edited_log_is_left_out_and_the_others_are_read(open_fixture, tare, format_):
    open_fixture("format-1")
    (path,) = ImportedProgress.of("fixture").done
    Path("job.out").write_text(f"another job\n{record.read_imported(path).text}")
    tare("import", "--site", "fixture", "--runtime", "podman", "job.out")
    before = ImportedProgress.of("fixture")
    (bad,) = (path for path in before.done if record.read_imported(path).format == format_)
    edit(bad, lambda content: content.update(text=content["text"].replace("1", "2")))

    after = ImportedProgress.of("fixture")
    assert (list(after.damaged), len(after.done)) == ([bad], 1)
    assert after.digest(2) != before.digest(2)
    (row,) = imported_rows(after, 2)["comparisons"]
    assert "damaged-record" in row["flags"]
    assert f"{bad} was edited" in tare("verify", status=1)


@pytest.mark.parametrize(
    ("cause", "content", "flags"),
    [
        ("the run under the runtime timed out after 2m.", {}, "failed-runs"),
        ("the native run exited with 1: connection timed out", {}, ""),
    ],
)
def test_a_failure_stays_with_a_retried_block(open_fixture, cause, content, flags):
    open_fixture(FORMAT_2)
    comparison = victim().comparison
    digests = {ComparisonProgress.of(comparison).digest()}
    evidence = store_evidence(victim(), TareError(cause), content)
    progress = ComparisonProgress.of(comparison)
    assert case_rows([progress], {})["comparisons"][0]["flags"] == flags
    digests.add(progress.digest())
    rewrite(evidence, evidence.read_bytes().replace(b"fixture", b"Fixture"))
    assert len(digests | {ComparisonProgress.of(comparison).digest()}) == 3


def test_a_failure_is_the_same_whichever_side_went_first():
    causes = [
        "the native run exited with 7: no 12",
        "the run under the runtime exited with 7: no 9",
    ]
    assert likeness(causes[0]) == likeness(causes[1]) != likeness("the native run timed out")
    assert likeness("a native run gave no result") == likeness("a runtime run gave no result")
