"""Tables as people lay them out. In each, the container takes 10% longer."""

import io
import shlex

import pandas as pd
import pytest

from tare.analysis.overhead import overhead_table
from tare.analysis.tables import COMPARISON_COLUMNS, format_table, typed, write_table
from tare.base.columns import MEASUREMENT_COLUMNS

TIMES = [10.1, 10.3, 10.2, 10.5, 10.4]
RUNS = [
    {"run": run, "side": side, "time": f"{time * cost:.3f}"}
    for run, time in enumerate(TIMES, 1)
    for side, cost in (("native", 1), ("box", 1.1))
]


def rows(*patterns):
    return "".join(pattern.format(**run) + "\n" for pattern in patterns for run in RUNS)


def wide(pattern):
    return "".join(
        pattern.format(run=run, native=time, box=f"{time * 1.1:.3f}") + "\n"
        for run, time in enumerate(TIMES, 1)
    )


def results(found, *columns):
    return [
        (*(row[name] for name in columns), row["n"], round(float(row["overhead_pct"]), 2))
        for row in found
    ]


OWN = "Test,Env,Job,Wall Time (s)\n" + rows("lu,{side},{run},{time}")
LONG = "benchmark,runtime,block,value\n" + rows("lu,{side},{run},{time}")
UNPAIRED = "runtime,value\n" + rows("{side},{time}")
WIDE = "run,native,box\n" + wide("{run},{native},{box}")


def test_own_headings(compare):
    options = "--benchmark test --runtime ENV --block Job --value 'wall time' --better Lower"
    found, notes = compare(OWN, *shlex.split(options))
    assert results(found, "benchmark", "metric", "unit") == [("lu", "wall time", "s", "5", 10)]
    assert "the block from 'Job', the value from 'Wall Time (s)'" in notes


def test_a_column_called_runtime_may_hold_the_values(compare):
    table = "env,runtime\n" + rows("{side},{time}")
    found, _ = compare(table, "--runtime=env", "--value=runtime", "--better=lower")
    assert results(found, "runtime") == [("box", "5", 10)]


@pytest.mark.parametrize(
    ("table", "options", "listed"),
    [
        ("My results\n\n" + OWN.replace("native", "Bare Metal"), [], "'Env', 'Job'"),
        (OWN, ["--runtime=enw", "--value=Wall Time"], "no column 'enw'"),
        (WIDE.replace("native", "host"), [], "'run', 'host', 'box'"),
        (WIDE.replace(",", "\t"), ["--wide"], "lower or higher"),
        (LONG.replace("native", "host"), [], "'host', 'box'"),
    ],
)
def test_the_command_to_try_works(compare, table, options, listed):
    _, error = compare(table, *options, status=2)
    command = shlex.split(error[error.index("tare compare values") :].split("\n")[0], comments=True)
    assert listed in error
    assert results(compare(table, *command[3:])[0], "runtime") == [("box", "5", 10)]


@pytest.mark.parametrize(
    "table",
    [
        WIDE,
        "Times: native, box\n" + WIDE,
        WIDE + "Mean,10.3,11.33\nStd. dev.,0.1,0\nOverhead,,10%\n",
        WIDE + "6,n/a,\n",
        "run,Native (s),Box (s),Overhead (%),Ratio\n" + wide("{run},{native},{box},10,1.1"),
        "run,threads,box,native,remark\n" + wide("{run},4,{box},{native},ok"),
    ],
)
def test_wide_tables(compare, table):
    found, _ = compare(table, "--wide", "--block=run", "--better=lower")
    assert results(found, "runtime") == [("box", "5", 10)]
    assert "unpaired" not in found[0]["flags"]


