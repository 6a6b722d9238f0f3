"""What a record holds under `observed`: one side's running processes, seen in an untimed run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

# Where time goes, besides the files whose code ran.
KERNEL, WAITING, GENERATED, NOT_SAMPLED = "kernel", "waiting", "generated code", "not sampled"
# In place of the value of a variable that is not known to be a harmless setting.
SET = "(set)"


@dataclass(frozen=True)
class Library:
    # Of the implementation, such as OpenBLAS, or else of the file.
    name: str
    version: str
    path: str

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


@dataclass(frozen=True)
class HotCode:
    # The widest kind that it ran, such as AVX-512.
    instructions: str = ""
    is_unoptimised: bool = False


@dataclass(frozen=True)
class Observed:
    # By role, such as BLAS.
    libraries: Mapping[str, Library] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    # The most threads of one process; the most of all processes that had work at one time.
    threads: int = 0
    busy_threads: int = 0
    cpus: Sequence[int] = ()
    huge_pages: str = ""
    image_filesystem: str = ""
    working_filesystem: str = ""
    # Seconds of the run's wall time, by file or by one of the names above.
    time: Mapping[str, float] = field(default_factory=dict)
    # By file, the hottest first.
    hot: Mapping[str, HotCode] = field(default_factory=dict)
    # The widest kind that the CPU has.
    cpu_instructions: str = ""
    # Why there are no samples.
    obstacle: str = ""
    # False for a warm-up, whose time says little about the timed runs.
    is_warm: bool = False

    @property
    def seconds(self) -> float:
        return sum(self.time.values())
