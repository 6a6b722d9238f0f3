"""Layouts other than one header and a row for each value. The container takes 10% longer."""

import re
from pathlib import Path

import pytest

from ingest.test_compare import workbook
from ingest.test_other_tools import composite
from ingest.test_own_tables import LONG, RUNS, TIMES, UNPAIRED, results, rows, wide

RIGHT = [("box", "5", 10)]
NATIVE, BOX = wide("{native}"), wide("{box}")
MEMORY = "runtime,value\n" + rows("{side},{time}e2")


@pytest.mark.parametrize("mark", ["# {}", "{}", "=== {} ===", "{},", "Study 7\n{}:"])
def test_tables_with_different_titles_stay_apart(compare, mark):
    text = f"{mark.format('Time (s)')}\n{UNPAIRED}\n{mark.format('Memory (MB)')}\n{MEMORY}"
    found, _ = compare("My results\n" + text, "--better=lower")
    assert results(found, "metric", "unit") == [("time", "s", "5", 10), ("memory", "MB", "5", 10)]


def test_titles_may_differ_in_a_number_and_values_may_come_first(compare):
    table = "value,runtime\n" + rows("{time},{side}")
    found, _ = compare(f"16 threads\n{table}32 threads\n{table}", "--better=lower")
    assert results(found, "metric") == [("16 threads", "5", 10), ("32 threads", "5", 10)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (UNPAIRED + MEMORY.replace("value", "value (MB)"), "row 12 starts a second table"),
        (rows("{side},{time}") + UNPAIRED, "row 1 holds a value, but stands above the header"),
    ],
)
def test_other_rows_are_not_lost_in_silence(compare, text, message):
    assert message in compare(text, status=2)[1]


def test_a_full_stop_makes_no_other_runtime(compare):
    assert results(compare(UNPAIRED.replace("native", "native.", 1))[0], "runtime") == RIGHT


@pytest.mark.parametrize("between", ["", "# memory\n"])
def test_untitled_tables_of_other_sizes_stay_apart(compare, between):
    second = MEMORY.partition("\n")[2] if between else MEMORY
    assert results(compare(UNPAIRED + between + second, "--better=lower")[0]) == [("5", 10)] * 2


@pytest.mark.parametrize(
    "text",
    [
        f"# run 1\n{UNPAIRED}# run 2\n{UNPAIRED}",
        f"Results\n# times\n{UNPAIRED}# times\n{UNPAIRED}",
        f"Results\n{UNPAIRED}{UNPAIRED}",
        UNPAIRED + "# after lunch\n" + rows("{side},{time}"),
        f"# host\nruntime,value\n{wide('native,{native}') * 2}# image\nruntime,value\n"
        + wide("box,{box}") * 2,
    ],
)
def test_parts_of_one_table_are_pooled(compare, text):
    assert results(compare(text)[0]) == [("10", 10)]


@pytest.mark.parametrize(
    "pattern", ["{side},{time}", "lu;{side};{run};{time}", "{time}\t{side}", "{side} {time}"]
)
@pytest.mark.parametrize("title", ["", "Results of Monday\n"])
def test_a_table_without_a_header_is_called_so(compare, pattern, title):
    error = compare(title + rows(pattern), status=2)[1]
    assert "no header" in error and "--runtime" not in error


@pytest.mark.parametrize(
    "header",
    [
        "runtime,1,2,3,4,5",
        ",0,1,2,3,4",
        "env,t1,t2,t3,t4,t5",
        "Runtime,run 1,Run 2,run_3,run4,run5",
    ],
)
def test_a_row_for_each_runtime(compare, header):
    text = f"{header}\nnative,{','.join(NATIVE.split())}\nbox,{','.join(BOX.split())}\n"
    assert results(compare(text)[0], "runtime") == RIGHT
    sizes = "runtime,1,2,4,8,16\n" + text.partition("\n")[2]
    assert "transpose" in compare(sizes, status=2)[1]


