"""Made-up results as hyperfine 1.20, Phoronix 10.8 and ReFrame 3.12 to 4.10 lay them out."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tare.base.errors import TareError
from tare.ingest.choices import Choices
from tare.ingest.user_file import read_user_files

VALUES = [10.1, 10.3, 10.2, 10.5, 10.4]
FACTORS = {"native": 1, "box": 1.1}


def results(found, *columns):
    return [
        (*(row[name] for name in columns), row["n"], round(float(row["overhead_pct"]), 2))
        for row in found
    ]


def scan(commands, **parameter):
    ((key, points),) = parameter.items()
    found = [
        {
            "command": command.format(**{key: point}, rt=side),
            "times": [value * FACTORS[side] / point for value in VALUES],
            "parameters": {key: str(point)} | ({"rt": side} if "{rt}" in command else {}),
        }
        for point in points
        for side, command in zip(FACTORS, commands, strict=True)
    ]
    return json.dumps({"results": found})


@pytest.mark.parametrize("baseline", ["./a -n 1 -t1", "./a -n 1 -t10", "./a -n 1 -t{t}"])
def test_a_hyperfine_scan_compares_commands_at_the_same_parameter(compare, baseline):
    text = scan(["./a -n 1 -t{t}", "run v1.sif ./a -n 1 -t{t}"], t=[1, 10])
    found, _ = compare(text, "--baseline", baseline)
    name = "run v1.sif ./a -n 1 -t{t}"
    assert results(found, "runtime", "point") == [(name, "t=1", "5", 10), (name, "t=10", "5", 10)]


def test_a_hyperfine_parameter_may_be_the_runtime(compare):
    found, _ = compare(scan(["./run {rt} {n}"] * 2, n=[1, 2]))
    assert results(found, "point") == [("n=1", "5", 10), ("n=2", "5", 10)]


def test_a_hyperfine_scan_of_one_command_compares_nothing_unasked(compare):
    text = json.dumps({"results": json.loads(scan(["a {t}", "b"], t=[1, 2]))["results"][::2]})
    assert "only one command" in compare(text, "--baseline=a 1", status=2)[1]
    assert results(compare(text, "--runtime=t", "--baseline=1")[0]) == [("5", -50)]


def composite(*systems, compiler="GCC 12.2.0"):
    def result(title, scale, proportion, arguments="", display="BAR_GRAPH", failed=""):
        entries = "".join(
            f"<Entry><Identifier>{name.title()}</Identifier><Value></Value><RawString>"
            + ":".join(f"{value * FACTORS[name]:.3f}" for value in VALUES if name != failed)
            + "</RawString></Entry>"
            for name in systems
        )
        return (
            f"<Result><Identifier>pts/{title}-1.0.0</Identifier><Title>{title}</Title>"
            f"<Arguments>{arguments}</Arguments><Description>Size: Small</Description>"
            f"<Scale>{scale}</Scale><Proportion>{proportion}</Proportion>"
            f"<DisplayFormat>{display}</DisplayFormat><Data>{entries}</Data></Result>\n"
        )

    return "".join(
        [
            '<?xml version="1.0"?>\n<!--Phoronix Test Suite v10.8.6-->\n<PhoronixTestSuite>\n',
            *(
                f"<System><Identifier>{name.title()}</Identifier><Hardware>Processor: EPYC (2 "
                f"Cores), Memory: 8GB</Hardware><Software>OS: {name}, Compiler: {compiler}"
                "</Software></System>\n"
                for name in systems
            ),
            result("zip", "Seconds", "LIB", "-1"),
            result("zip", "Seconds", "LIB", "-9"),
            result("copy", "MB/s", "HIB"),
            result("power", "Watts", "LIB", display="LINE_GRAPH"),
            result("disk", "IOPS", "HIB", failed="box"),
            "</PhoronixTestSuite>\n",
        ]
    )


@pytest.mark.parametrize(
    "files",
    [
        [composite("native", "box")],
        [composite("native"), composite("box").encode("utf-16"), composite("native", "box")],
    ],
    ids=["merged", "apart and merged"],
)
def test_phoronix(compare, files):
    found, notes = compare(files)
    assert results(found, "benchmark", "point") == [
        ("zip", "Size: Small,arguments=-1", "5", 10),
        ("zip", "Size: Small,arguments=-9", "5", 10),
        ("copy", "Size: Small", "5", -9.09),
    ]
    assert {row["flags"] for row in found} == {"back-to-back,unpaired"}
    assert "the first is power" in notes and "disk (Size: Small) on Box" in notes


def test_phoronix_systems_with_other_compilers_are_flagged(compare):
    found, notes = compare([composite("native"), composite("box", compiler="GCC 9.1")])
    assert all("different-setup" in row["flags"] for row in found)
    assert "compiler: GCC 9.1 against native's GCC 12.2.0" in notes


LAYOUTS = {
    "3.12": (
        "",
        "{date}|reframe 3.12.0|{name} %$repeat_no={job} @emmy:cpu+gnu|jobid={job}|triad={value}|"
        "ref=10 (l={low}, u=null)|MB/s\n",
    ),
    "4.2": (
        "job_completion_time,version,display_name,system,partition,environ,jobid,result,"
        "triad_value,triad_unit,triad_ref,triad_lower_thres,triad_upper_thres\n",
        "{date},4.2.2,{name},emmy,cpu,gnu,{job},fail,{value},MB/s,10,{low},None\n",
    ),
    "4.10": (
        "result|job_completion_time|environ|job_exitcode|job_nodelist|jobid|name|num_tasks|"
        "triad_value|triad_unit|triad_ref|triad_lower_thres|triad_upper_thres|unique_name\n",
        "fail|{date}|gnu|0|n1,n2|{job}|{name}|2|{value}|MB/s|10|{low}|None|Sum_{job}\n",
    ),
    "one value a line": (
        "job_completion_time|info|perf_var|perf_value|perf_unit|perf_ref|perf_lower_thres\n",
        "{date}|{name} /1a2b3c4d @emmy:cpu+gnu|triad|{value}|MB/s|10|{low}\n",
    ),
}


def perflogs(layout, low="-0.1"):
    header, line = LAYOUTS[layout]
    return [
        header
        + "".join(
            line.format(
                date=f"2026-03-0{job}T08:00:00",
                name=f"Sum %platform={side} %n={n}",
                job=job,
                value=value and f"{value * factor * n:.3f}",
                low=low,
            )
            for job, value in enumerate([*VALUES, None], 1)
        )
        for n in (1, 2)
        for side, factor in FACTORS.items()
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reframe(compare, layout):
    files = perflogs(layout)
    found, notes = compare(files)
    assert results(found, "benchmark", "metric", "unit", "runtime", "point") == [
        ("Sum", "triad", "MB/s", "box", f"n={n}", "5", -9.09) for n in (1, 2)
    ]
    assert "4 line(s) left out" in notes
    assert compare(["".join(files), files[0]])[0] == found


def test_reframe_asks_for_what_its_log_does_not_say(compare):
    files = [text.replace("native", "none") for text in perflogs("4.10", low="None")]
    assert "--runtime platform --baseline none" in compare(files, status=2)[1]
    assert "--better higher" in compare(files, "--baseline=none", status=2)[1]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([composite("native", "box")[:-30]], "not whole XML"),
        ([composite("box").replace("<!--", "<!DOCTYPE a [<!ENTITY b 'c'>]><!--")], "DOCTYPE"),
        (['<?xml version="1.0"?><project/>'], "no Phoronix results"),
        ([LAYOUTS["4.2"][0]], "no line holds a value"),
        (["runtime,value\nnative,1\n", composite("box")], "several files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(compare, files, message):
    assert message in compare(files, status=2)[1]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.sampled_from(
        [
            composite("native", "box"),
            scan(["native", "b {t}"], t=[1, 2]),
            *("".join(perflogs(layout)) for layout in LAYOUTS),
        ]
    ),
    st.floats(0, 1),
    st.integers(0, 60),
    st.text(',|"\n{}<>%=:-.0e9', max_size=4),
)
def test_a_garbled_file_gives_positive_values_or_is_refused(text, place, cut, insert):
    start = int(place * len(text))
    garbled = {"values": (text[:start] + insert + text[start + cut :]).encode()}
    with suppress(TareError):
        assert (read_user_files(garbled, Choices(), [])["value"] > 0).all()
