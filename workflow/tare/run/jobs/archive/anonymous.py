"""A copy of an archive's contents that names no host, user, account or path of the site.

An id is the hash of a spec, and a spec may hold a path. The study and its records get the same
made-up names, so the new study finds the new records. The user's own files are only read.
"""

import json
import os
import pwd
import re
import socket
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tare import layout
from tare.base.ids import spec_id
from tare.records import record
from tare.run.jobs.archive.contents import SITE_FILE, Contents, Source, as_yaml, data_in, read
from tare.run.jobs.archive.pseudonyms import Pseudonyms, names_told
from tare.study.document import normal_key
from tare.study.plan import Plan
from tare.study.site import Site, expanded

# All of a site file that record ids depend on. The rest is the reviewer's to fill in.
_KEPT_OF_SITE = ("storages", "runtime_flags", "variants", "programs", "inputs", "max_jobs")
_KEPT_FOR_MPI = ("mpi", "binds")
# People leave notes and output in these, and nothing needs them.
_NOT_NEEDED = ("docs", "notebooks")
_TELLING = "it holds a name or a path of the site"
_HOST_KEYS = ("host", "hosts")
_ID = re.compile(r"(?<![0-9a-f])(?:[0-9a-f]{16}|[0-9a-f]{8})(?![0-9a-f])")


