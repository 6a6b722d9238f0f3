"""How long a run took, by the dates that it prints at its start and its end."""

from contextlib import suppress
from datetime import datetime

from tare.benchmarks.logs import find

_FORMATS = ("%a %b %d %H:%M:%S %Y", "%m/%d/%Y %H:%M:%S")
_DATE = r"(\w{3} \w{3} +\d+ [\d:]{8} \d{4}|\d\d/\d\d/\d{4} [\d:]{8})"
_MONTHS_OF_CLOCK_CHANGES = (3, 4, 9, 10, 11)


def _moment(label: str, text: str) -> datetime | None:
    date = find(f"{label}\\s*{_DATE}", text)
    for form in _FORMATS if date else ():
        with suppress(ValueError):
            return datetime.strptime(date, form)
    return None


def seconds_between(start_label: str, end_label: str, text: str) -> float | None:
    """The most that can have passed. The labels are patterns for what stands before each date."""
    start, end = _moment(start_label, text), _moment(end_label, text)
    if start is None or end is None or end < start:
        return None
    # These are local times, and summer time ends at night.
    is_at_night = start.hour < 4 or start.date() != end.date()
    hidden = 3600 if is_at_night and end.month in _MONTHS_OF_CLOCK_CHANGES else 0
    return (end - start).total_seconds() + hidden
