"""Recognising a file of values by its content, since names and extensions mislead."""

import re

from tare.errors import TareError
from tare.ingest.hyperfine import read_hyperfine
from tare.ingest.observations import Observations
from tare.ingest.sheets import read_text_sheet, read_workbook_sheet
from tare.ingest.user_table import read_observations
from tare.text import decode

LIMIT_MIB = 64
# Left by copying from a chat or a README. Its line stays, so row numbers hold.
_CODE_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
# With a comment above it, the file is still better refused as JSON than as a table.
_JSON_START = re.compile(r"\s*(?:(?://|#).*\n\s*)?\{\s*[\"}]")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": ("an old (.xls) or encrypted workbook", "save it as xlsx or CSV."),
    b"\x1f\x8b": ("compressed with gzip", "unpack it first."),
}


def read_user_file(data: bytes, decimal: str | None, sheet: str | None) -> Observations:
    for start, (kind, remedy) in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise TareError(f"it is {kind}.", remedy)
    if data.startswith(b"PK\x03\x04"):
        return read_observations(read_workbook_sheet(data, sheet), decimal)
    if sheet is not None:
        raise TareError("it is not a workbook, so it has no sheets.", "leave out --sheet.")
    text = _CODE_FENCE.sub("", decode(data))
    if _JSON_START.match(text):
        return read_hyperfine(text)
    return read_observations(read_text_sheet(text), decimal)
