"""Checks all of a site's records from the files alone, with no study and nothing remembered."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tare import layout
from tare.base.errors import TareError
from tare.records import record
from tare.records.origin import Origin, first_machine, foreign
from tare.records.shapes import Paired
from tare.records.site_state import SiteState


@dataclass
class Audit:
    label: str
    faults: list[TareError] = field(default_factory=list)
    # Counts of records. The last two are among the intact ones.
    intact: int = 0
    without_digest: int = 0
    accepted: int = 0
    machines: Counter[str] = field(default_factory=Counter)


def stray_files() -> list[TareError]:
    files = sorted(file for file in layout.RAW.glob("[!.]*.json") if not file.is_dir())
    return [record.damage(file, "lies in no site's folder", "move it back") for file in files]


def audit_site(label: str) -> Audit:
    audit, state = Audit(label), SiteState(label)
    formats: dict[Path, int] = {}
    origins: dict[Path, Origin] = {}
    for path in record.record_files(layout.RAW / label):
        is_log = record.imported_folder(label) in path.parents
        try:
            stored = record.read_imported(path) if is_log else record.read_paired(path)
        except TareError as error:
            audit.faults.append(error)
            continue
        formats[path] = stored.format
        if isinstance(stored, Paired):
            origins[path] = Origin.of(stored)
    machine = state.stored("machine") or first_machine(origins.values())
    for path, origin in origins.items():
        audit.machines.update(", ".join(facts.values()) for facts in origin.machines)
        audit.accepted += origin.is_accepted
        if differences := origin.differences(machine):
            audit.faults.append(foreign(path, differences))
            del formats[path]
    audit.intact, audit.without_digest = len(formats), list(formats.values()).count(1)
    remedy = "restore it from a backup, or delete it: the next measurement stores it anew."
    audit.faults += [TareError(f"{file} cannot be read.", remedy) for file in state.unreadable()]
    return audit
