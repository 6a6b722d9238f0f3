"""A site's records, or those of some dates, as `tare diff` compares them. Needs no study."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from tare import layout
from tare.analysis.changes import Estimates
from tare.analysis.overhead import overhead_table
from tare.analysis.rows.circumstances import NODE_FACTS
from tare.analysis.rows.comparison import parse_comparison
from tare.analysis.rows.failures import Evidence, read_evidence
from tare.analysis.rows.frames import frames
from tare.analysis.rows.imported import imported_rows
from tare.analysis.rows.rows import damage_note, no_rows
from tare.analysis.verdicts import DEFAULT_MARGIN_PCT
from tare.base.errors import TareError
from tare.base.ids import spec_id
from tare.benchmarks.catalog import benchmark_names
from tare.measure import traits
from tare.records import record
from tare.records.origin import Origin, foreign
from tare.records.progress import ImportedProgress
from tare.records.shapes import Paired
from tare.records.site_state import SiteState
from tare.study.case import Case
from tare.study.load import IMPORTED, load_plan
from tare.study.plan import Plan

# A case's id, and a runtime's name. Its flags may differ between sites: that is a setting.
Key = tuple[str, str]
_BINARY = ": binary"


@dataclass
class Snapshot:
    name: str
    paired: dict[Key, list[Paired]]
    imported: list[Path]
    notes: list[str] = field(default_factory=list)
    damaged: list[TareError] = field(default_factory=list)

    def ids(self) -> set[str]:
        return {stored.id for records in self.paired.values() for stored in records}


def _key(stored: Paired, *ignored: str) -> Key:
    case = {key: value for key, value in stored.case_spec.items() if key not in ignored}
    return spec_id(case), stored.runtime["name"]


def _newest(records: list[Paired]) -> Paired:
    return max(records, key=lambda stored: stored.started)


def _dates(text: str) -> tuple[str, str]:
    """The first and last day, month or year, as the start of a time in ISO form."""
    first, dots, last = text.partition("..")
    for end in filter(None, (first, last)):
        try:
            if not re.fullmatch(r"\d{4}(-\d\d){0,2}", end):
                raise ValueError(end)
            date.fromisoformat(f"{end}-01-01"[:10])
        except ValueError:
            raise TareError(
                f"'{end}' is not a date.", "write SITE@2026-03, or SITE@2026-03-01..2026-03-15."
            ) from None
    return first, last if dots else first


def _is_within(time: str, first: str, last: str) -> bool:
    return first <= time and time[: len(last)] <= last


def read_snapshot(name: str) -> Snapshot:
    """`name` is SITE, SITE@DATE or SITE@FIRST..LAST."""
    site, _, dates = name.partition("@")
    folder, (first, last) = record.site_folder(site), _dates(dates)
    # An imported record does not tell when its job ran.
    logs = ImportedProgress() if dates else ImportedProgress.of(site)
    damaged = list(logs.damaged.values())
    snapshot = Snapshot(name, {}, logs.done, damaged=damaged)
    machine = SiteState(site).stored("machine")
    found: dict[Key, list[Paired]] = defaultdict(list)
    for path in record.record_files(folder):
        if record.imported_folder(site) in path.parents:
            continue
        try:
            stored = record.read_paired(path)
        except TareError as error:
            damaged.append(error)
            continue
        if differences := Origin.of(stored).differences(machine):
            damaged.append(foreign(path, differences))
        elif _is_within(stored.started, first, last):
            found[_key(stored)].append(stored)
    if damaged:
        snapshot.notes.append(f"{damage_note(damaged)}.")
    for key, records in found.items():
        newest = _newest(records)
        snapshot.paired[key] = [each for each in records if each.runtime == newest.runtime]
        if older := len(records) - len(snapshot.paired[key]):
            what = f"{newest.case} under {key[1]}"
            snapshot.notes.append(f"left out {older} older records of {what} with other flags.")
    if not snapshot.paired and not snapshot.imported:
        if damaged:
            raise TareError(f"'{name}' has no intact records.", "run `tare verify`.")
        raise TareError(f"'{name}' has no records.", "check the dates, which are in UTC.")
    return snapshot


def follow_upgrades(first: Snapshot, second: Snapshot) -> None:
    """Match cases that differ only in their supplied program, where that leaves no doubt."""

    def unmatched(own: Snapshot, other: Snapshot) -> dict[Key, list[Key]]:
        keys = defaultdict(list)
        for key, records in own.paired.items():
            if key not in other.paired:
                keys[_key(records[0], "program")].append(key)
        return keys

    before, after = unmatched(first, second), unmatched(second, first)
    for work, old in before.items():
        if len(old) == len(new := after.get(work, [])) == 1:
            first.paired[new[0]] = first.paired.pop(old[0])


def _recorded_cases(snapshots: list[Snapshot], margin: float) -> dict[str, Case]:
    """By id, under the name in the last snapshot. Names that two cases have had get the id."""
    cases = {}
    for snapshot in snapshots:
        for (case_id, _), records in snapshot.paired.items():
            stored = _newest(records)
            if (benchmark := stored.benchmark) not in benchmark_names():
                snapshot.notes.append(f"left out the records of the unknown benchmark {benchmark}.")
                continue
            workload = stored.workload
            case = Case(benchmark, workload, name=stored.case, margin=margin)
            defaults = {k: schema["default"] for k, schema in case.benchmark.parameters.items()}
            parameters = {**defaults, **workload.parameters}
            cases[case_id] = replace(case, workload=replace(workload, parameters=parameters))
    names = [case.name for case in cases.values()]
    return {
        key: case if names.count(case.name) == 1 else replace(case, name=f"{case.name} {key[:8]}")
        for key, case in cases.items()
    }


def cases_of(
    snapshots: list[Snapshot],
    study: str | None = None,
    scale: str = "full",
    margin: float | None = None,
) -> dict[str, Case]:
    """By id: all recorded cases, or those of a study."""
    if not study:
        return _recorded_cases(snapshots, margin or DEFAULT_MARGIN_PCT)
    return cases_in(load_plan({"study": study, "scale": scale}), snapshots, margin)


def cases_in(plan: Plan, snapshots: list[Snapshot], margin: float | None = None) -> dict[str, Case]:
    """Narrows the snapshots to the plan's comparisons."""
    wanted = {(each.case.id, each.runtime.name) for each in plan.comparisons}
    for snapshot in snapshots:
        snapshot.paired = {key: found for key, found in snapshot.paired.items() if key in wanted}
        snapshot.imported = snapshot.imported if plan.study == IMPORTED else []
    cases = dict.fromkeys(each.case for each in plan.comparisons)
    found: dict[str, Case] = {}
    for case in cases:
        # Twins read the same records, each in its own way.
        key = f"{case.id} {case.name}" if case.id in found else case.id
        found[key] = replace(case, margin=margin or case.margin)
    return found


