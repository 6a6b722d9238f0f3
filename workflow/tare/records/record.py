"""The record format, and the only ways to write and read a record. See docs/architecture.md."""

import hashlib
import itertools
import json
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tare import layout
from tare.base.errors import TareError, nearest_choice
from tare.base.files import write_once
from tare.base.ids import spec_id
from tare.records.shapes import BlockSpec, Imported, Paired, Stored, Usage

FORMAT = 2
PAIRED, IMPORTED = "paired", "imported"
SET_ASIDE = layout.RESULTS / "set-aside"

# A record on its way to the disk. What is read comes back as a `Paired` or an `Imported`.
Record = dict[str, Any]

_Shape = TypeVar("_Shape", bound=Stored)


def new_record(kind: str, site: str, spec: Mapping[str, Any], **content: Any) -> Record:
    return {
        "format": FORMAT,
        "kind": kind,
        "id": spec_id(spec),
        "site": site,
        "spec": dict(spec),
        **content,
    }


def content_digest(content: Mapping[str, Any]) -> str:
    """Of the values, so that a copy with other line ends or indentation is the same record."""
    values = {key: value for key, value in content.items() if key != "digest"}
    canonical = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"


def publish(path: Path, record: Record) -> bool:
    """Store a record whole or not at all. False if one is there already, which then stays."""
    # The digest is of what a reader will see: JSON has text for keys, which sorts differently.
    content = json.loads(json.dumps(record))
    content["digest"] = content_digest(content)
    return write_once(path, json.dumps(content, indent=1) + "\n")


def log_spec(text: str) -> dict[str, str]:
    # Editors and transfers change the white space at the ends of lines and files.
    content = "\n".join(line.rstrip() for line in text.strip().split("\n"))
    return {"kind": IMPORTED, "sha256": hashlib.sha256(content.encode()).hexdigest()}


def names_in(folder: Path) -> list[str]:
    """Without hidden files, which are drafts or a file manager's.

    A folder that cannot be read is an error: taken as empty, its blocks would be measured again.
    """
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise TareError(
            f"cannot read the folder {folder}: {error.strerror}.", "correct its permissions."
        ) from None


def site_labels() -> list[str]:
    labels = [name for name in names_in(layout.RAW) if (layout.RAW / name).is_dir()]
    if not labels:
        raise TareError(f"there are no records in {layout.RAW}.", "run this in a project's root.")
    return labels


def site_folder(site: str) -> Path:
    if site not in (labels := site_labels()):
        raise TareError(f"site '{site}' has no records.", nearest_choice(site, labels))
    return layout.RAW / site


def imported_folder(site: str) -> Path:
    return layout.RAW / site / IMPORTED


def record_files(folder: Path) -> list[Path]:
    """At any depth, also behind links."""
    files = []
    for path in (folder / name for name in names_in(folder)):
        files += [path] if path.suffix == ".json" else record_files(path)
    return files


def set_aside_command(path: Path) -> str:
    """It keeps the file, and any that was set aside before under the same name."""
    target = SET_ASIDE / (path.relative_to(layout.RAW) if layout.RAW in path.parents else path.name)
    names = itertools.chain([target], (Path(f"{target}.{n}") for n in itertools.count(2)))
    free = next(name for name in names if not os.path.lexists(name))
    steps = (["mkdir", "-p", free.parent], ["mv", path, free])
    return " && ".join(shlex.join(map(str, step)) for step in steps)


def damage(path: Path, cause: str, first_choice: str = "restore it from a backup") -> TareError:
    remedy = f"{first_choice}, or set it aside: {set_aside_command(path)}"
    return TareError(f"{path} {cause}.", remedy)


@contextmanager
def _checking_shape(path: Path) -> Iterator[None]:
    try:
        yield
    except (msgspec.ValidationError, ValueError, TypeError) as error:
        raise damage(path, f"does not have the shape of a record: {error}") from None


def _json_in(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise damage(path, f"cannot be read: {error.strerror}", "make it readable") from None
    except (ValueError, RecursionError) as error:
        raise damage(path, f"is cut short or is not JSON: {error}") from None


def _read(path: Path, kind: str, shape: type[_Shape]) -> _Shape:
    content = _json_in(path)
    with _checking_shape(path):
        version = msgspec.convert(msgspec.convert(content, dict).get("format"), int | None)
    if version and version > FORMAT:
        cause = f"has record format {version}, and this Tare reads up to {FORMAT}"
        raise damage(path, cause, "upgrade Tare")
    if content.get("kind") != kind:
        what = "an imported log" if kind == IMPORTED else "a finished block"
        raise damage(path, f"is not the record of {what}")
    with _checking_shape(path):
        stored = msgspec.convert(content, shape)
    digest = content_digest(content)
    if (stored.format != 1 or "digest" in content) and stored.digest != digest:
        raise damage(path, "was edited: its content does not match its digest")
    if stored.id != spec_id(stored.spec):
        raise damage(path, "was edited: its id is not the hash of its spec")
    return replace(stored, digest=digest, content=content)


def _check_place(path: Path, home: Path) -> None:
    within = home.relative_to(layout.RAW).parts
    if path.parts[-len(within) :] != within:
        cause = f"was copied or moved here: it belongs at {home}"
        raise damage(path, cause, "put it back there if that file is missing")


def _check_runs(stored: Paired) -> None:
    sides: dict[int, set[str]] = {}
    for run in stored.timed_runs:
        if "round" not in run or run["exit_code"] != 0:
            raise ValueError("a timed run has no round, or did not succeed")
        sides.setdefault(run["round"], set()).add(run["side"])
        if run.get("profile") and not run["profile"].get("total"):
            raise ValueError("a run's MPI profile has no total")
        for usage in filter(None, run.get("usage", {}).values()):
            msgspec.convert(usage, Usage)
            if len(set(map(len, usage["series"].values()))) > 1:
                raise ValueError("the series of a run's usage differ in length")
    if not sides:
        raise ValueError("it has no timed run")
    if any(len(found) < 2 for found in sides.values()):
        raise ValueError("a round lacks the run of one side")
    if sorted(sides) != list(range(1, len(sides) + 1)):
        raise ValueError("a round is missing")


def read_paired(path: Path) -> Paired:
    """A block's record. A `TareError` says why the file cannot be trusted."""
    stored = _read(path, PAIRED, Paired)
    with _checking_shape(path):
        msgspec.convert(stored.spec, BlockSpec)
        _check_runs(stored)
        _ = stored.node_seconds  # raises unless `started` and `finished` are times
    case = f"{stored.benchmark}-{spec_id(stored.case_spec)[:8]}"
    name = f"{stored.block:03d}-{stored.id}.json"
    _check_place(path, Path(f"{layout.RAW}/{stored.site}/{case}/{stored.runtime['name']}/{name}"))
    # The conversion dropped the keys of a run that only its benchmark knows.
    return replace(stored, runs=stored.content["runs"])


def read_imported(path: Path) -> Imported:
    """An imported log's record. A `TareError` says why the file cannot be trusted."""
    stored = _read(path, IMPORTED, Imported)
    with _checking_shape(path):
        if stored.spec != log_spec(stored.text):
            raise damage(path, "was edited: its text is not the log that was imported")
    _check_place(path, Path(f"{layout.RAW}/{stored.site}/{IMPORTED}/{stored.id}.json"))
    return stored
