"""Which column of a table holds what, going by its heading."""

import re
from collections.abc import Callable, Sequence

from tare.base.errors import TareError
from tare.ingest.choices import Choices

Cell = str | float
# The labels in one column, by row.
Column = dict[int, str]

ROLES = ("benchmark", "runtime", "value", "block", "case", "metric", "point", "unit", "better")
_NAME_AND_UNIT = re.compile(r"[# ]*(.*?):? ?(?:[(\[](.*)[)\]])?")
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,'\u2019_ ]*(?:[eE][-+]?\d+)?")
_QUANTITY = re.compile(r"[\d.,]+ ?[^\W\d_][\w/.,]{0,12}|[\d-]+(?::\d\d){1,2}(?:[.,]\d+)?")
_COUNTER = re.compile(
    r"(?:run|rep|repeat|repetition|replicate|iter|iteration|trial|round|sample|attempt|pair|job"
    r"|index|id|no|nr)(?: ?(?:id|no|nr|num|number|index|#))?\.?|#"
)
_REMARK = re.compile(r"date|day|when|time ?stamp|date ?time|seed|order|notes?|comments?|remarks?")
_PARAMETER = re.compile(
    r"(?:(?:n|num|number of|omp num|omp|mpi) ?)?"
    r"(?:threads?|ranks?|nodes|tasks|procs|processes|cores|cpus|gpus|clients|connections|workers)"
    r"(?: per \w+)?|np|ppn|concurrency|bs|(?:\w+ ?)?size|input|dataset|problem|class|test|workload"
    r"|app|application|program|operation|site|cluster|elements|atoms|particles|resolution"
)


def label(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def split_heading(cell: Cell) -> tuple[str, str]:
    """`Value (MB/s)` is the column `value`, in MB/s."""
    match = _NAME_AND_UNIT.fullmatch(label(cell)[:200])
    return (match[1].casefold(), match[2] or "") if match else ("", "")


def plain(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").replace("-", " ").split())


def positions_of(heading: str, header: Sequence[Cell]) -> list[int]:
    """The columns with this heading; failing that, those that only add a unit to it."""
    wanted = plain(heading)
    exact = [index for index, cell in enumerate(header) if plain(label(cell)) == wanted]
    return exact or [i for i, cell in enumerate(header) if plain(split_heading(cell)[0]) == wanted]


def with_names(header: Sequence[Cell]) -> list[Cell]:
    """A column without a heading is called by its number, in messages and in options."""
    return [f"column {number}" if cell == "" else cell for number, cell in enumerate(header, 1)]


def is_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or _NUMBER.fullmatch(cell) is not None


def is_value(cell: Cell) -> bool:
    """A number, perhaps with its unit, or a time as on a clock."""
    return is_number(cell) or _QUANTITY.fullmatch(str(cell)) is not None


def holds_numbers(cells: Sequence[Cell], test: Callable[[Cell], bool] = is_number) -> bool:
    filled = [cell for cell in cells if cell != ""]
    return 2 * sum(map(test, filled)) > len(filled)


def counts_runs(heading: Cell) -> bool:
    return _COUNTER.fullmatch(plain(split_heading(heading)[0] or label(heading))) is not None


def is_remark(heading: Cell) -> bool:
    return _REMARK.fullmatch(plain(split_heading(heading)[0])) is not None


def is_parameter(heading: Cell) -> bool:
    return _PARAMETER.fullmatch(plain(split_heading(heading)[0])) is not None


def _chosen(choices: Choices) -> dict[str, str]:
    roles = ("benchmark", "runtime", "value", "block", "metric")
    chosen = {role: heading for role in roles if (heading := getattr(choices, role))}
    return {role: h for role, h in chosen.items() if not (choices.wide and role == "runtime")}


def runtime_headings(choices: Choices) -> list[str]:
    """In a wide table, --runtime lists the runtimes' columns."""
    return choices.runtime.split(",") if choices.wide and choices.runtime else []


def needed_headings(choices: Choices) -> list[str]:
    """Those by which the header row is known."""
    defaults = {"value": choices.baseline} if choices.wide else {r: r for r in ("value", "runtime")}
    roles = (defaults | _chosen(choices)).values()
    return [*roles, *runtime_headings(choices), *choices.point, *choices.ignore]


def position_of(heading: str, header: Sequence[Cell]) -> int:
    index, *more = positions_of(heading, header)
    if more:
        raise TareError(f"the header has the column {heading} twice.", "remove or rename one.")
    return index


def role_positions(header: Sequence[Cell], choices: Choices) -> dict[str, int]:
    """A column that an option names has only that role, whatever its heading."""
    positions = {role: position_of(name, header) for role, name in _chosen(choices).items()}
    if len(set(positions.values())) < len(positions):
        raise TareError("two options name the same column.", "give each its own heading.")
    taken = {position_of(name, header) for name in (*choices.point, *choices.ignore)}
    taken |= set(positions.values())
    free = ["" if index in taken else cell for index, cell in enumerate(header)]
    for role in ROLES:
        if role not in positions and positions_of(role, free):
            positions[role] = position_of(role, free)
    return positions