@pytest.mark.parametrize(
    ("header", "baseline", "runtime"),
    [
        ("vm_time,my_box_time,vm_rss,my_box_rss", "vm_time", "my_box_time"),
        ("time native,time box,rss native,rss box", "time native", "time box"),
        ("native,box,native /s,box /s", "native", "box"),
        ("native,box,,overhead", "native", "box"),
    ],
)
def test_a_wide_table_compares_one_quantity(compare, header, baseline, runtime):
    table = header + "\n" + wide("{native},{box},{run}.5,{run}.7")
    found, _ = compare(table, "--wide", "--baseline", baseline, "--better=lower")
    assert results(found, "runtime") == [(runtime, "5", 10)]


def test_a_wide_table_keeps_brackets_that_are_no_unit(compare):
    table = ",host,box (bridge),box (host)\n" + wide("{run},{native},{box},{native}") + "avg,1,2,3"
    found, _ = compare(table, "--wide", "--baseline=host", "--better=lower")
    assert results(found, "runtime") == [("box (bridge)", "5", 10), ("box (host)", "5", 0)]


@pytest.mark.parametrize(
    "table",
    [
        LONG + "lu,native,Mean,10.3\nlu,box,Mean,11.3\nlu,native,STDEV,0\nlu,box,STDEV,0.1\n",
        LONG + "lu,native,Average of 5 runs,10.3\nlu,box,Average of 5 runs,11.3\n",
        LONG + "Total,,,108.15\nGeomean,box,,11.3\n",
        UNPAIRED + "Median,10.3\nnative (mean),10.3\nbox_avg,11.3\n",
        "run,runtime,value\n" + rows("{run},{side},{time}") + "max,native,10.5\n50%,box,11.3\n",
        "benchmark,runtime,value\n" + rows("lu,{side},{time}") + "Total,native,51\nTotal,box,57\n",
    ],
)
def test_summary_rows_are_not_data(compare, table):
    found, notes = compare(table)
    assert results(found, "runtime") == [("box", "5", 10)]
    assert "rows 12, 13" in notes and "a summary is not a run" in notes


def test_labels_that_only_sound_like_summaries_are_data(compare):
    table = "benchmark,point,runtime,block,value\n" + rows(
        "sum,mean,{side},max-{run},{time}", "lu,max,{side},max-{run},{time}"
    )
    assert results(compare(table)[0], "point") == [("mean", "5", 10), ("max", "5", 10)]


@pytest.mark.parametrize(
    ("heading", "one", "other"), [("threads", "1", "2"), ("grid", "64", "128"), ("opt", "", "-O3")]
)
def test_values_of_a_parameter_are_not_pooled(compare, heading, one, other):
    table = f"{heading},runtime,value\n" + rows(one + ",{side},{time}", other + ",{side},{time}e1")
    found, notes = compare(table)
    assert results(found, "point") == [
        (f"{heading}={text}" if text else "", "5", 10) for text in (one, other)
    ]
    assert f"differ in {heading} are kept apart" in notes
    assert results(compare(table, "--ignore", heading)[0]) == [("10", 10)]


def test_sides_with_different_parameters_are_not_compared(compare):
    table = "threads,runtime,value\n1,native,8.1\n2,box,4.2\n"
    assert "differ in threads" in compare(table, status=2)[1]


def test_counters_dates_and_second_measurements_keep_nothing_apart(compare):
    table = "Lauf,date,memory,runtime,value\n" + rows("{run},May {run},{time}7,{side},{time}")
    assert results(compare(table)[0], "point") == [("", "5", 10)]
    assert len(compare(table, "--point=date")[0]) == 5


@pytest.mark.parametrize(
    ("native", "box", "unit"),
    [
        ("100 ms", "110 ms", "ms"),
        ("950ms", "1.045s", "s"),
        ("00:50:00", "00:55:00", "s"),
        ("1m40.000s", "1m50.000s", "s"),
    ],
)
def test_values_may_carry_their_unit(compare, native, box, unit):
    found, _ = compare(f"native,box\n{native},{box}\n", "--wide", "--better=lower")
    assert results(found, "unit") == [(unit, "1", 10)]


