"""Real records of every format open whole, and give the rows that they gave."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from tare.analysis.overhead import overhead_table
from tare.analysis.rows.case_rows import case_rows
from tare.analysis.rows.frames import frames
from tare.analysis.tables import read_table
from tare.benchmarks.parsing import ParsedRun
from tare.records import record
from tare.records.progress import ComparisonProgress, Progress
from tare.study.load import load_plan


def contents():
    return {file: file.read_bytes() for file in Path("results").rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("fixture", "format_"), [("format-1", 1), ("format-1-study", 1), ("format-2", 2)]
)
def test_stored_records_open_whole_and_leave_nothing_to_measure(
    open_fixture, tare, fixture, format_
):
    open_fixture(fixture)
    before, progress = contents(), Progress(load_plan({}))
    assert (progress.to_measure(), progress.gaps()) == ([], [])
    for block in progress.plan.blocks:
        stored, content = record.read_paired(block.record), json.loads(before[block.record])
        assert (stored.format, stored.content, stored.runs) == (format_, content, content["runs"])
    read = {row["record"] for row in case_rows(progress, {})["measurements"]}
    assert read == {block.id for block in progress.plan.blocks}
    assert ("no digest" in tare("verify")) == (format_ == 1)
    assert contents() == before


def test_a_project_of_release_66d9a9f_gives_the_same_rows(open_fixture):
    open_fixture("format-1-study")
    tables = frames(case_rows(Progress(load_plan({})), {}))
    now, then = (
        overhead_table(tables["measurements"], tables["comparisons"]),
        read_table("overhead.tsv"),
    )
    now = now[now["point"] != "mean"].reset_index(drop=True)
    columns = ["benchmark", "runtime", "metric", "point", "unit", "n", "n_planned", "records"]
    pd.testing.assert_frame_equal(now[columns], then[columns])
    # That release took geometric means for a ratio.
    same, means = then["scale"] != "ratio", ["native", "value", "diff"]
    pd.testing.assert_frame_equal(now.loc[same, means], then.loc[same, means])


def test_rounds_in_a_container_that_stayed_up_are_one_launch(open_fixture):
    open_fixture("format-2")
    tables = frames(case_rows(Progress(load_plan({})), {}))
    rows = overhead_table(tables["measurements"], tables["comparisons"])
    row = rows[rows["primary"] & (rows["benchmark"] == "stream")].iloc[0]
    assert (row.point, row.n_launches) == ("mean", 1) and row.n_runs > 1


def test_keys_that_no_type_names_survive(open_fixture):
    open_fixture("format-2")
    path = load_plan({}).blocks[0].record
    content = json.loads(path.read_bytes()) | {"new": {10: "ten", 9: "nine"}}
    content["runs"][-1]["new"] = content["software"]["new"] = "\udc80 µ"
    path.unlink()
    record.publish(path, content)
    stored = record.read_paired(path)
    assert stored.runs[-1]["new"] == stored.content["software"]["new"] == "\udc80 µ"
    assert stored.content["new"] == {"10": "ten", "9": "nine"}


def test_rows_of_single_cases_pass_through_json_and_join_to_the_whole(open_fixture):
    open_fixture("format-1")
    progress = list(Progress(load_plan({})))
    whole = frames(case_rows(progress, {}))
    parts = [json.loads(json.dumps(case_rows([each], {}))) for each in progress]
    for name, table in frames(*parts).items():
        assert len(table) or name == "time_spent"
        pd.testing.assert_frame_equal(table, whole[name])
    assert set(whole["measurements"]["host"]) == {"vm"}
    assert whole["usage"]["cpu_pct"].dtype == whole["runs"]["seconds"].dtype == float


def test_parsing_loads_no_heavy_library():
    code = (
        "import sys, tare.analysis.rows.case_rows; print(*{'numpy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"


def test_settings_that_change_a_row_change_the_digest(open_fixture):
    open_fixture("format-2")
    comparison = load_plan({}).comparisons[0]
    case = comparison.case
    variants = [
        comparison,
        replace(comparison, n_blocks=4),
        replace(comparison, design={"auto": True}),
        replace(comparison, case=replace(case, margin=5)),
        replace(comparison, case=replace(case, name="renamed")),
        replace(comparison, case=replace(case, workload=replace(case.workload, nodes=2))),
    ]
    progress = [ComparisonProgress.of(each) for each in variants]
    assert len({each.digest() for each in progress}) == len(variants)
    rows = case_rows(progress, {})["comparisons"]
    assert [index for index, row in enumerate(rows) if row["auto"]] == [2]


def test_sides_that_tell_another_setup_or_answer_are_flagged(open_fixture, monkeypatch):
    open_fixture("format-2")
    comparison = load_plan({}).comparisons[0]

    def read(self, workload, run):
        side = run["side"]
        return ParsedRun(setup={"precision": side}, answers={"energy": len(side)})

    monkeypatch.setattr(type(comparison.case.benchmark), "read", read)
    (row,) = case_rows([ComparisonProgress.of(comparison)], {})["comparisons"]
    assert row["flags"] == "different-answer,different-setup"
    assert row["note"] == "precision: runtime against native's native; energy: 7 against native's 6"
