"""Collecting one run's numbers under the rules that hold for every parser."""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise, product

from tare.benchmarks.logs import launcher_failure
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.units import IMPOSSIBLE_SECONDS, LARGEST, SMALLEST, unit_scale

INTERLEAVED = (
    "the lines of several processes are interleaved; label them with srun --label, "
    "or give each its own file"
)
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
# Programs time the parts of a run with different clocks and barriers, so a number counts as
# impossible only if it is off by more than this factor.
_SLACK = 1.5


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_zero(text: str) -> bool:
    return is_number(text) and float(text) == 0


def _unrounded(text: str) -> tuple[float, float]:
    """The range of values that may have been printed as this number."""
    digits, _, exponent = text.lower().partition("e")
    last_place = float(f"1e{exponent or 0}") * 0.1 ** len(digits.partition(".")[2])
    return float(text) - last_place, float(text) + last_place


def rate(name: str) -> Metric:
    return Metric(name, better="higher")


def cost(name: str) -> Metric:
    return Metric(name, better="lower")


def descriptive(name: str) -> Metric:
    return Metric(name, scale="descriptive")


class Tally:
    """One run while it is being read. The first failure voids all its numbers."""

    def __init__(self, version: str = "", test: str = "") -> None:
        self.version = version
        self.test = test
        self.settings: dict[str, str] = {}
        self.setup: dict[str, str] = {}
        self.answers: dict[str, float] = {}
        self.flags: list[str] = []
        # How long the run took by the timestamps in its output, where it has two.
        self.lasted: float | None = None
        self._error = ""
        self._readings: dict[tuple[str, str], Reading] = {}

    def fail(self, cause: str) -> None:
        self._error = self._error or cause

    def fail_on(self, line: str) -> None:
        """Void the run if the program or its launcher reported a failure in this line."""
        if line:
            self.fail(f"it failed with '{line}'")

    def cut_off(self, missing: str, text: str) -> None:
        reason = launcher_failure(text)
        self.fail(f"it is cut off before {missing}" + (f", after '{reason}'" if reason else ""))

    def note(self, **settings: str) -> None:
        """Keep those settings that the output tells."""
        self.settings.update({k: " ".join(v.split()) for k, v in settings.items() if v})

    def note_setup(self, setup: Mapping[str, str]) -> None:
        """Keep what the output tells of the build and the hardware."""
        self.setup.update({k: " ".join(v.split())[:100] for k, v in setup.items() if v})

    def check_order(self, what: str, *texts: str) -> None:
        """Void the run unless a minimum, mean and maximum, or the like, come in this order."""
        numbers = [text for text in texts if is_number(text)]
        if any(float(text) < 0 for text in numbers):
            self.fail(f"its numbers are impossible: {what} are {', '.join(numbers)[:80]}")
        for small, large in pairwise(numbers):
            # The second factor allows for sums that were added up in single precision.
            if _unrounded(small)[0] > _unrounded(large)[1] * 1.0001:
                self.fail(f"its numbers are impossible: {what} are {', '.join(numbers)[:80]}")

    def check_implied(
        self, what: str, text: str, formula: Callable[..., float], *terms: str, exact: bool = True
    ) -> None:
        """Void the run if a number contradicts the terms that it was computed from.

        Unless it is `exact`, the formula gives only an upper bound.
        """
        if not all(map(is_number, (text, *terms))):
            return
        ranges = [_unrounded(term) for term in terms]
        if not all(1e-50 < low <= high < 1e50 for low, high in ranges):
            return
        implied = [formula(*corner) for corner in product(*ranges)]
        low, high = _unrounded(text)
        if low > max(implied) * _SLACK or (exact and high < min(implied) / _SLACK):
            expected = f"{'' if exact else 'at most '}{formula(*map(float, terms)):.4g}"
            self.fail(
                f"its numbers are impossible: {what} is {text[:40]}, but the others give {expected}"
            )

    def check_duration(self, what: str, text: str, unit: str = "s") -> None:
        """Void the run if a time is the Unix clock, or longer than the run itself."""
        kind, size = unit_scale(unit)
        if kind != "s" or not is_number(text):
            return
        start = f"{what} has the impossible value {text[:40]} {unit}"
        if float(text) * size >= IMPOSSIBLE_SECONDS:
            self.fail(f"{start}, as when a timer reads the Unix clock")
        # Timestamps count whole seconds.
        elif self.lasted is not None and float(text) * size > 1.05 * self.lasted + 2:
            self.fail(f"{start}, longer than the {self.lasted:g} s that the whole run took")

    def check_alone(self, pattern: str, text: str) -> None:
        """Void the run if a line that it prints once is there twice."""
        if len(re.findall(pattern, text, re.M)) > 1:
            self.fail(INTERLEAVED)

    def count(self, name: str, text: str) -> None:
        """A number of threads, tasks or cycles, if the output tells it."""
        if text:
            self.add(descriptive(name), text, "count")

    def add(
        self,
        metric: Metric,
        text: str,
        unit: str,
        point: str = "",
        *,
        may_round_to_zero: bool = False,
        is_sum: bool = False,
    ) -> None:
        """`may_round_to_zero` is for a rate with too few digits, `is_sum` for many cores' time."""
        where = f"{metric.name} at {point}" if point else metric.name
        if not is_sum:
            self.check_duration(where, text, unit)
        is_rate = (metric.better, metric.scale) == ("higher", "ratio")
        if not is_number(text) or not (is_zero(text) or SMALLEST <= float(text) <= LARGEST):
            self.fail(f"{where} has the impossible value {text[:40]!r}")
        elif is_rate and is_zero(text) and not may_round_to_zero:
            self.fail(f"{where} has the impossible value {text[:40]}, a rate of zero")
        elif (metric.name, point) in self._readings:
            self.fail(f"{where} is given twice, as when the lines of two runs are mixed")
        else:
            self._readings[metric.name, point] = Reading(metric, float(text), unit, point, text)

    def finish(self) -> ParsedRun:
        run = ParsedRun(version=self.version, settings=self.settings, test=self.test)
        for reading in self._readings.values():
            zero = reading.metric.scale == "ratio" and reading.value == 0
            (run.rounded_to_zero if zero else run.readings).append(reading)
        if all(reading.metric.scale == "descriptive" for reading in run.readings):
            self.fail("it holds no result above zero")
        if self._error:
            return ParsedRun([], self._error, self.version, self.settings, test=self.test)
        run.flags = tuple(dict.fromkeys(self.flags))
        run.setup, run.answers = self.setup, self.answers
        return run
