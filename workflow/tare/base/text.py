"""Reading text files as people really save them."""

from math import inf
from pathlib import Path

from tare.base.errors import TareError

# Given every encoding that it knows, the library reads a short German table as HP Roman-8, and
# a log with colour codes as UTF-16 without a byte order mark.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """Text with `\\n` line ends."""
    from charset_normalizer import from_bytes  # slow to import, and most commands do without it

    # A job log is in no language, and may hold colour codes, zeros and binary junk.
    best = from_bytes(
        data,
        steps=1,
        chunk_size=8192,
        threshold=inf,
        language_threshold=inf,
        preemptive_behaviour=False,
        cp_isolation=_ENCODINGS,
    ).best()
    if best is None:
        raise TareError("the file is not text.", "save it as UTF-8.")
    return str(best).replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, limit_mib: int) -> bytes:
    """A file's content. Pipes work too, so the limit is applied while reading."""
    limit = limit_mib * 2**20
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise TareError(f"{path}: {error.strerror}.", "name a file that you can read.") from None
    if len(data) > limit:
        raise TareError(
            f"{path} is larger than the limit of {limit_mib} MiB.",
            "check that it is the right file, or split it.",
        )
    return data


def read_text(path: Path, limit_mib: int) -> str:
    return decode(read_bytes(path, limit_mib))