@pytest.mark.parametrize(
    "text",
    [
        ",value\n" + rows("{side},{time}"),
        "run,,value\n" + rows("{run},{side},{time}"),
        "runtime,value,\n" + rows("{side},{time},").replace(",\n", ",after reboot\n", 1),
    ],
)
def test_a_column_without_a_heading(compare, text):
    assert results(compare(text)[0], "runtime") == RIGHT


def test_a_column_without_a_heading_is_called_by_its_number(compare):
    text = ",value\n" + rows("{side},{time}").replace("native", "host")
    assert "--runtime 'column 1' --baseline host" in compare(text, status=2)[1]
    assert results(compare(text, "--runtime=column 1", "--baseline=host")[0], "runtime") == RIGHT
    commas = "runtime,value,\n" + rows("{side},{time}").replace(".", ",")
    assert "column 3 has no heading" in compare(commas, status=2)[1]


@pytest.mark.parametrize(
    "form",
    ["{:<14}{:<7}{}", "{:>14}{:>7}{:>12}", "{:<12} {:<5} {}", "{:>12} {:>5} {:>9}", "{}  {}  {}"],
)
def test_aligned_cells_may_hold_spaces(compare, form):
    lines = [("runtime", "block", "value (s)")]
    lines += [(r["side"].replace("box", "rootless box"), r["run"], r["time"]) for r in RUNS]
    found, _ = compare("My runs\n" + "".join(form.format(*line) + "\n" for line in lines))
    assert results(found, "runtime", "unit") == [("rootless box", "s", "5", 10)]
    assert "unpaired" not in found[0]["flags"]


@pytest.mark.parametrize(
    ("native", "box", "unit", "value"),
    [
        ("0:58.50", "1:04.35", "s", 58.5),
        ("59:10.0", "1:05:05", "s", 3550),
        ("1-00:00:00", "1-02:24:00.000", "s", 86400),
        ("950µs", "1.045 ms", "s", 0.00095),
        ("1000000 ns", "1100us", "s", 0.001),
        ("1 h", "66 min", "s", 3600),
        ("1000 MB", "1.1GB", "MB", 1000),
        ("1GiB", "1126.4 MiB", "GiB", 1),
        ("1000 kB/s", "1.1 MB/sec", "kB/s", 1000),
        ("1000 Mbps", "1.1 Gbit/s", "Mbps", 1000),
        ("1000 GFLOPS", "1.1 Tflop/s", "GFLOPS", 1000),
        ("1000 ops/s", "1.1 kops/s", "ops/s", 1000),
    ],
)
def test_units_are_converted(compare, native, box, unit, value):
    found, _ = compare(f"runtime,value\nnative,{native}\nbox,{box}\n", "--better=lower")
    assert results(found, "unit") == [(unit, "1", 10)]
    assert float(found[0]["native"]) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("runtime,value,unit\nnative,2,s\nbox,2200,ms\n", []),
        ("runtime,value (ms)\nnative,2000\nbox,2.2 s\n", []),
        ("native (s),box (ms)\n2,2200\n", ["--wide", "--better=lower"]),
    ],
)
def test_units_in_columns_and_headings_are_converted(compare, text, options):
    assert results(compare(text, *options)[0]) == [("1", 10)]


