"""Columns that would change the result if they were ignored. The container takes 10% longer."""

import pytest

from ingest.test_own_tables import LONG, TIMES, UNPAIRED, results, rows, wide
from tare.ingest import observations, user_table
from tare.ingest import wide as wide_tables

RIGHT = [("", "5", 10)]


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [
        ("State", "COMPLETED", "TIMEOUT"),
        ("state", "COMPLETED", "RUNNING"),
        ("ExitCode", "0:0", "0:9"),
        ("exit_status", "0", "137"),
        ("Exitval", "0", "-1"),
        ("returncode", "0.0", "1.0"),
        ("rc", "", "2"),
        ("rc", "0", ""),
        ("status", "0", "1"),
        ("status", "0", "killed"),
        ("status", "Exited (0)", "Exited (137)"),
        ("http status", "200", "503"),
        ("success", "true", "false"),
        ("is_valid", "1", "0"),
        ("OK?", "yes", "no"),
        ("failed", "FALSE", "TRUE"),
        ("timed_out", "0", "1"),
        ("error", "", "no space left"),
        ("result", "PASS", "FAIL"),
        ("Verification", "SUCCESSFUL", "UNSUCCESSFUL"),
        ("Ergebnis", "ok", "failed"),
        ("flag", "", "OOM"),
    ],
)
def test_failed_runs_are_not_data(compare, heading, good, bad):
    table = f"runtime,value,{heading}\n" + rows("{side},{time}," + good)
    found, notes = compare(f"{table}box,0.2,{bad}\nnative,,{bad}\n")
    assert results(found, "point", "n_runtime") == [("", "5", "5", 10)]
    assert "rows 12, 13 skipped" in notes and "1 of box, 1 of native" in notes


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("error", "0.0{run}"), ("timeout", "60"), ("status", "1"), ("result", "4{run}"), ("rc", "0")],
)
def test_a_column_that_only_sounds_like_an_outcome_drops_nothing(compare, heading, cell):
    found, notes = compare(f"runtime,value,{heading}\n" + rows("{side},{time}," + cell))
    assert {row["n"] for row in found} <= {"5", "1"} and "skipped" not in notes


@pytest.mark.parametrize(
    ("heading", "good", "bad"), [("status", "1", "0"), ("note", "", "was killed by the admin")]
)
def test_a_doubtful_outcome_is_refused_with_the_option(compare, heading, good, bad):
    table = f"runtime,value,{heading}\n" + rows("{side},{time}," + good) + f"box,0.2,{bad}\n"
    assert f"--ignore '{heading}'" in compare(table, status=2)[1]
    assert compare(table, "--ignore", heading)[0][0]["n_runtime"] == "6"


@pytest.mark.parametrize("block", ["", "block"])
@pytest.mark.parametrize("is_repeated", [True, False])
def test_failed_runs_forbid_a_reassuring_verdict(compare, block, is_repeated):
    good = [
        f"{s},{n},{10 + n % 7 / 100 + (s == 'box') * (n % 3) / 500},0"
        for n in range(40)
        for s in ("native", "box")
    ]
    table = "\n".join([f"runtime,{block or 'run'},value,rc", *good])
    assert compare(table)[0][0]["verdict"] == "equivalent"
    (row,), _ = compare(table + "\nbox,3,0.1,1" if is_repeated else table[:-1] + "1")
    assert (row["verdict"], row["n_failed_launches"]) == ("withheld", "1")
    assert row["n"] == ("40" if is_repeated else "39")


def test_a_wide_table_has_outcomes_too(compare):
    table = "native,box,exit\n" + wide("{native},{box},0") + "10.2,0.3,1\n"
    assert results(compare(table, "--wide", "--better=lower")[0], "point") == RIGHT


def sweep(side, factor, sizes, times=TIMES):
    return "".join(f"{side},{n},{time * factor * n:.4f}\n" for n in sizes for time in times)


@pytest.mark.parametrize("times", [TIMES, TIMES[:1]], ids=["repeated", "once"])
def test_a_parameter_whose_values_are_partly_shared(compare, times):
    table = (
        "runtime,k,value\n"
        + sweep("native", 1, [1, 4, 8], times)
        + sweep("box", 1.1, [4, 8, 9], times)
    )
    found = compare(table)[0]
    assert results(found, "point") == [(f"k={k}", str(len(times)), 10) for k in (4, 8)]


