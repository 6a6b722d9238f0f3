"""The mark of a runtime whose command follows its manual, and that our tests cannot run."""

from collections.abc import Sequence


class Untested:
    """List it before the runtime's base class."""

    def doubts(self) -> Sequence[str]:
        return ("untested",)
