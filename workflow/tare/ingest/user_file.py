"""Recognising a file of values by its content, since names and extensions mislead."""

import re
from collections.abc import Mapping

import pandas as pd

from tare.errors import TareError
from tare.ingest.choices import Choices
from tare.ingest.hyperfine import read_hyperfine
from tare.ingest.job_logs import programs_in
from tare.ingest.observations import Observations, to_measurements
from tare.ingest.own_measurements import is_measurements, read_measurements
from tare.ingest.perflogs import is_perflog, read_perflogs
from tare.ingest.phoronix import read_phoronix
from tare.ingest.sheets import Sheet, read_text_sheet, read_workbook_sheet
from tare.ingest.user_table import data_rows, read_observations
from tare.ingest.wide import stacked
from tare.text import decode

LIMIT_MIB = 64
_LOG_SHOWS_WITHIN = 200_000
# Left by copying from a chat or a README. Its line stays, so row numbers hold.
_CODE_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
# With a comment above it, the file is still better refused as JSON than as a table.
_JSON_START = re.compile(r"\s*(?:(?://|#).*\n\s*)?\{\s*[\"}]")
_XML_START = re.compile(r"\s*<(?:\?xml|!--|PhoronixTestSuite)")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": ("an old (.xls) or encrypted workbook", "save it as xlsx or CSV."),
    b"\x1f\x8b": ("compressed with gzip", "unpack it first."),
}


def _text_sheet(text: str, choices: Choices) -> Sheet:
    try:
        return read_text_sheet(text, choices)
    except TareError:
        if not (programs := programs_in(text[:_LOG_SHOWS_WITHIN])):
            raise
        raise TareError(
            f"it is the output of {' and '.join(programs)}, not a table.",
            "store job logs with `tare import`, or print their numbers with `tare parse`.",
        ) from None


def _from_table(sheet: Sheet, choices: Choices, notes: list[str]) -> pd.DataFrame:
    sheet = data_rows(sheet, notes)
    if is_measurements(sheet):
        choices.allow_only("Tare's own measurements table", "sheet", "decimal")
        return read_measurements(sheet, choices.decimal, notes)
    if choices.wide:
        sheet, choices = stacked(sheet, choices, notes)
    return to_measurements(read_observations(sheet, choices, notes), choices, notes)


def _from_tools(texts: Mapping[str, str], choices: Choices, notes: list[str]) -> Observations:
    if all(map(is_perflog, texts.values())):
        choices.allow_only("a ReFrame perflog", "baseline", "runtime", "better", "point", "ignore")
        return read_observations(*read_perflogs(texts, choices, notes), notes)
    if all(map(_XML_START.match, texts.values())):
        choices.allow_only("XML", "baseline", "better", "ignore")
        sheet, setups = read_phoronix(texts, notes)
        found = read_observations(sheet, choices, notes)
        found.setups = setups
    elif len(texts) == 1:
        choices.allow_only("JSON", "baseline", "runtime", "better")
        found = read_hyperfine(next(iter(texts.values())), choices)
    else:
        raise TareError(
            "several files are read together only if all are perflogs, or all composite.xml.",
            "name one file, or join the tables into one.",
        )
    found.flags = "back-to-back"
    notes.append(
        "one runtime made all its runs before the next, so any drift of the machine counts as "
        "overhead and the intervals may be too narrow."
    )
    return found


def read_user_files(
    contents: Mapping[str, bytes], choices: Choices, notes: list[str]
) -> pd.DataFrame:
    """The measurements in these files, given by name. What is assumed or left out joins `notes`."""
    if choices.wide and (choices.runtime or choices.value):
        raise TareError(
            "with --wide the headings are the runtimes.", "leave out --runtime and --value."
        )
    data, *more = contents.values()
    for start, (kind, remedy) in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise TareError(f"it is {kind}.", remedy)
    if data.startswith(b"PK\x03\x04") and not more:
        return _from_table(read_workbook_sheet(data, choices, notes), choices, notes)
    if choices.sheet is not None:
        raise TareError("it is not a workbook, so it has no sheets.", "leave out --sheet.")
    texts = {name: _CODE_FENCE.sub("", decode(each)) for name, each in contents.items()}
    text = next(iter(texts.values()))
    # With --value, a perflog in a site's own layout is read as any other table.
    is_table = not (_JSON_START.match(text) or _XML_START.match(text)) and (
        choices.value or not is_perflog(text)
    )
    if is_table and not more:
        return _from_table(_text_sheet(text, choices), choices, notes)
    return to_measurements(_from_tools(texts, choices, notes), choices, notes)
