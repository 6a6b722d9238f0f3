"""Job logs as records of kind `imported`.

A record's spec is the hash of the log alone. One log therefore has one path in a site, and the
file system refuses a second copy, whatever its name or runtime and however many calls race.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tare.base.errors import TareError
from tare.records.record import IMPORTED, Record, log_spec, new_record, publish, read_imported
from tare.records.record import imported_folder as imported_folder

BASELINE = "native"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


@dataclass(frozen=True)
class JobLog:
    id: str
    site: str
    runtime: str
    file: str
    text: str


def checked_name(what: str, name: str) -> str:
    if not _NAME.fullmatch(name):
        raise TareError(
            f"{name!r} cannot be a {what}.",
            "use up to 64 letters, digits, '.', '_' and '-', starting with a letter or digit.",
        )
    return name


def log_record(site: str, runtime: str, source: Path, text: str) -> Record:
    return new_record(
        IMPORTED,
        site,
        log_spec(text),
        runtime=runtime,
        file=source.name.encode(errors="replace").decode(),
        imported_at=datetime.now(UTC).isoformat(timespec="seconds"),
        text=text,
    )


def path_of(record: Record) -> Path:
    return imported_folder(record["site"]) / f"{record['id']}.json"


def refuse_second_runtime(record: Record) -> None:
    path = path_of(record)
    try:
        stored = read_job_log(path) if path.is_file() else None
    except OSError as error:
        raise TareError(f"cannot read {path}: {error.strerror}.", "check its folder.") from None
    if stored and stored.runtime != record["runtime"]:
        raise TareError(
            f"{record['file']} is already imported as runtime '{stored.runtime}' "
            f"(from {stored.file}), and one job cannot also be '{record['runtime']}'.",
            f"leave this file out or, if the first name was wrong, delete {path} and import again.",
        )


def store(record: Record) -> bool:
    """False if the log was stored before."""
    try:
        is_new = publish(path_of(record), record)
    except OSError as error:
        raise TareError(
            f"cannot write {path_of(record)}: {error.strerror}.",
            "run tare import in the workflow's folder, and check its permissions and free space.",
        ) from None
    if not is_new:
        refuse_second_runtime(record)
    return is_new


def read_job_log(path: Path) -> JobLog:
    stored = read_imported(path)
    return JobLog(stored.id, stored.site, stored.runtime, stored.file, stored.text)


def read_job_logs(paths: Iterable[Path]) -> Iterable[JobLog]:
    """One at a time, since together they may not fit in memory."""
    return (read_job_log(path) for path in sorted(set(paths)))