def test_an_unknown_word_among_numbered_blocks_is_pointed_out(compare):
    assert "'snitt' counts as a block" in compare(LONG + "lu,box,snitt,11.3\n")[1]


def test_hosts_are_counted(compare):
    table = "Host,runtime,block,value\n" + rows("n{run},{side},{run},{time}")
    assert results(compare(table)[0], "n_hosts") == [("5", "5", 10)]
    found, notes = compare("host,runtime,value\n" + rows("n1,{side},{time}"))
    assert found[0]["n_hosts"] == "1" and "one host" in notes


def labelled(metric, unit=""):
    return "metric,unit,runtime,value\n" + rows(f"{metric},{unit},{{side}},{{time}}")


@pytest.mark.parametrize(
    "table",
    [
        labelled("Requests Per Second"),
        labelled("triad", "MB/s"),
        labelled("simulated time", "ns/day"),
        labelled("HPL"),
        UNPAIRED.replace("value", "value [GFLOPS]"),
        LONG.replace("lu,", "iperf_throughput,"),
    ],
)
def test_a_direction_is_never_guessed(compare, table):
    assert "--better higher" in compare(table, status=2)[1]
    assert results(compare(table, "--better=higher")[0]) == [("5", -9.09)]


@pytest.mark.parametrize(
    ("table", "better"),
    [
        (labelled("loop_time"), "lower"),
        (labelled("solve", "µs"), "lower"),
        (UNPAIRED.replace("value", "value (higher is better)"), "higher"),
    ],
)
def test_a_table_may_tell_its_direction(compare, table, better):
    assert compare(table)[0][0]["better"] == better


def test_times_and_rates_in_one_table_need_a_direction_each(compare):
    table = labelled("latency") + labelled("throughput")
    assert "--better throughput=WAY" in compare(table, "--better=higher", status=2)[1]
    found, _ = compare(table, "--better=Throughput=higher")
    assert results(found, "metric") == [("latency", "5", 10), ("throughput", "5", -9.09)]
    assert "did you mean 'latency'" in compare(table, "--better=latenzy=lower", status=2)[1]


@pytest.mark.parametrize("saved", [{}, {"sep": ";", "decimal": ","}])
def test_our_own_measurements_give_the_workflows_estimates(compare, saved):
    """The runtime's name stands on both sides, and a difference may be zero or negative."""
    measurements = pd.DataFrame(
        {"site": site, "benchmark": "b", "case": "=c", "runtime": "box", "block": run["run"]}
        | {"side": run["side"].replace("box", "runtime"), "round": 1, "metric": scale}
        | {"value": float(run["time"]) - shift, "better": "higher", "scale": scale, "margin": 7.5}
        | {"primary": scale == "ratio", "paired": True}
        for run in RUNS
        for site in "ab"
        for scale, shift in (("ratio", 0), ("difference", 10.3))
    )
    measurements = typed(measurements.reindex(columns=MEASUREMENT_COLUMNS))
    text = format_table(measurements)
    if saved:
        text = pd.read_csv(io.StringIO(text), sep="\t").to_csv(index=False, **saved)
    expected = io.StringIO(format_table(overhead_table(measurements)))
    expected = pd.read_csv(expected, sep="\t", dtype=str, na_filter=False).to_dict("records")
    assert compare(text)[0] == expected and len(expected) == 4
    assert "leave out --better" in compare(text, "--better=lower", status=2)[1]

    plan = pd.DataFrame({"site": ["a", "b"], "benchmark": "b", "case": "=c", "runtime": "box"})
    plan = plan.assign(auto=[True, False], n_planned=5).reindex(columns=COMPARISON_COLUMNS)
    write_table(plan, "comparisons.tsv")
    stopped, _, fixed, _ = compare(text)[0]
    assert fixed["level"] == expected[2]["level"] == "95.0" != stopped["level"]
