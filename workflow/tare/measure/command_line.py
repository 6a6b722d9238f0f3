"""Puts a run's command line together: launcher, rank, runtime, `tare-enter`, benchmark."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from tare.benchmarks.contract import Command, Workload
from tare.images.invocation import payload_environment, program_path, program_words
from tare.measure import gpus
from tare.measure.allocation import Allocation
from tare.measure.host_mpi import preloaded_libraries
from tare.measure.launchers import (
    NO_PMI,
    RANK_VARIABLES,
    Launcher,
    choose_launcher,
    step_environment,
)
from tare.measure.processes import TOKEN_VARIABLE, meeting_point
from tare.runtimes.contract import LAYER, Launch
from tare.runtimes.native import Native
from tare.study.site import LAYER_STORAGE

Side = Literal["native", "runtime"]
SIDES: tuple[Side, Side] = ("native", "runtime")

# These would load a library of the host into the payload.
_DROPPED_VARIABLES = ("LD_PRELOAD", "LD_AUDIT")


class CommandLines:
    def __init__(self, allocation: Allocation, workload: Workload, cpus: Sequence[int]) -> None:
        self.node, self.token, self.hosts = allocation.first, allocation.token, allocation.hosts
        self.case, self.image, self.site = self.node.case, self.node.image, self.node.site
        self.workload, self.cpus = workload, cpus
        self.runtimes = {"native": Native(self.site.stage_folder), "runtime": self.node.runtime}
        self.uses_layer = self.case.storage == LAYER_STORAGE
        host_mpi = self.site.mpi.host_library if self.case.uses_host_mpi else None
        self._preloaded = preloaded_libraries(host_mpi, self.site.binds) if host_mpi else []
        self.gpu = gpus.vendor() if self.case.gpus else None
        # Long enough for the slowest rank's container to be up.
        self.head_start = 0.0
        self._launches = 0

    @cached_property
    def pmi(self) -> str:
        own, supply = self.case.benchmark.pmi(self.workload), self.image.recipe.supply
        chosen = (supply.pmi if supply else "") or self.site.mpi.pmi
        return chosen or own if own != NO_PMI else own

    @cached_property
    def launcher(self) -> Launcher | None:
        if not self.case.is_launched:
            return None
        search_path = payload_environment(self.image)["PATH"]
        return choose_launcher(self.site, self.workload, self.pmi, self.hosts, search_path)

    @cached_property
    def _gpu_variables(self) -> dict[str, str]:
        if self.gpu:
            return {**gpus.selection(self.gpu, self.case.gpus), "TARE_GPU": self.gpu}
        # Ranks inherit these from their launcher.
        return {} if self.launcher else gpus.inherited()

    @cached_property
    def _for_runtime(self) -> dict[str, str]:
        return gpus.hook_variables(self.gpu, self.case.gpus) if self.gpu else {}

    def variables(self, side: Side, command: Command) -> dict[str, str]:
        """What the benchmark gets, besides what a launcher tells it."""
        variables = {
            **payload_environment(self.image, self.runtimes[side].is_container),
            "OMP_NUM_THREADS": str(self.workload.threads),
            **self._gpu_variables,
            **command.environment,
            **(self.site.mpi.variables if self.launcher else {}),
        }
        if self.gpu == "nvidia":
            variables[gpus.CUDA_CHOICE] = self.runtimes[side].gpu_numbers(
                variables[gpus.CUDA_CHOICE]
            )
        # Native lacks the runtime's folders, but gets the same variable.
        folders = self.node.runtime.library_folders(self.gpu)
        for name, parts in (
            ("LD_PRELOAD", (*self._preloaded, variables.get("LD_PRELOAD"))),
            ("LD_LIBRARY_PATH", (variables.get("LD_LIBRARY_PATH"), *folders)),
        ):
            variables[name] = ":".join(filter(None, parts))
        # A benchmark takes a variable away by setting it to nothing.
        return {name: value for name, value in variables.items() if value}

    def program(self, side: Side, name: str) -> str:
        return program_path(self.image, name, self.runtimes[side].is_container)

    def program_words(self, side: Side, argv: Sequence[str]) -> list[str]:
        return program_words(self.image, argv, self.runtimes[side].is_container)

    def _enter(self, side: Side, command: Command, launch: Launch) -> list[str]:
        variables = {**self.variables(side, command), TOKEN_VARIABLE: self.token}
        words = [str(self.image.prefix / "bin/tare-enter")]
        words += [word for prefix in launch.keep for word in ("--keep", prefix)]
        if launch.layer:
            words += ["--dir", LAYER]
        # On both sides, so that they stay alike.
        if launch.ranks_per_node > 1 and self.node.runtime.joins_first_rank():
            words += ["--meet", str(meeting_point(launch.token)), str(launch.ranks_per_node)]
            words += ["--stay"] if self.node.runtime.first_rank_serves_image else []
        if not self.launcher:
            variables["TARE_CPUS"] = ",".join(map(str, self.cpus))
        elif command.ranks_apart:
            words += ["--rank-dir", "--not-before", f"{time.time() + self.head_start:.3f}"]
        program = self.program_words(side, command.argv)
        if side == "runtime" and (copy := self.node.own_copy(program[0], variables["PATH"])):
            words += ["--copy", str(copy)]
        words += [f"{name}={value}" for name, value in variables.items()]
        return [*words, "--", *program]

    def argv(self, side: Side, command: Command) -> list[str]:
        runtime, launcher = self.runtimes[side], self.launcher
        self._launches += 1
        launch = Launch(
            self.node.scratch,
            self.node.temporary,
            layer=self.uses_layer and runtime.is_container,
            binds=(*self.site.binds, *self.image.binds),
            devices=self.site.devices,
            keeps_uid=self.pmi.startswith("pmix") and os.geteuid() != 0,
            token=f"{self.token}-{self._launches}",
            gpu=self.gpu,
        )
        if launcher:
            ranks = self.workload.ranks_per_node
            keep = (*RANK_VARIABLES, *self.site.mpi.keep, *(() if self.gpu else gpus.inherited()))
            launch = replace(launch, keep=keep, mpi=True, ranks_per_node=ranks)
        inner = self._enter(side, command, launch)
        contained = [*runtime.command(self.image, self.node.staged, launch), *inner]
        if not launcher:
            return contained
        rank = [str(self.image.prefix / "bin/tare-rank"), str(self.node.cpu_file)]
        rank += [str(len(self.cpus)), str(launcher.ranks_to_fork)]
        # Where srun starts the container, the rank's first step is inside it.
        with_cpus = replace(launch, binds=(*launch.binds, str(self.node.cpu_file)))
        if launcher.is_srun and (
            flags := runtime.srun_flags(self.image, self.node.staged, with_cpus)
        ):
            return [*launcher.words, *flags, *rank, "--", *inner]
        # Not every launcher passes the environment on.
        passed = {**runtime.environment(), **self._for_runtime, TOKEN_VARIABLE: self.token}
        return [*launcher.words, *rank, *(f"{k}={v}" for k, v in passed.items()), "--", *contained]

    def environment(self, side: Side) -> dict[str, str]:
        """For the first program of the command line."""
        own = self.launcher.variables if self.launcher else self.runtimes[side].environment()
        inherited = {k: v for k, v in step_environment().items() if k not in _DROPPED_VARIABLES}
        return {**inherited, **own, **self._for_runtime, TOKEN_VARIABLE: self.token}

    @property
    def folder(self) -> Path:
        return self.node.scratch
