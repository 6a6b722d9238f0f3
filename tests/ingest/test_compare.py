import csv
import io
import json
import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers.samples import OSU
from tare.analysis.tables import OVERHEAD_COLUMNS
from tare.base.errors import TareError
from tare.ingest import observations, text_tables, user_file, workbooks
from tare.ingest.choices import Choices
from tare.ingest.typed_numbers import read_values

HEADER = ["benchmark", "runtime", "block", "value"]
NATIVE = [1321066.36, 1290001.5, 1350200.25, 1310500.75, 1333333.0]
APPTAINER = [1450000.1, 1421000.2, 1490000.3, 1439000.4, 1470000.5]
ROWS = [
    ["lu", runtime, block, value]
    for runtime, values in (("native", NATIVE), ("apptainer", APPTAINER))
    for block, value in enumerate(values, 1)
]


def table(rows=ROWS, header=HEADER, delimiter=",", number=str):
    text = io.StringIO()
    cells = [[number(cell) if isinstance(cell, float) else cell for cell in row] for row in rows]
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows([header, *cells])
    return text.getvalue()


def workbook(**rows_by_sheet):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for title, rows in rows_by_sheet.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def hyperfine(**changes):
    results = [{"command": "native", "times": NATIVE}, {"command": "box ./a", "times": APPTAINER}]
    results[1] |= changes
    return json.dumps({"results": results})


def lakhs(value):
    whole, cents = f"{value:.2f}".split(".")
    return f"{whole[:2]},{whole[2:4]},{whole[4:]}.{cents}"


def with_value(value):
    """In row 4 of the file."""
    return table([*ROWS[:2], [*ROWS[2][:3], value], *ROWS[3:]])


def test_a_clean_table(compare):
    (row,), notes = compare(table())
    assert list(row) == OVERHEAD_COLUMNS
    expected = 100 * (sum(APPTAINER) / sum(NATIVE) - 1)
    assert float(row["overhead_pct"]) == pytest.approx(expected, rel=1e-5)
    assert (row["runtime"], row["n"], row["verdict"]) == ("apptainer", "5", "slower")
    assert notes.count("\n") == 2 and "lower is better" in notes
    assert "the runtime from 'runtime', the block from 'block', the value from 'value'" in notes


