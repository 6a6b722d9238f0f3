"""What the report and the methods say of a study that its tables do not hold."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from tare.base.figure_spec import FigureSpec


@dataclass(frozen=True)
class About:
    study: str
    site: str
    description: str = ""
    is_smoke: bool = False
    has_claims: bool = False
    figures: Sequence[str] = ()
    tables: Sequence[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    # The runtimes and cases that the study went on without, and why.
    left_out: Mapping[str, str] = field(default_factory=dict)
    # The cases and runtimes that only `explain` asked for. They are no choice that a user has.
    arms: Collection[tuple[str, str]] = ()
    # By runtime: the built-in one that it is, and the user's flags.
    variants: Mapping[str, tuple[str, Sequence[str]]] = field(default_factory=dict)
    # By benchmark: the versions of its programs and its sizes, in words.
    work: Mapping[str, str] = field(default_factory=dict)

    @property
    def spec(self) -> FigureSpec:
        """Chooses every primary row, and has the study's labels."""
        return FigureSpec("", labels=self.labels)
