"""Collecting one run's numbers under the rules that hold for every parser."""

import math
import re

from tare.benchmarks.logs import launcher_failure
from tare.benchmarks.parsing import Metric, ParsedRun, Reading

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_zero(text: str) -> bool:
    return is_number(text) and float(text) == 0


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
        self.flags: list[str] = []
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

    def count(self, name: str, text: str) -> None:
        """A number of threads, tasks or cycles, if the output tells it."""
        if text:
            self.add(descriptive(name), text, "count")

    def add(self, metric: Metric, text: str, unit: str, point: str = "") -> None:
        where = f"{metric.name} at {point}" if point else metric.name
        if not is_number(text) or not 0 <= float(text) < math.inf:
            self.fail(f"{where} has the impossible value {text[:40]!r}")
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
        return run
