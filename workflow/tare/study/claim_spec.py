"""What a study claims. Imports nothing heavy, since it travels with the plan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tare.base.figure_spec import matches

CLAIM_FIGURE = "claims"
CLAIM_FILES = (
    "tables/claims.tsv",
    "tables/claim_tests.tsv",
    "paper/claims.tex",
    "paper/claims.md",
    *(f"figures/{CLAIM_FIGURE}.{kind}" for kind in ("pdf", "svg", "png", "tsv", "txt")),
)
CLAIMS_BY_SITE_FILES = (
    "tables/claims_by_site.tsv",
    "paper/claims-by-site.tex",
    "paper/claims-by-site.md",
)
NATIVE = "native"
# The unit of an overhead, and that of a difference between two values that are percentages.
PERCENT, POINTS = "%", "points"

# A case's name and a runtime's.
Pair = tuple[str, str]


@dataclass(frozen=True)
class Part:
    """The keys of schemas/claim.schema.yaml. Amounts are in `unit`, which is empty without any."""

    form: Literal["bound", "order", "trend", "cause"]
    cases: Sequence[str] = ()
    stand_in: Sequence[str] = ()
    logs: Sequence[str] = ()
    runtimes: Sequence[str] = ()
    metrics: Sequence[str] = ()
    points: Sequence[str] = ()
    over_cases: str = "each"
    against: Sequence[str] = ()
    baseline: str = ""
    between: Sequence[str] = ()
    between_points: Sequence[str] = ()
    under: float | None = None
    over: float | None = None
    direction: str = ""
    factor: str = ""
    without: str = ""
    explains: str = "cost"
    margin: float | None = None
    paper: Sequence[float] = ()
    unit: str = ""


@dataclass(frozen=True)
class Claim:
    id: str
    text: str
    parts: Sequence[Part]
    source: str = ""


@dataclass(frozen=True)
class Claims:
    """A study's claims, with what the tables cannot tell about its cases."""

    all: Sequence[Claim] = ()
    # The cases that the site cannot run, and why.
    lacking: Mapping[str, str] = field(default_factory=dict)
    # For each comparison that is explained, the comparison without each of its factors.
    arms: Mapping[Pair, Mapping[str, Pair]] = field(default_factory=dict)
    # The comparisons that only `explain` asked for. No pattern matches them.
    arms_only: Sequence[Pair] = ()
    are_for_logs: bool = False
    # All comparisons, also those of runtimes that the site turns out to lack.
    planned: Sequence[Pair] = ()
    is_smoke: bool = False

    def __bool__(self) -> bool:
        return bool(self.all)


def matching(names: Sequence[str], pattern: str) -> list[str]:
    return [name for name in names if matches(name.lower(), [pattern.lower()])]


def with_word(case: str, old: str, new: str) -> str:
    """The case of the same sweep that has `new` in place of `old`."""
    return " ".join(new if word == old else word for word in case.split())