SAVED_FORMS = {
    "tsv": table(delimiter="\t"),
    "decimal commas": table(delimiter=";", number=lambda v: str(v).replace(".", ",")),
    "bom and crlf": table().replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": table(delimiter="\t").encode("utf-16"),
    "title": 'Value by runtime and benchmark\n5" disks\n\n' + table(),
    "empty rows": table().replace("\n", "\n,,,\n\n"),
    "letter case": table(header=[name.title() for name in HEADER]).replace("nat", "NAT", 2),
    "spaces": table().replace(",", " ,\N{NO-BREAK SPACE}"),
    "aligned": table().replace(",", "   "),
    "thousands": table(number="{:,.2f}".format),
    "lakhs": table(number=lakhs),
    "german": table(number=lambda v: f"{v:,.2f}".translate(str.maketrans(",.", ".,"))),
    "swiss": table(number=lambda v: f"{v:,.2f}".replace(",", "'")),
    "joined files": table(ROWS[:5]) + "\ufeff" + table(ROWS[5:]),
    "blocks as floats": table().replace("apptainer,1,", "apptainer,1.0,"),
    "copied from a chat": f"```csv\n{table()}```\n",
    "copied from a terminal": table().replace("lu", "\x1b[1mlu\x1b[0m\0", 1),
    "full width": table().replace("36", "\uff13\uff16").replace("lu", "\uff4cu", 1),
    "markdown": "".join(f"| {line} |\n" for line in table(delimiter="|").split()).replace(
        "\n", "\n|---|---|:--|--:|\n", 1
    ),
    "title with commas": "runtime, value, and more\n" + table(),
    "xlsx": workbook(notes=[["hello"]], data=[["Title"], [], HEADER, *ROWS]),
    "xlsx with side notes": workbook(
        a=[HEADER, *([*row, None, 7] for row in ROWS), [None] * 5 + [1]]
    ),
    "xlsx text": workbook(data=[HEADER, *([*row[:3], lakhs(row[3])] for row in ROWS)]),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_give_the_clean_result(form):
    saved, clean = (
        user_file.read_user_files(
            {"values": c if isinstance(c, bytes) else c.encode()}, Choices(), []
        )
        for c in (SAVED_FORMS[form], table())
    )
    assert saved.equals(clean)


def with_column(name, usual, odd):
    return table([[*row, odd if row is ROWS[2] else usual] for row in ROWS], [*HEADER, name])


REFUSED = {
    "row 4: the value '0' is zero": with_value("0"),
    "row 4: the value '-3' is negative": with_value("-3"),
    "row 4: the value is missing": with_value(""),
    "row 4: the value 'NaN' is not a number": with_value("NaN"),
    "row 4: the value '1e999' is not a number": with_value("1e999"),
    "row 4: the value '1e300' is not between": with_value("1e300"),
    "row 4: the value '1e-300' is not between": with_value("1e-300"),
    "row 4: the value '1,2,3' is not a number": with_value("1,2,3"),
    "but row 4 ('1,5') a decimal comma": with_value("1,5"),
    "row 2: '1,321' is ambiguous": table(number=lambda v: f"{v / 1000:,.0f}"),
    "row 2 has more cells": table().replace(".", ","),
    "row 2: a quotation mark": table().replace("lu,", '"lu,', 1),
    "row 2: the block is missing": table().replace(",1,", ",,", 1),
    "row 4: it has the unit 'Mb/s', but row 2 has the unit 'MB/s'": with_column(
        "unit", "MB/s", "Mb/s"
    ),
    "'lower' in row 2 but 'higher' in row 4": with_column("better", "lower", "higher"),
    "row 4: better is 'up'": with_column("better", "lower", "up"),
    "column value twice": with_column("Value", 1, 1),
    "--value valeu --better lower": table().replace("value", "valeu"),
    "no header": "1,2,3\n",
    "is the output of osu": OSU,
    "no rows": table([]),
    "is empty": "",
    "--baseline": table().replace("native", "bare"),
    "all values are the baseline's": table(ROWS[:5]),
    "remove the block column": table().replace("apptainer,", "apptainer,x"),
    "choose one with --sheet": workbook(a=[HEADER, *ROWS], b=[HEADER, *ROWS]),
    "row 3: the value is missing": workbook(a=[[], HEADER, [*ROWS[0][:3], None]]),
    "damaged": workbook(a=[HEADER, *ROWS])[:900],
    "run 2 of 'box ./a' exited with 1": hyperfine(exit_codes=[0, 1]),
    "run 1 of 'box ./a' has the time 0": hyperfine(times=[0]),
    "has the time 1e+308": hyperfine(times=[1e308]),
    "half of a character": hyperfine(command="a\ud800"),
    "two commands": hyperfine(command="native"),
    "line 1 is not JSON": hyperfine()[:-9],
    "is not JSON: Expecting value": "// mine\n" + hyperfine(),
    "not a list of `results`": '{"results": [1]}',
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_is_named_with_a_remedy(compare, message):
    rows, error = compare(REFUSED[message], status=2)
    assert message in error and "Remedy" in error
    assert not rows


@pytest.mark.parametrize(
    ("texts", "mark", "usual", "expected"),
    [
        (["1.234"], None, "point", 1.234),
        (["1,234"], None, "comma", 1.234),
        (["1,234", "2.5"], None, "comma", 1234),
        (["1.234", "2,5"], None, "point", 1234),
        (["1,234", "0,987"], None, "point", 1.234),
        (["1,234"], "point", "comma", 1234),
        (["1 234,5e1"], None, "point", 12345),
    ],
)
def test_the_column_settles_its_decimal_mark(texts, mark, usual, expected):
    assert read_values(dict(enumerate(texts)), mark, usual, [])[0][0] == expected


@pytest.mark.parametrize(("texts", "usual"), [(["1.234"], "comma"), (["1.012", "987"], "point")])
def test_an_ambiguous_column_is_not_guessed(texts, usual):
    with pytest.raises(TareError, match="ambiguous"):
        read_values(dict(enumerate(texts)), None, usual, [])


def test_options(compare):
    content = workbook(a=[HEADER], b=[HEADER, *ROWS])
    options = ["--sheet=b", "--baseline=Apptainer", "--margin=15%"]
    (row,), _ = compare(content, *options)
    assert (row["runtime"], float(row["margin"])) == ("native", 15)


def test_optional_columns(compare):
    rows = [[*row, "rate", point, "MB/s", "Higher"] for point in ("8", "16") for row in ROWS]
    result, _ = compare(table(rows, [*HEADER, "metric", "point", "unit", "better"]))
    assert [(row["point"], float(row["ci_high"]) < 0) for row in result] == [
        ("8", True),
        ("16", True),
    ]


def test_without_blocks_it_is_unpaired_and_says_what_it_ignored(compare):
    (row,), notes = compare(table(header=["benchmark", "runtime", "run", "Value (ms)"]))
    assert (row["flags"], row["unit"]) == ("unpaired", "ms")
    assert "columns not used: run" in notes


def test_values_without_a_partner_are_named(compare):
    (row,), notes = compare(table([*ROWS[:-1], ["other", "native", 1, 2.0]]))
    assert (row["n"], row["flags"]) == ("4", "missing-blocks,one-sided-blocks")
    assert "rows 6, 11 not used" in notes


def test_each_runtime_may_bring_its_own_baseline_blocks(compare):
    podman = [["lu", row[1].replace("apptainer", "podman"), row[2] + 5, row[3]] for row in ROWS]
    rows, notes = compare(table(ROWS + podman), "--better=lower")
    assert [(row["n"], row["flags"]) for row in rows] == [("5", "")] * 2 and "not used" not in notes


def test_hyperfine(compare):
    (row,), _ = compare(hyperfine(exit_codes=[0] * 5))
    assert (row["runtime"], row["n"], row["flags"]) == ("box ./a", "5", "back-to-back,unpaired")
    assert row["overhead_pct"] == compare(table())[0][0]["overhead_pct"]


def test_hyperfine_parameters_become_points(compare):
    results = [
        {"command": name, "times": NATIVE, "parameters": {"n": n, "runtime": name}}
        for n in "12"
        for name in ("native", "box")
    ]
    rows, _ = compare(json.dumps({"results": results}))
    assert [row["point"] for row in rows] == ["n=1", "n=2"]


def test_output_is_utf8_in_an_ascii_locale(tmp_path):
    path = tmp_path / "values.csv"
    path.write_text(table().replace("lu,", "größe,"), encoding="utf-8")
    command = [sys.executable, "-c", "from tare.cli import main; main()", "compare", path]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "\tgröße\t" in output.decode()


def test_limits(compare, monkeypatch):
    assert "limit of 64 MiB" in compare(bytes(user_file.LIMIT_MIB * 2**20 + 1), status=2)[1]
    assert "1,048,576 rows" in compare("1\n" * (text_tables.MAX_ROWS + 1), status=2)[1]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("sheet.xml", bytes(workbooks.MAX_UNPACKED_MIB * 2**20 + 1))
    assert "limit of 64 MiB" in compare(packed.getvalue(), status=2)[1]
    monkeypatch.setattr(observations, "MAX_READINGS", 9)
    assert "limit of 9 values" in compare(table(), status=2)[1]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.sampled_from([table().encode(), hyperfine().encode(), SAVED_FORMS["xlsx"]]),
    st.floats(0, 1),
    st.integers(0, 60),
    st.binary(max_size=4) | st.text(',;"\n{}[]-.0', max_size=4).map(str.encode),
)
def test_a_garbled_file_gives_positive_values_or_a_remedy(data, place, cut, insert):
    start = int(place * len(data))
    try:
        garbled = {"values": data[:start] + insert + data[start + cut :]}
        measurements = user_file.read_user_files(garbled, Choices(), [])
    except TareError as error:
        assert error.remedy
    else:
        assert (measurements["value"] > 0).all()
