"""A table with one column for each runtime, turned into one with a row for each value."""

import math
import re
import shlex
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from tare.base.errors import TareError
from tare.ingest import headings
from tare.ingest.choices import Choices, likely_baseline
from tare.ingest.headings import Cell, label, split_heading
from tare.ingest.observations import check_size
from tare.ingest.outcomes import tells_outcome
from tare.ingest.runtime_names import runtimes_named_in
from tare.ingest.sheets import Sheet, is_gap, spread_out
from tare.ingest.summary_rows import is_summary, mentions_summary
from tare.ingest.typed_numbers import rough_number
from tare.units import SMALLEST, unit_scale

_SAMPLE_ROWS = 2000
# Beyond this factor from the baseline, a column is as likely another quantity as a runtime.
_PLAUSIBLE_FACTOR = 3


def _of_other_quantities(names: Mapping[int, str], base: int) -> list[int]:
    """Beside the baseline `vm_time` and `box_time`, the columns `vm_rss` and `box_rss`."""
    words = {i: re.findall(r"[^\W_]+|/", name.casefold()) or [""] for i, name in names.items()}
    if likely_baseline(words[base][1:][-1:]):
        words = {index: each[::-1] for index, each in words.items()}

    def ends_with(index: int, ending: list[str]) -> bool:
        return (
            len(words[index]) > len(ending)
            and words[index][len(words[index]) - len(ending) :] == ending
        )

    endings = [each[1:] for each in words.values() if each[0] == words[base][0]]
    shared = [ending for ending in endings if sum(ends_with(i, ending) for i in words) > 1]
    if len(shared) < 2:
        return []
    return [
        index
        for index in words
        if max((e for e in shared if ends_with(index, e)), key=len, default=None) != words[base][1:]
        and index != base
    ]


def _looks_chosen(numbers: Sequence[float]) -> bool:
    """Sizes and counts are repeated exactly, or go in even steps. Measured values scatter."""
    levels = sorted(set(numbers))
    if len(levels) < 2:
        return False
    steps = list(pairwise(levels))
    if 2 * len(levels) <= len(numbers) and all(b >= 1.2 * a for a, b in steps):
        return True
    if len(levels) < 3 or levels[-1] < 2 * levels[0]:
        return False
    is_round = all(n == float(f"{n:.1e}") or (n > 0 and math.log2(n) % 1 == 0) for n in levels)
    return is_round or len({f"{b - a:.6g}" for a, b in steps}) == 1


def _is_far(pairs: Sequence[tuple[float, float]]) -> bool:
    ratios = [math.log(ours / base) for base, ours in pairs if min(ours, base) >= SMALLEST] or [0]
    return abs(statistics.median(ratios)) > math.log(_PLAUSIBLE_FACTOR)


def _hardly_scatters(pairs: Sequence[tuple[float, float]]) -> bool:
    base, ours = (len({pair[side] for pair in pairs}) for side in (0, 1))
    return base >= 3 * ours and base > 3


def _parameters(
    sheet: Sheet, sample: Sequence[Sequence[Cell]], base: int, candidates: Sequence[int]
) -> list[int]:
    """Of the columns of numbers, those that say what was run, such as a problem's size."""
    found, doubtful = [], []
    for index in candidates:
        heading = label(sheet.header[index])
        if index == base or runtimes_named_in(heading) or len(candidates) == 2:
            continue
        both = ((rough_number(row[base]), rough_number(row[index])) for row in sample)
        pairs = [(a, b) for a, b in both if a is not None and b is not None]
        if _looks_chosen([b for _, b in pairs]) and not _looks_chosen([a for a, _ in pairs]):
            found.append(index)
        elif (_is_far(pairs) or _hardly_scatters(pairs)) and not split_heading(heading)[1]:
            doubtful.append(heading)
    if doubtful and len(candidates) - len(found) > 2:
        names = ",".join(label(sheet.header[i]) for i in candidates if i not in (base, *found))
        option = shlex.quote(doubtful[0])
        raise TareError(
            f"the column '{doubtful[0]}' is unlike the baseline's, so it may be no runtime.",
            f"add --point {option} if it is a parameter, --ignore {option} if it is another "
            f"measurement, or --runtime {shlex.quote(names)} if these are all runtimes.",
        )
    return found


