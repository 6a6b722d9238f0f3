"""A job of a rule that is not Tare's, in a workflow that uses Tare as a module."""

import shlex
from collections.abc import Mapping
from typing import Any

from tare.call.folder import Call
from tare.call.node_work import NodeWork
from tare.errors import TareError

# Resources as Snakemake's own Slurm plugin names them, and the options that they stand for.
_OPTIONS = {
    "slurm_account": "account",
    "slurm_partition": "partition",
    "qos": "qos",
    "constraint": "constraint",
    "gres": "gres",
    "runtime": "time",
    "nodes": "nodes",
    "tasks": "ntasks",
    "cpus_per_task": "cpus-per-task",
    "mem_mb": "mem",
}


class OtherWork(NodeWork):
    def __init__(self, call: Call, name: str, threads: int, resources: Mapping[str, Any]) -> None:
        super().__init__(call, name, call.folder / name)
        site, self.script = call.plan.site, ""
        usual = {"slurm_account": site.account, "slurm_partition": site.partition, "qos": site.qos}
        given = {**usual, "cpus_per_task": threads, **resources}
        if not site.request_memory:
            given.pop("mem_mb", None)
        self._flags = [f"--{flag}={given[key]}" for key, flag in _OPTIONS.items() if given.get(key)]
        self._flags += [*site.sbatch_flags, *shlex.split(given.get("slurm_extra", ""))]

    def flags(self) -> list[str] | None:
        return None if self._is_over else self._flags

    def _reason_to_give_up(self, state: str) -> TareError | None:
        """Whether to try again is for the rule's `retries` to say."""
        return TareError(f"its Slurm job ended as {state}.")

    def ended(self, state: str, refusal: TareError | None = None) -> None:
        # Snakemake looks for the outputs of a job whose end nobody remembers.
        super().ended("COMPLETED" if state == "FORGOTTEN" else state, refusal)
