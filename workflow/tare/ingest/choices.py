"""What the user has said about how to read their files."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

from tare.base.errors import TareError

DIRECTIONS = ("lower", "higher")
DEFAULT_BASELINE = "native"
_LIKE_A_BASELINE = re.compile(
    r"(?<![a-z])(?:native|bare|host|physical|baseline|no.?container|none)", re.I
)


def likely_baseline(names: Iterable[str]) -> str:
    """Only for a command that is suggested."""
    found = [(match.start(), name) for name in names if (match := _LIKE_A_BASELINE.search(name))]
    return min(found, key=lambda each: each[0] > 0, default=(0, ""))[1]


@dataclass(frozen=True)
class Choices:
    """Each field but `files` is an option of `tare compare`."""

    files: Sequence[str] = ("FILE",)
    sheet: str | None = None
    decimal: str | None = None
    wide: bool = False
    benchmark: str | None = None
    runtime: str | None = None
    value: str | None = None
    block: str | None = None
    metric: str | None = None
    point: Sequence[str] = ()
    ignore: Sequence[str] = ()
    baseline: str = DEFAULT_BASELINE
    # A direction, or NAME=DIRECTION.
    better: Sequence[str] = ()

    def _given(self) -> dict[str, object]:
        options = ((each, getattr(self, each.name)) for each in fields(self)[1:])
        return {each.name: value for each, value in options if value and value != each.default}

    def command(self) -> str:
        """The command line that makes these choices."""
        words = ["tare", "compare", *self.files]
        for name, given in self._given().items():
            for value in given if isinstance(given, list | tuple) else [given]:
                if value is True:
                    words.append(f"--{name}")
                elif str(value).startswith("-"):
                    words.append(f"--{name}={value}")
                else:
                    words += [f"--{name}", str(value)]
        return shlex.join(words)

    def allow_only(self, kind: str, *names: str) -> None:
        """An option that has no effect would let the user believe that it had."""
        if others := [f"--{name}" for name in self._given() if name not in names]:
            raise TareError(
                f"it is {kind}, where {' and '.join(others)} would change nothing.",
                f"leave out {' and '.join(others)}.",
            )
