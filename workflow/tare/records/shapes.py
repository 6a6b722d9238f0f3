"""What a record holds, as types. msgspec checks every stored record against them.

A record may hold keys that are not named here. They stay in `content`, and in each of `runs`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from msgspec import Meta

from tare.benchmarks.contract import Workload
from tare.machine import NodeSize
from tare.records.observed import Observed
from tare.study.diagnosis import Change, Diagnosis

_NOT_EMPTY = Meta(min_length=1)

Side = Literal["native", "runtime"]


class Series(TypedDict):
    seconds: list[float]
    cpu_pct: list[float]
    iowait_pct: list[float]
    memory_mib: list[float]


class Usage(TypedDict):
    cpu_mean: float
    cpu_peak: float
    iowait_mean: float
    iowait_peak: float
    memory_mean: float
    memory_peak: float
    series: Series


class Run(TypedDict):
    side: Side
    role: str
    command: list[str]
    started: str
    started_ns: int
    wall_ns: Annotated[int, Meta(ge=0)]
    exit_code: int | None
    stdout: str
    stderr: str
    files: dict[str, str]
    # Of timed runs only.
    round: NotRequired[int]
    # By host: a `Usage`, or nothing for a run that ended before the first sample.
    usage: NotRequired[dict[str, dict[str, Any]]]
    counters: NotRequired[dict[str, float]]
    # A rank's mean seconds in each MPI call, and `total`.
    profile: NotRequired[dict[str, float]]
    profile_error: NotRequired[str]


@dataclass(frozen=True)
class Node:
    cpu: str
    architecture: str
    kernel: str
    privilege: str
    governor: str
    size: NodeSize
    usable_cpus: Sequence[int]


@dataclass(frozen=True)
class Allocation:
    slurm_job: str | None
    hosts: Annotated[list[str], _NOT_EMPTY]
    nodes: Annotated[list[Node], _NOT_EMPTY]


@dataclass(frozen=True)
class Software:
    tare: str
    runtime_version: str
    image_digest: str
    payload_pins: str
    inputs: Mapping[str, str]
    source_digest: str = ""
    package_digest: str = ""
    runtime_digest: str = ""


@dataclass(frozen=True)
class Design:
    """How many blocks were planned when this one was measured, and how that was chosen."""

    n_planned: int = 0
    auto: bool = False


@dataclass(frozen=True)
class Witness:
    """For each rank, what its process really got."""

    native: Annotated[list[dict[str, str]], _NOT_EMPTY]
    runtime: Annotated[list[dict[str, str]], _NOT_EMPTY]


@dataclass(frozen=True)
class MpiWorld:
    library: str
    transport: Sequence[str]
    # Those of them that are TCP although there is something faster.
    fall_backs: Sequence[str] = ()


class RuntimeSpec(TypedDict):
    name: str
    base: NotRequired[str]
    flags: NotRequired[list[str]]


class BlockSpec(TypedDict):
    """The keys that every block's spec has."""

    benchmark: str
    runtime: RuntimeSpec
    block: int


@dataclass(frozen=True, kw_only=True)
class Stored:
    format: int
    id: str
    site: str
    # Open-ended, since `id` is the hash of all of it.
    spec: Mapping[str, Any]
    # Format 1 stores none, so it is computed on reading.
    digest: str = ""
    # The whole file.
    content: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Paired(Stored):
    """One block."""

    case: str
    workload: Workload
    started: str
    finished: str
    allocation: Allocation
    software: Software
    witness: Witness
    runs: Sequence[Run]
    flags: Sequence[str]
    design: Design = Design()
    mpi: Mapping[str, MpiWorld] = field(default_factory=dict)
    # A first block has these two. The first is by side.
    observed: Mapping[str, Observed] = field(default_factory=dict)
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    # What an arm changed in its container.
    change: Change = field(default_factory=Change)

    @property
    def benchmark(self) -> str:
        return str(self.spec["benchmark"])

    @property
    def runtime(self) -> RuntimeSpec:
        runtime: RuntimeSpec = self.spec["runtime"]
        return runtime

    @property
    def block(self) -> int:
        return int(self.spec["block"])

    @property
    def case_spec(self) -> dict[str, Any]:
        return {key: value for key, value in self.spec.items() if key not in ("runtime", "block")}

    @property
    def timed_runs(self) -> list[Run]:
        return [run for run in self.runs if run["role"] == "timed"]

    @property
    def node_seconds(self) -> float:
        held = datetime.fromisoformat(self.finished) - datetime.fromisoformat(self.started)
        return held.total_seconds() * len(self.allocation.hosts)


@dataclass(frozen=True, kw_only=True)
class Imported(Stored):
    """One job's log."""

    runtime: str
    file: str
    text: str