@pytest.mark.parametrize("good", ["{time} ms", "0:{time}", "1m{time}s", "{time}"])
@pytest.mark.parametrize("bad", ["timeout", "", "12 MB", "0:00.00", "1767607200.5"])
def test_only_the_bad_row_is_blamed(compare, good, bad):
    error = compare("runtime,value\n" + rows("{side}," + good) + f"box,{bad}\n", status=2)[1]
    assert re.findall(r"row (\d+):", error) == ["12"]


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"native.txt": NATIVE, "box.txt": BOX}, ["--better=lower"]),
        ({"native": "seconds\n" + NATIVE, "box": "# my runs\n" + BOX}, ["--better=lower"]),
        ({"native.csv": "value\n" + NATIVE, "box.csv": "Value\n" + BOX}, []),
        ({"native/t.txt": NATIVE, "box/t.txt": BOX}, ["--better=lower"]),
        (
            {"box.csv": "t\n" + BOX, "host.csv": "t\n" + NATIVE},
            ["--value=t", "--baseline=host", "--better=lower"],
        ),
        (
            {
                "native.csv": "block,value (s)\n" + wide("{run},{native}"),
                "box.tsv": "value (ms)\tblock\n" + wide("{box}e3\t{run}"),
            },
            [],
        ),
        (
            {
                "native.csv": "run;t;rc\n" + wide("{run};{native};0"),
                "box.csv": "run;t;rc\n6;0.1;1\n" + wide("{run};{box};0"),
            },
            ["--value=t", "--better=lower"],
        ),
        (
            {
                "native.xlsx": workbook(a=[["run", "value"], *enumerate(TIMES)]),
                "box.csv": "run,value\n" + wide("{run},{box}"),
            },
            [],
        ),
        (
            {
                "a.csv": "runtime,value\n" + wide("native,{native}"),
                "b.csv": "runtime,value\n" + wide("box,{box}"),
            },
            [],
        ),
    ],
)
def test_a_file_for_each_runtime(compare, files, options):
    assert results(compare(files, *options)[0], "runtime") == RIGHT


def test_files_of_other_work_stay_apart(compare):
    files = {
        f"{d}/{name}.txt": t for d in ("lu", "cg") for name, t in (("native", NATIVE), ("box", BOX))
    }
    found, _ = compare(files, "--better=lower")
    assert results(found, "point") == [("folder=lu", "5", 10), ("folder=cg", "5", 10)]
    files = {"time.csv": UNPAIRED, "memory.csv": MEMORY}
    assert results(compare(files)[0]) == [("5", 10)] * 2
    assert results(compare(files, "--ignore=file")[0]) == [("10", 10)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"native.txt": NATIVE, "box.txt": BOX}, "--better lower"),
        ({"native.txt": NATIVE, "box.txt": BOX + "Killed\n"}, "box.txt row 6: the value 'Killed'"),
        ({"native.txt": NATIVE, "box.txt": ""}, "in box.txt, it is empty"),
        ({"native.txt": NATIVE}, "one such file for each runtime"),
        ({"lu_box": "value\n" + BOX, "lu_bare": "value\n" + NATIVE}, "--baseline lu_bare"),
        ({"native": "run,t\n1,2.5\n", "box": "run,t\n1,2.7\n"}, "native box --value t --better"),
        ({"native": "run,value\n1,2.5\n", "box": "run,time\n1,2.7\n"}, "the same headings"),
    ],
)
def test_refusals_of_several_files(compare, files, message):
    assert message in compare(files, status=2)[1]


def test_phoronix_results_with_one_name_stay_apart(compare):
    text = composite("native", "box").replace("-9", "-1")
    first, second, rest = text.split("<Title>zip", 2)
    rest = re.sub(r"(\.\d+)(?=[:<])", r"\1e1", rest, count=10)
    found, _ = compare("<Title>zip".join((first, second, rest)))
    assert results(found[:2], "point") == [(f"Size: Small,occurrence={n}", "5", 10) for n in (1, 2)]
    lacking = re.sub("<Entry><Identifier>Box.*?</Entry>", "", second)
    assert "same name, zip" in compare("<Title>zip".join((first, lacking, rest)), status=2)[1]


@pytest.mark.parametrize(
    ("name", "start"), [("a.pdf", b"%PDF"), ("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml")]
)
def test_the_plot_is_one_file(compare, name, start):
    assert results(compare(LONG, "--plot", name)[0], "runtime") == RIGHT
    assert Path(name).read_bytes().startswith(start)
    assert {path.name for path in Path().iterdir()} == {name, "values"}


@pytest.mark.parametrize("name", ["values.csv", "absent/a.pdf"])
def test_a_plot_that_cannot_be_written_is_refused_at_once(compare, name):
    with pytest.raises(SystemExit, match="2"):
        compare({"values.csv": LONG}, "--plot", name)
    assert Path("values.csv").read_text() == LONG