def _failures(snapshot: Snapshot, records: list[Paired]) -> Iterator[Evidence]:
    """Of the same work and flags as these records, and of the snapshot's dates."""
    stored, (first, last) = _newest(records), _dates(snapshot.name.partition("@")[2])
    case = f"{stored.benchmark}-{spec_id(stored.case_spec)[:8]}"
    for file in record.record_files(layout.FAILED / stored.site / case / stored.runtime["name"]):
        number = file.name.partition("-")[0]
        spec = {**stored.spec, "block": int(number) if number.isdecimal() else 0}
        if file.name.startswith(f"{number}-{spec_id(spec)}-"):
            evidence = read_evidence(file)
            if _is_within(str(evidence.get("failed", first)), first, last):
                yield evidence


def estimates(snapshot: Snapshot, cases: Mapping[str, Case], margin: float | None) -> Estimates:
    rows, by_id = no_rows(), defaultdict(list)
    for name, case in cases.items():
        by_id[name.split()[0]].append(case)
    for (case_id, runtime), records in snapshot.paired.items():
        for case in by_id[case_id]:
            key = {"benchmark": case.benchmark_name, "case": case.name, "runtime": runtime}
            failures = list(_failures(snapshot, records))
            parsed = parse_comparison(case, records, failures, _newest(records).design.auto)
            if unreadable := parsed.doubts.get("unreadable-record"):
                snapshot.notes.append(f"left out {unreadable}.")
            planned = max(len(records), *(stored.design.n_planned for stored in records))
            flags = ",".join(sorted(parsed.doubts))
            rows["measurements"] += (key | row for row in parsed.measurements)
            rows["comparisons"].append(
                key | parsed.columns | {"n_planned": planned, "flags": flags}
            )
    parts = [rows]
    if snapshot.imported:
        logs = ImportedProgress(snapshot.imported)
        parts.append(imported_rows(logs, margin or DEFAULT_MARGIN_PCT))
    tables = frames(*parts)
    return overhead_table(tables["measurements"], tables["comparisons"]), tables["measurements"]


def _settings_in(stored: Paired, case: str) -> Iterator[tuple[str, object]]:
    for node in stored.allocation.nodes:
        for name in NODE_FACTS:
            yield name, getattr(node, name)
        yield "usable CPUs", len(node.usable_cpus)
    software, runtime = stored.software, stored.runtime
    yield "tare", software.tare
    yield f"{stored.benchmark}: pins", software.payload_pins
    yield f"{case}: threads", stored.workload.threads
    yield f"{case}: program", json.dumps(stored.spec.get("program", "the payload's"))
    yield f"{case}: supplied image", software.source_digest or "none"
    if world := stored.mpi.get("runtime"):
        yield f"{case}: MPI", world.library
        yield f"{case}: transport under {runtime['name']}", ", ".join(world.transport)
    yield f"{runtime['name']}: version", software.runtime_version
    if software.runtime_digest:
        yield f"{runtime['name']}{_BINARY}", software.runtime_digest[:12]
    yield f"{runtime['name']}: base", runtime.get("base", runtime["name"])
    yield f"{runtime['name']}: flags", shlex.join(runtime.get("flags", ())) or "none"
    for trait, value in traits.traits_of(stored).items():
        yield f"{runtime['name']}: {trait}", value


def changed_settings(first: Snapshot, second: Snapshot) -> list[tuple[str, str, str]]:
    """What differs, before and after, in the comparisons that both have."""
    shared = [key for key in first.paired if key in second.paired]
    before: dict[str, set[str]] = defaultdict(set)
    after: dict[str, set[str]] = defaultdict(set)
    for snapshot, settings in ((first, before), (second, after)):
        for key in shared:
            for stored in snapshot.paired[key]:
                # Under one name, even if the case was renamed in between.
                for name, value in _settings_in(stored, second.paired[key][0].case):
                    settings[name].add(str(value))

    def told(values: set[str]) -> str:
        return " or ".join(sorted(values)) or "as native"

    names = [name for name in before | after if before[name] != after[name]]
    # Older records do not tell the binary.
    names = [n for n in names if not n.endswith(_BINARY) or (before[n] and after[n])]
    return [(name, told(before[name]), told(after[name])) for name in names]
