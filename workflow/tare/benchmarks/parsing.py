"""The contract between a benchmark's output and the rest of Tare."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Better = Literal["lower", "higher"]
Scale = Literal["ratio", "difference", "descriptive"]
# A setting that starts with this is measured, and agrees with one whose numbers are close to it.
ABOUT = "about "


@dataclass(frozen=True)
class Metric:
    """How values of one name are compared."""

    name: str
    better: Better = "lower"
    scale: Scale = "ratio"
    # For `difference`, the absolute margin in the metric's unit. Ratios take the study's margin.
    margin: float | None = None


@dataclass(frozen=True)
class Reading:
    """One number, with the unit that the program gave it."""

    metric: Metric
    value: float
    unit: str
    # Where one metric has many values in a run: a message size, a file and record size.
    point: str = ""
    # The number as the program printed it.
    text: str = ""


@dataclass
class ParsedRun:
    """One run of a program. A run with an `error` has no readings."""

    readings: list[Reading] = field(default_factory=list)
    error: str = ""
    version: str = ""
    # What decides whether two runs did the same work: `threads`, `ranks`, `nodes`, data volume
    # and the program's own parameters. A key is absent where the output does not tell it.
    settings: Mapping[str, str] = field(default_factory=dict)
    # Doubts that do not void the run.
    flags: tuple[str, ...] = ()
    # Which of a program's tests this is, where it has several: `latency`, `fileio`.
    test: str = ""
    # Ratio metrics that were measured but printed as zero, and so can enter no ratio.
    rounded_to_zero: list[Reading] = field(default_factory=list)
    # What changes the speed of the same work, such as GPU use or SIMD level. The keys are words
    # for the user to read, and are absent where the output does not tell.
    setup: Mapping[str, str] = field(default_factory=dict)
    # What the program computed, such as a final energy. Both sides should agree on it.
    answers: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Parser:
    """What `benchmarks/NAME/parser.py` exports as `PARSER`."""

    # Every run of the program in a text, good or not, in order; none if the program is absent.
    parse: Callable[[str], list[ParsedRun]]
    # Candidates for the metric that stands for the program in summaries, best first.
    primary: tuple[str, ...] = ()
    # A pattern for the points of that metric that count, where others repeat them as extremes.
    primary_points: str = ".*"
    # Every output holds one of these texts. A long log without any is not searched.
    signs: tuple[str, ...] = ("",)
    # Patterns for the line with which a call's output starts. The first that occurs counts.
    banners: tuple[str, ...] = ()

    def runs_in(self, log: str) -> list[ParsedRun]:
        """For a text that may well be another program's."""
        return self.parse(log) if any(sign in log for sign in self.signs) else []

    def primary_among(self, metrics: Iterable[str]) -> str:
        """The first candidate that was measured, else the first metric."""
        names = list(metrics)
        return next((name for name in (*self.primary, *names) if name in names), "")

    def primary_keys(self, readings: Sequence[Reading]) -> set[tuple[str, str]]:
        """The metric and point of each reading that summaries use."""
        names = [reading.metric.name for reading in readings]
        # A metric that some runs only report cannot stand for the others, unless by other points.
        kinds = {(r.metric.name, r.point, r.metric.scale == "descriptive") for r in readings}
        judged = {n for n, point, only in kinds if not only and (n, point, True) not in kinds}
        name = self.primary_among([name for name in names if name in judged] or names)
        keys = {(name, reading.point) for reading in readings if reading.metric.name == name}
        return {key for key in keys if re.fullmatch(self.primary_points, key[1])} or keys