def _texts(data: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each with the key that it stands under."""
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _texts(value, name)
    elif isinstance(data, list):
        for item in data:
            yield from _texts(item, key)
    elif isinstance(data, str):
        yield key, data


def _stored(file: Path, source: Source) -> Any:
    """A file that is cut short holds nothing that a redraw could use."""
    try:
        return data_in(source) if file.suffix == ".yaml" else json.loads(read(source))
    except ValueError:
        return None


def _folders(site: Site, plan: Plan) -> Iterator[str]:
    given = [site.stage, site.anchor, site.image_store, site.mpi.host_library, *site.binds]
    given += [*(each.path for each in site.storages.values()), *site.inputs.values()]
    given += [path for each in plan.comparisons for path in each.case.inputs]
    given += [runtime.binary for runtime in plan.runtimes.values()]
    for supply in site.programs.values():
        given += [supply.prefix, supply.image, supply.executable, *supply.include]
    for path in filter(None, (*given, "~", os.getcwd())):
        yield from (path, str(expanded(path)))


def _pseudonyms(contents: Contents, plan: Plan) -> Pseudonyms:
    site, me = plan.site, pwd.getpwuid(os.getuid())
    names: dict[str, set[str]] = defaultdict(set)
    names["host"] = {socket.gethostname(), *(each.partition("[")[0] for each in site.exclude)}
    names["user"] = {me.pw_name, *re.findall(r"[A-Za-z]{3,}", me.pw_gecos.partition(",")[0])}
    names["account"] = {site.account or "", site.reservation or ""}
    names["queue"] = {site.partition or "", site.qos or ""}
    harmless: set[str] = set()
    for file, source in (contents.results | contents.config).items():
        if file.is_relative_to(layout.RESULTS):
            names["site"] |= set(re.findall(r"[A-Za-z][A-Za-z0-9]{2,}", file.parts[2]))
        for key, text in set(_texts(_stored(file, source))):
            if key in _HOST_KEYS:
                names["host"].add(text)
            elif normal_key(key) == "account":
                names["account"].add(text)
            elif key in ("cpu", "architecture"):
                harmless |= set(re.findall(r"\w+", text))
            for kind, name in names_told(text):
                names[kind].add(name)
    for file in (file for file in contents.own if file.is_relative_to("profiles")):
        for kind, name in names_told(read(contents.own[file]).decode(errors="replace")):
            names[kind].add(name)
    for host in list(names["host"]):
        short, _, domain = host.partition(".")
        # The stem finds the nodes that the study never ran on.
        names["cluster"] |= {
            each for each in (short, short.rstrip("0123456789-"), domain) if each[2:]
        }
    return Pseudonyms(names, set(_folders(site, plan)), harmless)


def _renamed(data: Any, names: Pseudonyms, key: str = "") -> Any:
    if isinstance(data, dict):
        # A run's usage is by host.
        rename = names.name if key == "usage" else names.text
        return {rename(name): _renamed(value, names, name) for name, value in data.items()}
    if isinstance(data, list):
        return [_renamed(item, names, key) for item in data]
    if not isinstance(data, str):
        return data
    return names.name(data) if key in _HOST_KEYS else names.text(data)


def _without_uid(content: dict[str, Any]) -> None:
    """The number stands for the user as the name does."""
    seen = [each for side in (content.get("witness") or {}).values() for each in side]
    uids = "|".join({each.get("uid", "0") for each in seen} - {"0"})
    number = re.compile(rf"(?<![\w.])(?:{uids or '(?!)'})(?![\w.])")
    for each in seen:
        each |= {key: number.sub("1000", each[key]) for key in ("uid", "uid_map") if key in each}
    for run in content.get("runs", ()):
        run["command"] = [number.sub("1000", word) for word in run.get("command", ())]


def _ids_in(spec: Mapping[str, Any]) -> list[str]:
    """Of the block, its comparison and its case."""
    dropped = ((), ("block",), ("block", "runtime"))
    ids = [spec_id({k: v for k, v in spec.items() if k not in keys}) for keys in dropped]
    return [*ids, ids[-1][:8]]


def _record(content: dict[str, Any], names: Pseudonyms, ids: dict[str, str]) -> bytes:
    """Notes in `ids` what each old id has become."""
    new = _renamed(content, names) | {"anonymous": True}
    _without_uid(new)
    if new["kind"] == record.IMPORTED:
        new["spec"] = record.log_spec(new["text"])
    ids |= dict(zip(_ids_in(content["spec"]), _ids_in(new["spec"]), strict=True))
    new["id"] = spec_id(new["spec"])
    new["digest"] = record.content_digest(new)
    return (json.dumps(new, indent=1) + "\n").encode()


def _settings(file: Path, source: Source, names: Pseudonyms, plan: Plan) -> bytes:
    """As data, which leaves the comments behind."""
    data = data_in(source)
    if file.name == SITE_FILE.name and file.parent != layout.STUDIES:
        needs_mpi = any(each.case.uses_host_mpi for each in plan.comparisons)
        kept = (*_KEPT_OF_SITE, *(_KEPT_FOR_MPI if needs_mpi else ()))
        data = {key: value for key, value in data.items() if normal_key(key) in kept}
    return as_yaml(_renamed(data, names))


def anonymised(contents: Contents, plan: Plan, scratch: Path) -> Contents:
    """The new records go to `scratch`, to spare memory."""
    names, ids = _pseudonyms(contents, plan), dict[str, str]()

    def with_new_ids(text: str) -> str:
        return _ID.sub(lambda found: ids.get(found[0], found[0]), text)

    def moved(file: Path) -> Path:
        return Path(*(with_new_ids(names.word(part)) for part in file.parts))

    scratch.mkdir()
    results: dict[Path, Source] = {}
    # The state of the sites comes last, since it holds the ids of records.
    for file in sorted(
        contents.results, key=lambda file: (file.is_relative_to(layout.SITES), file)
    ):
        content = _stored(file, source := contents.results[file])
        if not isinstance(content, dict):
            continue
        if file.suffix == ".yaml":
            new = with_new_ids(_settings(file, source, names, plan).decode()).encode()
        elif file.is_relative_to(layout.SITES):
            new = with_new_ids(json.dumps(_renamed(content, names), indent=1) + "\n").encode()
        else:
            new = _record(content, names, ids)
        results[moved(file)] = copy = scratch / str(len(results))
        copy.write_bytes(new)

    left_out, brought = dict(contents.left_out), {}
    for title, files in contents.brought.items():
        if any(names.is_telling(read(source)) for source in files.values()):
            left_out[title] = _TELLING
        else:
            brought[title] = {moved(file): source for file, source in files.items()}
    left_out |= {f"{name}/": "it may hold the author's notes" for name in _NOT_NEEDED}
    own = {f: s for f, s in contents.own.items() if not any(map(f.is_relative_to, _NOT_NEEDED))}
    for file in [file for file in own if file.is_relative_to("profiles")]:
        if names.is_telling(read(own[file])):
            left_out[str(file)] = _TELLING
            del own[file]
    return replace(
        contents,
        study=names.word(contents.study),
        results=results,
        config={moved(f): _settings(f, each, names, plan) for f, each in contents.config.items()},
        brought=brought,
        own=own,
        left_out={names.text(title): why for title, why in left_out.items()},
    )