def _runtime_columns(sheet: Sheet, choices: Choices) -> tuple[list[int], list[int], list[int]]:
    """Those of the runtimes, of parameters, and with other numbers, such as a ratio."""
    base = headings.position_of(choices.baseline, sheet.header)
    if named := headings.runtime_headings(choices):
        return sorted({base, *(headings.position_of(h, sheet.header) for h in named)}), [], []
    labels = set(headings.role_positions(sheet.header, choices).values())
    labels |= {headings.position_of(h, sheet.header) for h in (*choices.point, *choices.ignore)}
    sample = list(islice(sheet.rows.values(), 0, None, len(sheet.rows) // _SAMPLE_ROWS + 1))

    def cells(index: int) -> list[Cell]:
        return [row[index] for row in sample if not is_gap(row[index])]

    def is_whole(index: int) -> bool:
        return all(label(c).isdecimal() for c in cells(index) if headings.is_number(c))

    like_baseline = headings.is_number if headings.holds_numbers(cells(base)) else headings.is_value
    runtimes, unused = [base], []
    for index, heading in enumerate(sheet.header):
        if index == base or index in labels or (heading == "" and index < base):
            continue
        is_named = runtimes_named_in(label(heading))
        is_label = (
            headings.counts_runs(heading)
            or headings.is_parameter(heading)
            or headings.is_remark(heading)
            or tells_outcome(heading)
            or (index < base and is_whole(index) and not is_whole(base) and not is_named)
        )
        if is_label:
            continue
        # `docker-min` is an image, unless it stands beside `native-min`.
        is_image = re.search(r"(?i)[-_](?:min|max)$", label(heading))
        is_named_alike = mentions_summary(label(sheet.header[base])) and not is_summary(
            label(heading)
        )
        is_computed = "%" in label(heading) or (
            mentions_summary(label(heading)) and not (is_named_alike or is_image)
        )
        if is_computed or (heading == "" and headings.holds_numbers(cells(index))):
            unused.append(index)
        elif headings.holds_numbers(cells(index), like_baseline) or (is_named and cells(index)):
            runtimes.append(index)
    others = _of_other_quantities({index: label(sheet.header[index]) for index in runtimes}, base)
    runtimes = sorted(set(runtimes) - set(others))
    parameters = _parameters(sheet, sample, base, runtimes)
    return [i for i in runtimes if i not in parameters], parameters, sorted(unused + others)


def stacked(sheet: Sheet, choices: Choices, notes: list[str]) -> tuple[Sheet, Choices]:
    """The table with the columns `runtime` and `value`, and the choices for reading that."""
    runtimes, parameters, unused = _runtime_columns(sheet, choices)
    if names := ", ".join(filter(None, (label(sheet.header[index]) for index in unused))):
        notes.append(
            f"columns not used, as they hold another quantity than the baseline's: {names}."
        )
    kept = [index for index in range(len(sheet.header)) if index not in (*runtimes, *unused)]
    # In `native (s)` the bracket is a unit. In `docker (bridge)` beside `native` it is not.
    base = headings.position_of(choices.baseline, sheet.header)
    has_units = (
        bool(split_heading(sheet.header[base])[1]) and not split_heading(choices.baseline)[1]
    )
    named = {
        index: split_heading(sheet.header[index]) if has_units else (label(sheet.header[index]), "")
        for index in runtimes
    }
    if len({name.casefold() for name, _ in named.values()}) < len(named):
        raise TareError("two columns have the same runtime's name.", "remove or rename one.")
    filled = {i: sum(not is_gap(row[i]) for row in sheet.rows.values()) for i in runtimes}
    if not any(filled.values()):
        raise TareError("its runtimes' columns hold no values.", "check --baseline.")
    check_size([Counter({named[i][0]: count for i, count in filled.items()})], named[base][0])
    header = [*(sheet.header[index] for index in kept), "runtime"]
    if len(units := {unit for _, unit in named.values()} - {""}) > 1:
        if len({unit_scale(unit)[0] for unit in units}) > 1:
            raise TareError(
                f"its columns have different units: {', '.join(sorted(units))}.",
                "name those that are no runtimes with --ignore.",
            )
        long = spread_out(sheet, kept, named)
        header += ["unit", "value"]
    else:
        long = spread_out(sheet, kept, {index: [name] for index, (name, _) in named.items()})
        header.append(f"value ({units.pop()})" if units else "value")
    long = replace(
        long,
        header=header,
        parameters=[label(sheet.header[index]) for index in parameters],
        origin="the runtimes from the columns "
        + ", ".join(f"'{sheet.header[i]}'" for i in runtimes),
        names_value=False,
    )
    return long, replace(choices, baseline=named[base][0])
