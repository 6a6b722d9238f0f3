"""Columns without a role. One that holds a parameter must keep its values apart."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, islice, pairwise

from tare.ingest.headings import Column

_FEWEST_COUNTED_RUNS = 5
# Repeated runs of the same work rarely differ by this factor.
OTHER_WORK = 1.5
# A column explains the values if the variance between its labels is this many times that within
# them, and if the difference is large enough to move a verdict.
_VARIANCE_RATIO = 30
_LEAST_FACTOR = 1.02

# The logarithms of one runtime's values in one group, by their label in a column.
Levels = dict[str, list[float]]


@dataclass(frozen=True)
class Rows:
    """What is known of each row so far. Only rows of one group are compared."""

    groups: Mapping[int, Hashable]
    runtimes: Column
    values: Mapping[int, float]

    def split_by(self, column: Column) -> "Rows":
        groups = {row: (group, column[row]) for row, group in self.groups.items()}
        return Rows(groups, self.runtimes, self.values)


class Spread:
    """How one column's labels lie over the groups and runtimes, and what they do to the values."""

    def __init__(self, column: Column, rows: Rows) -> None:
        self._by_group: dict[Hashable, dict[str, Levels]] = defaultdict(dict)
        for row, group in rows.groups.items():
            levels = self._by_group[group].setdefault(rows.runtimes[row], {})
            levels.setdefault(column[row], []).append(math.log(rows.values[row]))
        self._all = [levels for each in self._by_group.values() for levels in each.values()]

    def _pairs(self) -> Iterator[tuple[Levels, Levels]]:
        for by_runtime in self._by_group.values():
            yield from combinations(islice(by_runtime.values(), 50), 2)

    def varies(self) -> bool:
        return any(len(set().union(*each.values())) > 1 for each in self._by_group.values())

    def varies_within_a_runtime(self) -> bool:
        return any(len(levels) > 1 for levels in self._all)

    def repeats(self) -> bool:
        return any(len(logs) > 1 for levels in self._all for logs in levels.values())

    def factor(self) -> float:
        """The most by which two labels of one runtime differ in their mean value."""
        means = ([sum(logs) / len(logs) for logs in each.values()] for each in self._all)
        return math.exp(max(max(each) - min(each) for each in means))

    def explains_values(self) -> bool:
        between = within = 0.0
        labels = repeats = 0
        for levels in (each for each in self._all if len(each) > 1):
            count = sum(map(len, levels.values()))
            overall = sum(map(sum, levels.values())) / count
            labels, repeats = labels + len(levels) - 1, repeats + count - len(levels)
            for logs in levels.values():
                mean = sum(logs) / len(logs)
                between += len(logs) * (mean - overall) ** 2
                within += sum((each - mean) ** 2 for each in logs)
        return (
            # A second measurement has a new label in nearly every row.
            repeats > max(labels, 2)
            and between * repeats > _VARIANCE_RATIO * within * labels
            and self.factor() > _LEAST_FACTOR
        )

    def has_a_trend(self) -> bool:
        """For labels that count 1, 2, 3: values that rise or fall with them, and by much."""
        series = ([levels[k][0] for k in sorted(levels, key=int)] for levels in self._all)
        is_steady = all(len({a < b for a, b in pairwise(each)}) <= 1 for each in series)
        return is_steady and self.factor() > OTHER_WORK

    def was_swept(self) -> bool:
        """Runtimes have a parameter's values in common, but not those of a second measurement."""
        matters = self.explains_values()
        is_wide = self.factor() > OTHER_WORK
        for ours, theirs in self._pairs():
            one, other = ours.keys(), theirs.keys()
            shared = len(one & other)
            if len(one | other) < 2 or not shared:
                continue
            if "" in one or "" in other:
                # A remark in a few rows is no parameter that the other rows lack.
                if one == other:
                    return True
                continue
            fewest = min(len(one), len(other))
            is_planned = min(map(len, (*ours.values(), *theirs.values()))) >= 3
            is_even = all(len(ours[label]) == len(theirs[label]) for label in one & other)
            is_nested = shared == fewest and is_even
            if is_nested or matters or is_planned or (is_wide and 2 * shared >= fewest):
                return True
        return False


def counts_up(labels: Collection[str], fewest: int = _FEWEST_COUNTED_RUNS) -> bool:
    texts = set(labels)
    counted = ({str(n + first) for n in range(len(texts))} for first in (0, 1))
    return len(texts) >= fewest and texts in counted


def parameters_among(
    columns: Mapping[str, Column], known: Collection[str], rows: Rows
) -> tuple[list[str], Rows]:
    """The headings of the columns that tell different work apart, and the groups that they make.

    `known` are those that name a parameter. The others are judged by their values.
    """
    found = set()
    counting = {name for name, column in columns.items() if counts_up(column.values())}
    # A column that counts 1, 2, 3 can be judged only once the others have made their groups.
    for name in sorted(columns, key=lambda n: (n not in known, n in counting)):
        spread = Spread(columns[name], rows)
        if name in known:
            is_parameter = spread.varies()
        elif name in counting and not spread.repeats():
            is_parameter = spread.has_a_trend()
        else:
            is_parameter = spread.was_swept()
        if is_parameter:
            found.add(name)
            rows = rows.split_by(columns[name])
    return [name for name in columns if name in found], rows
