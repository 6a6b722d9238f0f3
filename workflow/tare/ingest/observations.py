"""Values that a user brings, and how they become comparisons against a baseline."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import pandas as pd

from tare.base.columns import MEASUREMENT_COLUMNS
from tare.base.errors import TareError
from tare.benchmarks.differences import setup_differences
from tare.ingest.choices import Choices, likely_baseline
from tare.ingest.typed_numbers import Place

MAX_READINGS = 2_000_000


class Quantity(NamedTuple):
    """What was measured. Only values of one quantity are compared."""

    benchmark: str
    case: str
    metric: str
    point: str
    unit: str
    better: str


class Observation(NamedTuple):
    # The row of a table, or the run of a command; it stands for the block where there is none.
    row: int
    runtime: str
    block: str
    # NaN for a run that failed.
    value: float
    host: str = ""


@dataclass
class Observations:
    by_quantity: dict[Quantity, list[Observation]]
    paired: bool
    flags: str = ""
    place: Place = "row {}".format
    # Other names by which the user may ask for a runtime.
    aliases: dict[str, str] = field(default_factory=dict)
    # By runtime, what the file tells of its machine and build.
    setups: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


def name_rows(rows: Iterable[int], place: Place) -> str:
    places = list(dict.fromkeys(map(place, sorted(rows))))
    more = f" and {len(places) - 8} more" if len(places) > 8 else ""
    if len(places) > 1 and places[0].startswith("row "):
        return f"rows {', '.join(each.removeprefix('row ') for each in places[:8])}{more}"
    return ", ".join(places[:8]) + more


def check_size(groups: Iterable[Mapping[str, int]], baseline: str) -> None:
    """Each group has the number of values by runtime. The baseline's count in each comparison."""
    total = 0
    for counts in groups:
        base = counts.get(baseline, 0)
        total += sum(count + base for name, count in counts.items() if name != baseline)
    if total > MAX_READINGS:
        raise TareError(
            f"the comparisons hold more than the limit of {MAX_READINGS:,} values.",
            "split the table by benchmark or by runtime.",
        )


def _find_baseline(found: Observations, choices: Choices) -> str:
    names = dict.fromkeys(each.runtime for group in found.by_quantity.values() for each in group)
    known = found.aliases | {name: name for name in names}
    wanted = choices.baseline
    alike = {known[name] for name in known if name.casefold().split() == wanted.casefold().split()}
    if wanted not in known and len(alike) != 1:
        likely = replace(choices, baseline=likely_baseline(names) or next(iter(names)))
        raise TareError(
            f"no runtime is called '{wanted}', so there is no baseline. "
            f"The runtimes are {', '.join(map(repr, islice(names, 20)))}.",
            f"name it with --baseline, as in\n    {likely.command()}",
        )
    if len(names) == 1:
        raise TareError(
            f"all values are the baseline's ('{wanted}').", "add those of another runtime."
        )
    return known[wanted] if wanted in known else alike.pop()


def _flags(found: Observations, baseline: str, runtime: str, notes: list[str]) -> str:
    differences = setup_differences(*([found.setups.get(name, {})] for name in (baseline, runtime)))
    if differences:
        notes.append(f"{runtime} has another setup: {'; '.join(differences)}.")
    return found.flags + ",different-setup" * bool(differences)


def _baselines(
    base: list[Observation], others: dict[str, list[Observation]], paired: bool
) -> dict[str, list[Observation]]:
    """The baseline values that each runtime is compared with."""
    blocks = {name: {each.block for each in group} for name, group in others.items()}
    users = Counter(block for own in blocks.values() for block in own)
    # Where runtimes share blocks, one that a runtime lacks is a gap, and must show as one.
    if not paired or any(count > 1 for count in users.values()):
        return dict.fromkeys(others, base)
    return {
        name: [each for each in base if each.block in own or each.block not in users]
        for name, own in blocks.items()
    }


def _without_partner(
    base: list[Observation], others: dict[str, list[Observation]], paired: bool
) -> list[int]:
    rest = [each for group in others.values() for each in group]
    if not paired:
        return [] if base and rest else [each.row for each in base + rest]
    complete = {each.block for each in base} & {each.block for each in rest}
    return [each.row for each in base + rest if each.block not in complete]


def _uncounted(
    failed: list[Observation], base: list[Observation], others: dict[str, list[Observation]]
) -> list[Observation]:
    """The runtimes' failures, without those that show as a gap beside the baseline's block."""
    if not failed:
        return []
    filled = {(each.runtime, each.block) for group in others.values() for each in group}
    blocks = {each.block for each in base} - {""}
    return [
        each
        for each in failed
        if each.runtime in others
        and (each.block not in blocks or (each.runtime, each.block) in filled)
    ]


def to_measurements(found: Observations, choices: Choices, notes: list[str]) -> pd.DataFrame:
    """The measurements table, without margins. The values that it cannot compare are noted."""
    baseline = _find_baseline(found, choices)
    groups = found.by_quantity.values()
    check_size((Counter(each.runtime for each in group) for group in groups), baseline)
    readings: list[tuple[object, ...]] = []
    alone: list[int] = []
    for quantity, group in found.by_quantity.items():
        others: dict[str, list[Observation]] = defaultdict(list)
        failed: list[Observation] = []
        for each in group:
            (failed if math.isnan(each.value) else others[each.runtime]).append(each)
        base = others.pop(baseline, [])
        alone += _without_partner(base, others, found.paired)
        if not base:
            continue
        for runtime, native in _baselines(base, others, found.paired).items():
            readings += [
                (*quantity, runtime, side, each.block or str(each.row), each.value, each.host)
                for side, members in (("native", native), ("runtime", others[runtime]))
                for each in members
            ]
        readings += [
            (*quantity, each.runtime, "runtime", f"failed {each.row}", each.value, "")
            for each in _uncounted(failed, base, others)
        ]
    same = "benchmark, metric, point and block" if found.paired else "benchmark, metric and point"
    rule = f"a comparison needs '{baseline}' and another runtime with the same {same}"
    if len(alone) == sum(not math.isnan(each.value) for group in groups for each in group):
        unpair = "; if the runs were not made in pairs, remove the block column" * found.paired
        raise TareError(f"no value has a partner: {rule}.", f"check those columns{unpair}.")
    if alone:
        notes.append(f"{name_rows(alone, found.place)} not used: {rule}.")
    columns = [*Quantity._fields, "runtime", "side", "block", "value", "host"]
    frame = pd.DataFrame(readings, columns=columns)
    flags = {name: _flags(found, baseline, name, notes) for name in frame["runtime"].unique()}
    frame = frame.assign(
        scale="ratio", primary=True, paired=found.paired, flags=frame["runtime"].map(flags)
    )
    return frame.reindex(columns=MEASUREMENT_COLUMNS)
