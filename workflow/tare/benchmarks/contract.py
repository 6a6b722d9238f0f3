"""What a benchmark is. A benchmark knows no runtime."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.parsing import ParsedRun, Parser
from tare.images.recipe import Recipe
from tare.images.sample import SampleImage
from tare.machine import NodeSize
from tare.units import MIB

Parameters = Mapping[str, Any]
# One run as a record holds it: `stdout`, `stderr`, `files`, `started_ns`, `wall_ns`.
Run = Mapping[str, Any]


@dataclass(frozen=True)
class Workload:
    """A benchmark's parameters, and how widely it runs."""

    parameters: Parameters
    # 0 stands for all of a node's CPUs until the driver has counted them.
    threads: int = 1
    ranks_per_node: int = 1
    nodes: int = 1
    # The names of the user's own input files and folders.
    inputs: Sequence[str] = ()

    @property
    def ranks(self) -> int:
        return self.nodes * self.ranks_per_node


@dataclass(frozen=True)
class Needs:
    """One run's expected time, and its memory and scratch space on each node."""

    seconds: float
    memory: int = 64 * MIB
    scratch: int = 0


@dataclass(frozen=True)
class Setting:
    """What a command may depend on besides its workload. It is the same for both sides."""

    prefix: Path
    node: NodeSize
    cpu_features: frozenset[str] = frozenset()
    # A warm-up may be cut short; its output is kept but not read.
    warm_up: bool = False
    # On each node.
    gpus: int = 0


@dataclass(frozen=True)
class Command:
    """A program of the payload. Paths in `argv` are relative to the working folder."""

    argv: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    # Small text files to write before the run, and files to keep from it.
    files: Mapping[str, str] = field(default_factory=dict)
    outputs: Sequence[str] = ()
    # Further executables that it starts, for the witness to hash.
    programs: Sequence[str] = ()
    # Further command lines of the same run, each launched anew. Times and output add up.
    then: Sequence[Sequence[str]] = ()
    # So many of the command lines are launched together, and the next ones when those have ended.
    # The run then has `launches_ns`, the time of each.
    at_once: int = 0
    # For ranks without MPI: each works in a folder `rank-N`, and all begin at one time.
    ranks_apart: bool = False
    # Idle containers to keep alive around the run, and what they run. See measure/companions.py.
    companions: int = 0
    companion_argv: Sequence[str] = ()
    # Whether `tare-watch` times it inside the container, which gives the run its `work_ns`.
    watched: bool = False
    # In place of running `argv`, each side gets this image ready. See measure/deployment.py.
    pulls: SampleImage | None = None


