"""Times as records hold them."""

import time
from datetime import UTC, datetime


def utc(nanoseconds: int | None = None) -> str:
    seconds = (nanoseconds or time.time_ns()) / 1e9
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")
