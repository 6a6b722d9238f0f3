"""One witnessed round that goes on past a failure and stores nothing, for `tare try`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tare.base.errors import TareError
from tare.benchmarks.parsing import Reading
from tare.measure.command_line import SIDES
from tare.measure.driver import Driver
from tare.measure.gpu_use import run_showing_gpu_use
from tare.study.plan import Comparison


@dataclass
class Round:
    """Runs and readings are by side."""

    hosts: list[str] = field(default_factory=list)
    runs: dict[str, dict[str, Any]] = field(default_factory=dict)
    readings: dict[str, list[Reading]] = field(default_factory=dict)
    # What a record would hold, such as `witness` and `mpi`.
    seen: dict[str, Any] = field(default_factory=dict)
    flags: set[str] = field(default_factory=set)
    problems: list[TareError] = field(default_factory=list)

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        try:
            yield
        except TareError as error:
            # Evidence is kept only of blocks, and the output that it would hold is printed.
            remedy = "" if "evidence" in error.remedy else error.remedy
            if error.cause not in (known.cause for known in self.problems):
                self.problems.append(TareError(error.cause, remedy))


def run_round(comparison: Comparison) -> Round:
    result = Round()
    driver = Driver(comparison, result.seen)
    with result.noting_problems(), driver.held():
        result.hosts = driver.allocation.hosts
        driver.set_up()
        sides, result.flags = driver.sides, driver.sides.flags
        with result.noting_problems():
            driver.witness()
        for side in SIDES:
            earlier = len(sides.runs)
            with result.noting_problems():
                run = run_showing_gpu_use(sides, side, sides.command, "timed")
                result.readings[side] = sides.read(run).readings
            if sides.runs[earlier:] and "command" in sides.runs[-1]:
                result.runs[side] = sides.runs[-1]
        if result.problems:
            # So that the node ends what a failed run has left.
            raise result.problems[-1]
    return result
