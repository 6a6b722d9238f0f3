"""The folder of one call: its frozen plan, its batches, and the receipts of its jobs.

A record is never a rule's output, because Snakemake deletes outputs before a job and after a
failed one. The `measure` rule's output is a receipt in this folder instead.
"""

import fcntl
import json
import os
import pickle
import secrets
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from tare import layout, machine
from tare.base.errors import TareError
from tare.base.files import replace_text
from tare.base.hashing import package_digest
from tare.base.subprocesses import remove_tree
from tare.study.batches import Batch
from tare.study.looks import with_looks
from tare.study.plan import Block, Comparison, Plan

# Slurm passes it on, so that a job uses its call's plan even if the study was edited since.
CALL_VARIABLE = "TARE_CALL"
_KEPT_FOR_SECONDS = 30 * 86400
# For each job, to its number of threads.
_SET_BY_SNAKEMAKE = (
    *(f"{name}_NUM_THREADS" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")),
    "VECLIB_MAXIMUM_THREADS",
)
_OTHER_CODE = TareError(
    "Tare's code has changed since this call made its plan.",
    "run snakemake again. Finished blocks are kept.",
)


def read_json(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return dict(json.loads(file.read_text()))
    return {}


def write_error(file: Path, error: TareError) -> None:
    replace_text(file, json.dumps({"cause": error.cause, "remedy": error.remedy}))


def read_error(file: Path) -> TareError | None:
    return TareError(**stored) if (stored := read_json(file)) else None


def listed(batches: Iterable[Batch]) -> dict[int, list[tuple[str, int]]]:
    """As the key `batches` of a call's work, and of each of its looks."""
    return {each.number: [(b.comparison.id, b.number) for b in each.blocks] for each in batches}


@dataclass(frozen=True)
class Origin:
    """What Snakemake's own process knew when it read the workflow."""

    plan: Plan
    config: Mapping[str, Any]
    environment: Mapping[str, str]


class Call:
    def __init__(self, name: str) -> None:
        self.name, self.folder = name, layout.CALLS / name
        self.token = name.split("-")[2]
        # New in every call, so that a job which has it as an input runs.
        self.origin_file = self.folder / "plan.pickle"
        self.work_file = self.folder / "work.json"
        self.frozen_plan = self.folder / "plan.json"
        self.prepared = self.folder / "prepared.json"
        self.preflight = self.folder / "preflight.json"
        self.refusal = self.folder / "refusal.json"
        self.failed_builds = self.folder / "failed-builds"
        self.cleared = self.folder / "cleared"
        self.receipts = self.folder / "receipts/{runtime}/{batch}"
        self.looks = self.folder / "looks/{wave}-{look}.json"
        self.summed_up = self.folder / "summed-up"
        self.drawing = self.folder / "drawing"
        # Marks: only the last job can have failed; this call may measure; Tare's executor submits.
        self.drawn = self.folder / "drawn"
        self.measuring = self.folder / "measuring"
        self.own_executor = self.folder / "own-executor"
        self._alive = self.folder / "alive"
        self._code = self.folder / "package-digest"

    @classmethod
    def begin(cls, plan: Plan, config: Mapping[str, Any]) -> "Call":
        for other in cls.all():
            # The jobs of one that measured may still be queued, and go on until the next does.
            if other.is_over and not other.measuring.exists():
                with suppress(TareError):
                    remove_tree(other.folder)
        now = time.strftime("%Y%m%d-%H%M%S")
        call = cls(f"{now}-{secrets.token_hex(2)}-{machine.host_name()}")
        call.folder.mkdir(parents=True)
        replace_text(call._alive, str(os.getpid()))
        # Held until this process ends. Unlike Snakemake's lock, it is gone after a `kill -9`.
        with suppress(OSError):  # a filesystem without locks; records are safe regardless
            fcntl.flock(os.open(call._alive, os.O_RDWR), fcntl.LOCK_EX)
        names = ("SLURM_CONF", "SLURM_JOB_ID", *_SET_BY_SNAKEMAKE)
        call.origin = Origin(plan, dict(config), {name: os.environ.get(name, "") for name in names})
        call.plan = plan
        call._code.write_text(package_digest())
        call.origin_file.write_bytes(pickle.dumps(call.origin))
        os.environ[CALL_VARIABLE] = call.name
        return call

    @classmethod
    def inherited(cls) -> "Call | None":
        """The call that started this process, if it is in this project."""
        name = os.environ.get(CALL_VARIABLE)
        if not name or not (call := cls(name)).origin_file.exists():
            return None
        if not call.is_of_this_code:
            write_error(call.refusal, _OTHER_CODE)
            raise _OTHER_CODE
        return call

    @classmethod
    def all(cls) -> Iterator["Call"]:
        return (cls(folder.name) for folder in sorted(layout.CALLS.glob("*-*-*")))

    @property
    def is_of_this_code(self) -> bool:
        """Only then may its plan be read: other code may mean other things by it."""
        return self._code.exists() and self._code.read_text() == package_digest()

    @property
    def is_alive(self) -> bool:
        with suppress(OSError), self._alive.open("r+") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    @property
    def is_over(self) -> bool:
        """Some filesystems lock for one host only, or not at all, so only its host can be sure."""
        with suppress(OSError, ValueError):
            if self.name.endswith(f"-{machine.host_name()}"):
                return not psutil.pid_exists(int(self._alive.read_text())) and not self.is_alive
        with suppress(OSError):
            return time.time() - self.folder.stat().st_mtime > _KEPT_FOR_SECONDS
        return False

    def restore_slurm_configuration(self) -> None:
        """Snakemake's Slurm plugins drop it, and `srun` then finds no cluster."""
        if configuration := self.origin.environment["SLURM_CONF"]:
            os.environ.setdefault("SLURM_CONF", configuration)

    def restore_thread_variables(self) -> None:
        """As the user's shell had them, for `launch: site`."""
        for name in _SET_BY_SNAKEMAKE:
            os.environ.pop(name, None)
            if value := self.origin.environment[name]:
                os.environ[name] = value

    @cached_property
    def origin(self) -> Origin:
        origin: Origin = pickle.loads(self.origin_file.read_bytes())
        return origin

    @cached_property
    def plan(self) -> Plan:
        """With `blocks: auto` as far as it had come when this process began."""
        return with_looks(self.origin.plan)

    @cached_property
    def comparisons(self) -> Mapping[str, Comparison]:
        return {comparison.id: comparison for comparison in self.plan.comparisons}

    @cached_property
    def _work(self) -> dict[str, Any]:
        return read_json(self.work_file)

    def wave(self, number: int | str) -> list[Comparison]:
        return [self.comparisons[key] for key in self._work["waves"][int(number) - 1]]

    @property
    def wanted(self) -> list[Comparison]:
        """Those that the call's targets need, and that have blocks to measure."""
        return [self.comparisons[key] for wave in self._work.get("waves", ()) for key in wave]

    def batches_in(self, content: Mapping[str, Any]) -> list[Batch]:
        return [
            Batch(int(number), [Block(self.comparisons[key], block) for key, block in blocks])
            for number, blocks in content.get("batches", {}).items()
        ]

    def batches(self) -> dict[int, Batch]:
        """By number: those that the call began with, and those that its looks have added."""
        contents = (self._work, *map(read_json, self.folder.glob("looks/*.json")))
        return {batch.number: batch for each in contents for batch in self.batches_in(each)}

    def receipt(self, batch: Batch) -> Path:
        return self.folder / f"receipts/{batch.runtime}/{batch.number}"

    def look(self, wave: int, number: int) -> Path:
        return self.folder / f"looks/{wave}-{number}.json"

    @property
    def logs(self) -> Path:
        """For the jobs that only this call has. They stay when its folder goes."""
        return layout.RESULTS / self.plan.study / "logs/calls" / self.name
