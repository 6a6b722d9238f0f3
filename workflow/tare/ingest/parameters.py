"""Columns without a role. One that holds a parameter must keep its values apart."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from itertools import combinations, islice

Column = dict[int, str]

_FEWEST_COUNTED_RUNS = 5


def _varies(column: Column, groups: Mapping[int, Hashable]) -> bool:
    return len({(groups[row], text) for row, text in column.items()}) > len(set(groups.values()))


def _was_swept(column: Column, groups: Mapping[int, Hashable], runtimes: Column) -> bool:
    """Runtimes have a parameter's values in common, but not those of a second measurement."""
    seen: dict[Hashable, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row, text in column.items():
        seen[groups[row]][runtimes[row]].add(text)
    return any(
        len(one | other) > 1
        # A remark in a few rows is no parameter that the other rows lack.
        and (one == other if "" in one | other else one <= other or other <= one)
        for by_runtime in seen.values()
        for one, other in combinations(islice(by_runtime.values(), 50), 2)
    )


def _counts_up(column: Column) -> bool:
    texts = set(column.values())
    counted = ({str(n + first) for n in range(len(texts))} for first in (0, 1))
    return len(texts) >= _FEWEST_COUNTED_RUNS and texts in counted


def parameters_among(
    columns: Mapping[str, Column],
    known: Collection[str],
    groups: Mapping[int, Hashable],
    runtimes: Column,
) -> list[str]:
    """The headings of the columns that tell different work apart within one of the `groups`.

    `known` are those that name a parameter. The others are judged by their values.
    """
    found = set()
    # A column that counts 1, 2, 3 can be judged only once the others have made their groups.
    for name in sorted(columns, key=lambda n: (n not in known, _counts_up(columns[n]))):
        column = columns[name]
        if name in known:
            is_parameter = _varies(column, groups)
        else:
            times = Counter((groups[row], runtimes[row], text) for row, text in column.items())
            is_counter = _counts_up(column) and max(times.values()) == 1
            is_parameter = not is_counter and _was_swept(column, groups, runtimes)
        if is_parameter:
            found.add(name)
            groups = {row: (group, column[row]) for row, group in groups.items()}
    return [name for name in columns if name in found]
