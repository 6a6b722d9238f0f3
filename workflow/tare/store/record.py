"""The record format, and the only way that a record is written. See docs/records.md."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tare.errors import TareError
from tare.files import write_once
from tare.ids import spec_id

FORMAT = 1

Record = dict[str, Any]


def new_record(kind: str, site: str, spec: Mapping[str, Any], **content: Any) -> Record:
    return {
        "format": FORMAT,
        "kind": kind,
        "id": spec_id(spec),
        "site": site,
        "spec": dict(spec),
        **content,
    }


def publish(path: Path, record: Record) -> bool:
    """Store a record whole or not at all. False if one is there already, which then stays."""
    return write_once(path, json.dumps(record, indent=1) + "\n")


def load(path: Path) -> Record:
    remedy = "restore it from a backup, or move it out of results/raw to get it anew."
    try:
        record: Record = json.loads(path.read_bytes())
        version, intact = int(record["format"]), record["id"] == spec_id(record["spec"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise TareError(f"{path} is not a readable record ({error}).", remedy) from None
    if version > FORMAT:
        raise TareError(
            f"{path} has record format {version}; this Tare reads up to {FORMAT}.", "upgrade Tare."
        )
    if not intact:
        raise TareError(f"{path} was edited: its id is not the hash of its spec.", remedy)
    return record
