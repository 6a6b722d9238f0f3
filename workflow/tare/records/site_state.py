"""What a site was when it was first measured, and what its last preflight found."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tare import layout
from tare.base.errors import TareError
from tare.base.files import replace_text, write_once
from tare.base.hashing import changed_files
from tare.base.ids import spec_id
from tare.images.sources import Sources
from tare.machine import NodeSize
from tare.study.plan import Comparison
from tare.study.site import Site

# Facts by topic: {"machine": {"kernel": ...}, "podman-crun": {"version": ...}}.
Facts = Mapping[str, Mapping[str, Any]]

# The hash of each file, by which a change is named.
_FILES = "files"
_MACHINE_KEYS = ("cpu", "architecture", "kernel", "privilege")
DRIFT_REMEDY = (
    "give the changed machine a new label (--config site=NAME), or accept and flag the mix "
    "(--config accept_drift=true)."
)


def machine_facts(node: Mapping[str, Any]) -> dict[str, str]:
    return {key: node[key] for key in _MACHINE_KEYS}


def payload_facts(comparison: Comparison) -> Facts:
    image = comparison.image
    facts = {"pins": image.pins}
    # After a point release, a build takes other Debian packages than those pinned.
    if (taken := image.file("debian.pins")).exists():
        facts["debian packages"] = spec_id({"pins": taken.read_text()})
    return {f"payload {image.recipe.name}": facts}


def input_facts(hashes: Mapping[str, Mapping[str, str]]) -> dict[str, Mapping[str, Any]]:
    """The user's inputs are known by their names, so the site holds their hashes."""
    return {f"input {name}": {"hash": spec_id(of), _FILES: of} for name, of in hashes.items() if of}


def program_facts(comparison: Comparison, sources: Sources) -> dict[str, Mapping[str, str]]:
    """A supplied program is known by its version, so the site holds the hash of its files."""
    if not (supply := comparison.case.supply):
        return {}
    name = f"{comparison.image.recipe.name} {spec_id(supply.spec)}"
    if executables := comparison.image.recipe.executables:
        # Each program of a prefix may link to other libraries.
        name += f" {os.path.basename(executables[0])}"
    return {
        f"files of {name}": {"hash": sources.own_digest},
        f"libraries of {name}": {"hash": sources.libraries_digest},
    }


def _mpi_facts(site: Site) -> dict[str, str]:
    variables = " ".join(f"{name}={value}" for name, value in sorted(site.mpi.variables.items()))
    return {"variables": variables, "devices": " ".join(site.devices)}


def facts_of(comparison: Comparison, node: Mapping[str, Any], runtime_version: str) -> Facts:
    """What a record's id leaves out, and the site therefore holds."""
    return {
        "machine": {**machine_facts(node), "smt": str(comparison.site.smt).lower()},
        f"runtime {comparison.runtime.name}": {"version": runtime_version},
        **payload_facts(comparison),
        **({"mpi": _mpi_facts(comparison.site)} if comparison.case.is_launched else {}),
    }


def _read(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return dict(json.loads(path.read_text()))
    return {}


def _dump(content: Mapping[str, Any]) -> str:
    return json.dumps(content, indent=1) + "\n"


class SiteState:
    """The files under results/sites/LABEL."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.folder = layout.SITES / label

    def _fact_file(self, topic: str) -> Path:
        return self.folder / "facts" / f"{quote(topic.replace(' ', '-'), safe='')}.json"

    def stored(self, topic: str) -> dict[str, Any]:
        return _read(self._fact_file(topic))

    def unreadable(self) -> list[Path]:
        return [file for file in sorted(self.folder.glob("facts/*.json")) if not _read(file)]

    def remember(self, facts: Facts) -> None:
        """The first to tell a topic's facts fixes them."""
        for topic, values in facts.items():
            if not self._fact_file(topic).exists():
                write_once(self._fact_file(topic), _dump(values))

    def drift(self, facts: Facts) -> list[str]:
        changes: list[str] = []
        for topic, values in facts.items():
            stored = self.stored(topic)
            files = changed_files(stored[_FILES], values[_FILES]) if _FILES in stored else ""
            changes += (
                f"{topic} {key} was '{was}' and is now '{values[key]}'{files and f' ({files})'}"
                for key, was in stored.items()
                if key != _FILES and values.get(key, was) != was
            )
        return changes

    def refusal(self, drift: list[str]) -> TareError:
        return TareError(f"site '{self.label}' has changed: {'; '.join(drift)}.", DRIFT_REMEDY)

    def preflight(self, runtime: str) -> dict[str, Any]:
        return _read(self.folder / "preflight" / f"{runtime}.json")

    def store_preflight(self, runtime: str, result: Mapping[str, Any]) -> None:
        replace_text(self.folder / "preflight" / f"{runtime}.json", _dump(result))

    def node(self) -> dict[str, Any]:
        """The node that the last preflight ran on."""
        return _read(self.folder / "node.json")

    def store_node(self, facts: Mapping[str, Any]) -> None:
        replace_text(self.folder / "node.json", _dump(facts))

    def node_size(self) -> NodeSize:
        return NodeSize(**self.node().get("size", {}))

    def note_staged(self, host: str) -> None:
        (self.folder / "staged").mkdir(parents=True, exist_ok=True)
        (self.folder / "staged" / host).touch()

    def forget_staged(self, host: str) -> None:
        (self.folder / "staged" / host).unlink(missing_ok=True)

    def staged_hosts(self) -> list[str]:
        return sorted(file.name for file in (self.folder / "staged").glob("*"))
