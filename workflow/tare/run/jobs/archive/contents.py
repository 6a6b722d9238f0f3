"""What goes into an archive: records, configuration, inputs and Tare itself."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from tare import layout
from tare.analysis.results import read_named
from tare.records.progress import Progress
from tare.records.record import record_files
from tare.run.archived import files_under, hashes_of_inputs
from tare.run.parts import Parts
from tare.run.targets import has_history
from tare.study.document import load_document, normal_key
from tare.study.figures import comparisons_of
from tare.study.plan import Plan
from tare.study.site import expanded
from tare.units import MIB, format_size

# For all inputs together. The smallest go first.
INPUT_LIMIT = 100 * MIB
SITE_FILE = Path("config/site.yaml")
_PROJECT = (
    *("Snakefile", "workflow", "profiles", "envs", "notebooks", "docs"),
    *("environment.yaml", "pyproject.toml", "README.md", "LICENSE"),
)
_TAKEN = {*_PROJECT, "results", "resources", "expected", "requirements.txt", "REDRAW.md"}

Source = Path | bytes


@dataclass
class Contents:
    """Files by their names in the archive."""

    study: str
    # Records, evidence and the state of their sites.
    results: dict[Path, Source]
    # The study, the site file and the settings.
    config: dict[Path, Source]
    # Inputs and further files of config/, grouped under what a reader would call them.
    brought: dict[str, dict[Path, Source]]
    own: dict[Path, Source]
    # Each with the reason.
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def files(self) -> dict[Path, Source]:
        brought = {name: file for group in self.brought.values() for name, file in group.items()}
        return brought | self.results | self.config | self.own


def read(source: Source) -> bytes:
    return source if isinstance(source, bytes) else source.read_bytes()


def as_yaml(data: Any) -> bytes:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True).encode()


def data_in(source: Source) -> Any:
    """Of a YAML file of the user's, or of one that `as_yaml` made."""
    return yaml.safe_load(source) if isinstance(source, bytes) else load_document(source).data


def _in_history(plan: Plan) -> Iterator[Path]:
    if not has_history(plan):
        return
    table = read_named(layout.RESULTS / plan.study / "tables", "history")
    for label, rows in table.groupby("site"):
        ids, site = set(",".join(rows["records"]).split(",")), str(label)
        yield from files_under(layout.SITES / site)
        records = record_files(layout.RAW / site)
        for folder in {file.parent for file in records if file.stem.rpartition("-")[2] in ids}:
            yield from record_files(folder)
            yield from record_files(layout.FAILED / folder.relative_to(layout.RAW))


def _results(plan: Plan) -> Iterator[Path]:
    parts = Parts(plan)
    others = (
        Progress(site.plan, comparisons_of(spec, site.plan.comparisons))
        for spec in plan.figures.named.values()
        for site in parts.other_sites(spec)
    )
    yield from _in_history(plan)
    for progress in (Progress(plan), *others):
        yield from files_under(progress.site_state.folder)
        yield from progress.imported_records()
        for each in progress:
            yield from (block.record for block in each.done)
            yield from (file for files in each.evidence.values() for file in files)


def _config(plan: Plan, settings: Mapping[str, Any]) -> dict[Path, Source]:
    studies = filter(None, (plan.study, settings.get("claims")))
    files = [layout.STUDIES / f"{name}.{kind}" for name in studies for kind in ("yaml", "yml")]
    config: dict[Path, Source] = {file: file for file in files if file.is_file()}
    stored = layout.SITES / plan.site.label / SITE_FILE.name
    site_files = filter(Path.is_file, (Path(settings.get("site_file", SITE_FILE)), stored))
    if site_file := next(site_files, None):
        config[SITE_FILE] = site_file
    kept = {key: v for key, v in settings.items() if key not in ("site_file", "anonymous")}
    return config | {layout.CONFIG: as_yaml(kept | {"measure": False})}


def _tare() -> dict[Path, Source]:
    root, package = layout.SHIPPED, layout.PACKAGE
    code = (f for f in files_under(package) if not f.is_relative_to(package / "shipped"))
    own: dict[Path, Source] = {"workflow/tare" / f.relative_to(package): f for f in code}
    return own | {f.relative_to(root): f for name in _PROJECT for f in files_under(root / name)}


def _places_of_inputs(plan: Plan) -> dict[str, Path]:
    """By the path that the study or site file gives. Each keeps the name that record ids hold."""
    places = {}
    for case in dict.fromkeys(each.case for each in plan.comparisons):
        for name, path in zip(case.workload.inputs, case.inputs, strict=True):
            is_labelled = plan.site.inputs.get(name) == path
            places[path] = Path("inputs", name, Path(path).name) if is_labelled else Path(name)
    return places


def _files_of_inputs(plan: Plan) -> dict[str, list[Path]]:
    """Those that a run gets."""
    return {
        path: [top / name if top.is_dir() else top for name in hashes]
        for path, hashes in hashes_of_inputs(plan).items()
        for top in [expanded(path)]
    }


def _repointed(data: Any, places: Mapping[str, Path], key: str = "") -> Any:
    if isinstance(data, dict):
        return {
            k: _repointed(v, places, key if key == "inputs" else normal_key(k))
            for k, v in data.items()
        }
    if isinstance(data, list):
        return [_repointed(item, places, key) for item in data]
    return f"./{places[data]}" if key in ("input", "inputs") and data in places else data


def _add_inputs(contents: Contents, plan: Plan) -> None:
    places, room = _places_of_inputs(plan), INPUT_LIMIT
    files = _files_of_inputs(plan)
    sizes = {path: sum(file.stat().st_size for file in files.get(path, ())) for path in places}
    for path in sorted(places, key=lambda path: sizes[path]):
        place, title = places[path], f"the input {places[path]}"
        if path not in files:
            contents.left_out[title] = "it could not be read when the archive was packed"
        elif ".." in place.parts or not place.parts or place.parts[0] in _TAKEN:
            contents.left_out[title] = "the archive has no such place for it"
        elif sizes[path] > room:
            contents.left_out[title] = (
                f"it has {format_size(sizes[path])}, and the archive holds at most "
                f"{format_size(INPUT_LIMIT)} of inputs"
            )
        else:
            room -= sizes[path]
            top = expanded(path)
            contents.brought[title] = {place / f.relative_to(top): f for f in files[path]}
    moved = {path: place for path, place in places.items() if Path(path) != place}
    for name, source in contents.config.items():
        if (data := _repointed(data_in(source), moved)) != data_in(source):
            contents.config[name] = as_yaml(data)


def contents_of(plan: Plan, settings: Mapping[str, Any]) -> Contents:
    results: dict[Path, Source] = {file: file for file in _results(plan)}
    contents = Contents(plan.study, results, _config(plan, settings), {}, _tare())
    _add_inputs(contents, plan)
    # A study may name files of its own in config/, such as a Containerfile.
    inputs = [expanded(path) for path in _places_of_inputs(plan)]
    for file in files_under(layout.CONFIG.parent):
        is_setting = re.fullmatch(r"config/(studies/)?[^/]*\.ya?ml", str(file))
        if not is_setting and not any(map(file.is_relative_to, inputs)):
            contents.brought[str(file)] = {file: file}
    packed = {file for group in contents.brought.values() for file in group}
    for supply in filter(None, dict.fromkeys(each.case.supply for each in plan.comparisons)):
        if supply.is_on_host or (supply.image and Path(supply.image) not in packed):
            title = f"the program {supply.name} {supply.version}".strip()
            contents.left_out[title] = "give your own under `programs`"
    return contents
