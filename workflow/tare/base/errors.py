"""The one kind of error that reaches users, as a message without a traceback."""

import difflib
import sys
from collections.abc import Iterable


class TareError(Exception):
    """A cause and, where there is one, its remedy."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n  Remedy: {self.remedy}" if self.remedy else self.cause


class BlockLost(TareError):
    """Cancelled, or gone with its node, which says nothing about the runtime."""


# What a user can mend. Anything else is a defect of ours, and keeps its traceback.
USER_ERRORS = (TareError, OSError)


def as_tare_error(error: Exception) -> TareError:
    if isinstance(error, TareError):
        return error
    return TareError(f"{error}.", "check the path, its permissions and the free space.")


def print_error(error: Exception) -> None:
    error = as_tare_error(error)
    print(f"tare: {error}", file=sys.stderr)


def nearest_choice(given: object, choices: Iterable[object]) -> str:
    """A remedy that names the closest valid choice, then all of them."""
    names = sorted(str(choice) for choice in choices)
    closest = difflib.get_close_matches(str(given).lower(), names, n=1, cutoff=0.4)
    guess = f"did you mean '{closest[0]}'? " if closest else ""
    return f"{guess}Valid choices: {', '.join(names)}."
