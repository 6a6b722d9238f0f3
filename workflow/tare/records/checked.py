"""Remembers which files were intact records, so that a dry run need not read them again.

The memory lies under .snakemake/, and may be lost or unwritable. `tare verify` does not use it.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from tare import __version__
from tare.base.errors import TareError
from tare.base.files import replace_text
from tare.base.hashing import Stamp, stamp_of
from tare.records.origin import Origin
from tare.records.record import FORMAT, read_paired

MEMORY = Path(f".snakemake/tare/checked-{__version__}-{FORMAT}")


@dataclass(frozen=True)
class Intact:
    stamp: Stamp | None
    digest: str
    origin: Origin


def _recall(file: Path) -> dict[str, Intact]:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode(file.read_bytes(), type=dict[str, Intact])
    return {}


def check_records(folder: Path, names: Iterable[str]) -> dict[str, Intact | TareError]:
    """For each of these files in a folder under results/raw, what it is or why it is damaged."""
    memory = MEMORY / f"{folder}.json"
    known, learnt = _recall(memory), {}
    found: dict[str, Intact | TareError] = {}
    for name in names:
        stamp = stamp_of(f"{folder}/{name}")
        if stamp and name in known and known[name].stamp == stamp:
            found[name] = known[name]
            continue
        try:
            stored = read_paired(folder / name)
        except TareError as error:
            found[name] = error
            continue
        found[name] = intact = Intact(stamp, stored.digest, Origin.of(stored))
        if stamp:
            learnt[name] = intact
    if learnt:
        with suppress(OSError, ValueError):
            replace_text(memory, msgspec.json.encode(known | learnt).decode())
    return found