def test_a_parameter_that_counts_up_is_told_by_its_effect(compare):
    sizes = range(1, 6)
    table = "runtime,k,value\n" + sweep("native", 1, sizes, [3]) + sweep("box", 1.1, sizes, [3])
    assert results(compare(table)[0], "point") == [(f"k={k}", "1", 10) for k in sizes]


@pytest.mark.parametrize("native", [[1, 2], [""]], ids=["other values", "blank"])
def test_a_column_that_changes_the_values_is_not_pooled(compare, native):
    own = "".join(f"native,{k},{time}\n" for k in native for time in TIMES)
    table = "runtime,k,value\n" + own + sweep("box", 1.1, [4, 8])
    error = compare(table, status=2)[1]
    assert "column 'k'" in error and "--point k" in error and "--ignore k" in error


def test_a_column_that_differs_only_between_runtimes_is_pointed_out(compare):
    table = "runtime,k,value\n" + sweep("native", 1, [1]) + sweep("box", 1.1, [2])
    assert "the runtimes also differ in k" in compare(table)[1]


@pytest.mark.parametrize("order", ["{0},{1},{2}", "{1},{0},{2}", "{1},{2},{0}"])
@pytest.mark.parametrize("sizes", [("1372", "4913"), ("0.1", "0.5"), ("10", "20")])
def test_a_size_column_of_a_wide_table_is_no_runtime(compare, order, sizes):
    lines = [("cells", "native", "box")] + [
        (size, round(time * 10 * k), round(time * 11 * k))
        for size, k in zip(sizes, (10, 30), strict=True)
        for time in TIMES
    ]
    table = "".join(order.format(*line) + "\n" for line in lines)
    found, _ = compare(table, "--wide", "--better=lower")
    assert results(found, "runtime", "point") == [("box", f"cells={n}", "5", 10) for n in sizes]


def test_a_wide_column_that_hardly_scatters_needs_a_word(compare):
    table = "native,box,grid\n" + wide("{native},{box},11") + wide("{native}1,{box}1,12")
    assert "--point grid" in compare(table, "--wide", "--better=lower", status=2)[1]


def test_a_coarse_second_measurement_keeps_nothing_apart(compare):
    table = "runtime,value,cpu\n" + rows("{side},{time},99").replace("99\n", "100\n", 3)
    assert results(compare(table)[0], "point") == RIGHT


def test_a_wide_column_far_from_the_baseline_needs_a_word(compare):
    table = "native,box,rss\n" + wide("{native},{box},90{native}")
    assert "--ignore rss" in compare(table, "--wide", "--better=lower", status=2)[1]
    for option, count in (("--ignore=rss", 1), ("--runtime=box,rss", 2)):
        assert len(compare(table, "--wide", "--better=lower", option)[0]) == count
    assert len(compare(table.replace("rss", "gVisor"), "--wide", "--better=lower")[0]) == 2


@pytest.mark.parametrize("name", ["box-min", "box max", "box_se", "box-sum"])
@pytest.mark.parametrize("table", [LONG, UNPAIRED], ids=["blocks", "unpaired"])
def test_a_runtime_may_be_named_like_a_summary(compare, table, name):
    own = [line.replace("box", name) for line in table.splitlines(True) if "box" in line]
    found, _ = compare(table + "".join(own[:4]))
    assert [(row["runtime"], row["n"]) for row in found] == [("box", "5"), (name, "4")]


def test_a_summary_for_each_size_is_skipped(compare):
    table = "runtime,k,value\n" + sweep("native", 1, [1, 2]) + sweep("box", 1.1, [1, 2])
    found, _ = compare(table + "box-min,1,11.11\nbox-min,2,22.22\n")
    assert [row["runtime"] for row in found] == ["box", "box"]


@pytest.mark.parametrize(
    ("table", "options", "module", "slow_step"),
    [
        (LONG, [], user_table, "_columns"),
        ("native,box\n" + wide("{native},{box}"), ["--wide"], wide_tables, "spread_out"),
    ],
    ids=["long", "wide"],
)
def test_too_many_values_are_refused_before_they_are_read(
    compare, monkeypatch, table, options, module, slow_step
):
    monkeypatch.setattr(observations, "MAX_READINGS", 9)
    monkeypatch.setattr(module, slow_step, None)
    assert "limit of 9 values" in compare(table, *options, status=2)[1]
