"""Recognising a file of values by its content, since names and extensions mislead."""

import re
from collections.abc import Mapping

import pandas as pd

from tare.base.errors import TareError
from tare.base.text import decode
from tare.ingest.choices import Choices
from tare.ingest.header_row import NoHeader, Wanted, has_headings
from tare.ingest.headings import needed_headings
from tare.ingest.hyperfine import read_hyperfine
from tare.ingest.job_logs import programs_in
from tare.ingest.layouts import with_needed_headings
from tare.ingest.observations import Observations, to_measurements
from tare.ingest.own_measurements import is_measurements, read_measurements
from tare.ingest.perflogs import is_perflog, read_perflogs
from tare.ingest.phoronix import read_phoronix
from tare.ingest.sections import data_rows
from tare.ingest.several_files import joined, read_list
from tare.ingest.sheets import Sheet
from tare.ingest.text_tables import read_text_sheet
from tare.ingest.user_table import read_observations
from tare.ingest.wide import stacked
from tare.ingest.workbooks import read_workbook_sheet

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

# A text, or the bytes of a workbook.
Content = str | bytes


def _refuse_job_log(text: str) -> None:
    if programs := programs_in(text[:_LOG_SHOWS_WITHIN]):
        raise TareError(
            f"it is the output of {' and '.join(programs)}, not a table.",
            "store job logs with `tare import`, or print their numbers with `tare parse`.",
        )


def _sheet(content: Content, wanted: Wanted, choices: Choices, notes: list[str]) -> Sheet:
    if isinstance(content, bytes):
        return data_rows(read_workbook_sheet(content, choices.sheet, wanted, notes), notes)
    try:
        sheet = read_text_sheet(content, wanted)
    except NoHeader:
        _refuse_job_log(content)
        if not (listed := read_list(content, choices, notes)):
            raise
        return data_rows(listed, notes)
    if not has_headings(sheet.header, wanted):
        _refuse_job_log(content)
    return data_rows(sheet, notes)


def _one_sheet(contents: Mapping[str, Content], choices: Choices, notes: list[str]) -> Sheet:
    wanted = needed_headings(choices)
    if len(contents) == 1:
        sheet = _sheet(next(iter(contents.values())), wanted, choices, notes)
        if len(sheet.header) == 1:
            raise TareError(
                "it has no header that names a column of runtimes, and one number a line.",
                "name one such file for each runtime, as in: tare compare native.txt docker.txt",
            )
        return sheet
    sheets = {}
    for name, content in contents.items():
        own: list[str] = []
        try:
            sheets[name] = _sheet(content, wanted[:1], choices, own)
        except TareError as error:
            raise TareError(f"in {name}, {error.cause}", error.remedy) from None
        notes += [f"in {name}, {note}" for note in own]
    return joined(sheets, choices)


def _from_tables(
    contents: Mapping[str, Content], choices: Choices, notes: list[str]
) -> pd.DataFrame:
    sheet = with_needed_headings(_one_sheet(contents, choices, notes), choices, notes)
    if is_measurements(sheet):
        if len(contents) > 1:
            raise TareError("they are Tare's own measurements tables.", "name one at a time.")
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
        notes.append("read the runtimes from hyperfine's commands, and a run from each time.")
    else:
        raise TareError(
            "several files are read together only if all are tables, all perflogs, or all "
            "composite.xml.",
            "name files of one kind, and hyperfine's one at a time.",
        )
    found.flags = "back-to-back"
    notes.append(
        "one runtime made all its runs before the next, so any drift of the machine counts as "
        "overhead and the intervals may be too narrow."
    )
    return found


def _content(data: bytes, choices: Choices) -> Content:
    for start, (kind, remedy) in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise TareError(f"it is {kind}.", remedy)
    if data.startswith(b"PK\x03\x04"):
        return data
    if choices.sheet is not None:
        raise TareError("it is not a workbook, so it has no sheets.", "leave out --sheet.")
    text = decode(data)
    return _CODE_FENCE.sub("", text) if "```" in text else text


def _is_table(content: Content, choices: Choices) -> bool:
    if isinstance(content, bytes):
        return True
    # With --value, a perflog in a site's own layout is read as any other table.
    return not (_JSON_START.match(content) or _XML_START.match(content)) and (
        bool(choices.value) or not is_perflog(content)
    )


def read_user_files(files: Mapping[str, bytes], choices: Choices, notes: list[str]) -> pd.DataFrame:
    """The measurements in these files, given by name. What is assumed or left out joins `notes`."""
    if choices.wide and choices.value:
        raise TareError("with --wide each runtime has its own values.", "leave out --value.")
    contents = {name: _content(data, choices) for name, data in files.items()}
    if all(_is_table(content, choices) for content in contents.values()):
        return _from_tables(contents, choices, notes)
    texts = {name: each if isinstance(each, str) else "" for name, each in contents.items()}
    return to_measurements(_from_tools(texts, choices, notes), choices, notes)
