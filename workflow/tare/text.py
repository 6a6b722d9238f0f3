"""Reading text files as people really save them."""

import codecs
from pathlib import Path

from tare.errors import TareError

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), None)
    head = data[:64]
    if encoding is None and len(head) >= 4:
        if all(head[0::2]) and not any(head[1::2]):
            encoding = "utf-16-le"
        elif all(head[1::2]) and not any(head[0::2]):
            encoding = "utf-16-be"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = data.decode(encoding or "cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