class Benchmark(ABC):
    """Exported as `BENCHMARK` by `benchmarks/NAME.py` or `benchmarks/NAME/benchmark.py`."""

    name: ClassVar[str]
    # Part of every record's id. Raise it when the work that is timed changes, or a default does.
    revision: ClassVar[int] = 1
    recipe: ClassVar[Recipe]
    parser: ClassVar[Parser]
    # A JSON Schema with a `default` for each parameter; `format` is size, duration or percent.
    # One with `identifies: false` only says how to read the output, and stays out of the id.
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    # Under `scale=smoke`, parameters are set to these values, and cut to these limits.
    smoke_values: ClassVar[Mapping[str, Any]] = {}
    smoke_limits: ClassVar[Mapping[str, float]] = {}
    threaded: ClassVar[bool] = False
    # Whether `threads` is `all` unless the case says otherwise.
    takes_all_cpus: ClassVar[bool] = False
    # Whether the storage under the working folder is part of what is measured. It may then be the
    # container's own layer, which has no `Command.files` and gives no `outputs`.
    uses_storage: ClassVar[bool] = False
    samples_usage: ClassVar[bool] = True
    # Whether a case may have `nodes` and `ranks_per_node`, and its ranks if it gives neither.
    multi_rank: ClassVar[bool] = False
    usual_ranks: ClassVar[int] = 1
    # Whether a case may bring files as `input` or `inputs`.
    takes_input: ClassVar[bool] = False
    # No package holds the program, so the site names it under `programs`.
    must_be_supplied: ClassVar[bool] = False
    runs_in_vm: ClassVar[bool] = True
    # Whether its commands have `pulls`, which not every runtime can do.
    pulls_image: ClassVar[bool] = False
    # Whether every metric comes from the program's own clock, so that the sides can take turns.
    times_itself: ClassVar[bool] = False
    # Whether a fixed amount of work is timed in one stretch that is most of the run. Only then do
    # turns narrow the interval, and `pairing: auto` tries them.
    times_one_stretch: ClassVar[bool] = False
    # Whether `Setting.gpus` changes its command, so that it does other work with them.
    offloads: ClassVar[bool] = False
    # If set, the `answers` of a round's two runs must agree to this fraction.
    answer_tolerance: ClassVar[float | None] = None
    # The parameters against which a sweep is drawn, besides threads, ranks and nodes.
    scaled_by: ClassVar[Sequence[str]] = ()

    @abstractmethod
    def primary(self, workload: Workload) -> str:
        """The metric that stands for the case in summaries."""

    @abstractmethod
    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        """A rough estimate, from which the requests to Slurm and the timeout follow."""

    @abstractmethod
    def command(self, workload: Workload, setting: Setting) -> Command: ...

    def recipe_for(self, workload: Workload) -> Recipe:
        return self.recipe

    def executables(self, workload: Workload) -> tuple[str, ...]:
        """The names to look for when the program is supplied."""
        return (self.name,)

    def pmi(self, workload: Workload) -> str:
        """How its MPI meets the launcher, as `srun --mpi` names it; `none` without MPI."""
        return "none"

    def needs_shared_storage(self, workload: Workload) -> bool:
        """Whether ranks on different nodes must see each other's files."""
        return False

    def rounds(self, workload: Workload) -> int:
        """Pairs of runs in a block, unless the case says otherwise."""
        return 2 if self.needs(workload, NodeSize()).seconds < 30 else 1

    def has_own_clock(self, workload: Workload) -> bool:
        """Whether a metric is read from the program, whose clock runs on while it is stopped."""
        return True

    def check(self, workload: Workload) -> None:
        """Raise a `TareError` for parameters that do not go together."""
        return

    def input_parameters(self, workload: Workload) -> Parameters | None:
        """The parameters that the prepared input depends on, or None if there is no input."""
        return {} if workload.inputs else None

    def prepare_input(
        self, parameters: Parameters, setting: Setting, run: Callable[..., str]
    ) -> Sequence[str]:
        """Make the input in the current folder, once for all runs, and name its files.

        The user's own files are there already. `run(argv, answer="")` runs a program of the
        payload, with `answer` as its standard input.
        """
        return os.listdir()

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        """A run's numbers. Called in the driver to validate, and again for every table."""
        text = "\n".join(run["files"].values()) if run["files"] else run["stdout"]
        found = self.parser.parse(text)
        if len(found) != 1:
            return ParsedRun(error=f"the output holds {len(found)} results of {self.name}, not 1")
        return found[0]

    def check_answers(self, native: ParsedRun, other: ParsedRun) -> None:
        """Raise a `TareError` if the two runs of a round did not compute the same."""
        if self.answer_tolerance is None:
            return
        remedy = "read both outputs in the evidence under results/failed."
        if not native.answers or native.answers.keys() != other.answers.keys():
            raise TareError("a run did not print what it computed.", remedy)
        for name, expected in native.answers.items():
            if not math.isclose(other.answers[name], expected, rel_tol=self.answer_tolerance):
                raise TareError(
                    f"the final {name} is {expected:.9g} natively, but "
                    f"{other.answers[name]:.9g} under the runtime.",
                    remedy,
                )

    def result_patterns(self, workload: Workload) -> Sequence[str]:
        """When long output is cut to its ends, the last line that matches each of these stays."""
        return ()

    def expected_settings(self, workload: Workload) -> Mapping[str, int]:
        """Counts that a run must confirm, wherever its output tells them."""
        return {"threads": workload.threads, "ranks": workload.ranks, "nodes": workload.nodes}
