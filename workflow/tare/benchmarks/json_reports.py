"""Reading a JSON report out of a job log."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tare.benchmarks.tally import Tally

Json = dict[str, Any]
# A pattern for what may stand between two tokens: white space, and other programs' messages.
GAP = r'[^"{}]{0,2000}'

# Numbers stay text, so that they are passed on as the program printed them.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
# Lines that cannot be JSON are messages that the program or a launcher wrote in between.
_MESSAGE = re.compile(r'^(?:[^\s"{}\[\],\d-]|\[\w|--|\d+\W*[A-Za-z]{2}).*', re.M)


def decode_report(text: str) -> Json:
    """The JSON object with which the text starts."""
    report: Json = _DECODER.raw_decode(_MESSAGE.sub("", text))[0]
    # An escape can give half of a character, which no table can hold. This raises a ValueError.
    json.dumps(report, ensure_ascii=False).encode()
    return report


@contextmanager
def voiding_if_damaged(tally: Tally, text: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError):
        tally.cut_off("the end of its JSON, or that is damaged", text)
    except (LookupError, TypeError, AttributeError):
        tally.fail("its JSON lacks fields that the program always writes")
