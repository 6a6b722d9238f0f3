"""What may make an image slow, and the change to its container that would show it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

# Each is an arm that keeps the changes of those before it.
MOST_CHANGES = 3


@dataclass(frozen=True)
class Change:
    """To the container's side alone, with no rebuild."""

    # An empty value takes the variable away.
    variables: Mapping[str, str] = field(default_factory=dict)
    # Each a path of the host, and where the container sees it.
    mounts: Sequence[tuple[str, str]] = field(default_factory=list)
    cpus: Sequence[int] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.variables or self.mounts or self.cpus)


def combined(changes: Iterable[Change]) -> Change:
    total = Change()
    for each in changes:
        mounts = list(dict.fromkeys([*total.mounts, *each.mounts]))
        total = Change({**total.variables, **each.variables}, mounts, each.cpus or total.cpus)
    return total


@dataclass(frozen=True)
class Suspect:
    what: str
    # What was seen, as sentences.
    finding: str
    # What the user does for good.
    cure: str
    change: Change = field(default_factory=Change)
    # The change in words, to follow "With".
    words: str = ""
    # Why it has no arm.
    obstacle: str = ""


@dataclass(frozen=True)
class Diagnosis:
    """What a comparison's first block found in untimed runs. Only an arm makes a cause of it."""

    # Those whose change made the container quicker, in the order in which they were added.
    promising: Sequence[Suspect] = field(default_factory=list)
    without_arm: Sequence[Suspect] = field(default_factory=list)

    def change(self, count: int = MOST_CHANGES) -> Change:
        return combined(suspect.change for suspect in self.promising[:count])
