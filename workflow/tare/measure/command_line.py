"""Puts a run's command line together: launcher, rank, runtime, `tare-enter`, benchmark."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from tare.benchmarks.contract import Command, Workload
from tare.images.invocation import (
    inherited_environment,
    payload_environment,
    program_path,
    program_words,
)
from tare.measure import gpus
from tare.measure.allocation import Allocation
from tare.measure.host_mpi import preloaded_libraries
from tare.measure.launchers import (
    NO_PMI,
    RANK_VARIABLES,
    Launcher,
    choose_launcher,
    mpi_defaults,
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
        self.change = self.node.comparison.change
        self._preloads: Callable[[str], str] | None = None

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

    def _own_variables(self, side: Side) -> dict[str, str]:
        runtime = self.runtimes[side]
        if not self.case.as_site:
            threads = {"OMP_NUM_THREADS": str(self.workload.threads)}
            return {**payload_environment(self.image, runtime.is_container), **threads}
        if runtime.sets_variables_of(self.image):
            return {}
        users = {} if runtime.is_container else self._users_preloads
        return {**users, **inherited_environment(self.image, runtime.is_container)}

    @cached_property
    def _users_preloads(self) -> dict[str, str]:
        return {name: os.environ[name] for name in _DROPPED_VARIABLES if name in os.environ}

    def variables(self, side: Side, command: Command) -> dict[str, str]:
        """What Tare gives the benchmark. A variable that is set to nothing is taken away."""
        variables = {
            **self._own_variables(side),
            **self._gpu_variables,
            **command.environment,
            **(self.site.mpi.variables if self.launcher else {}),
        }
        if self.gpu == "nvidia":
            variables[gpus.CUDA_CHOICE] = self.runtimes[side].gpu_numbers(
                variables[gpus.CUDA_CHOICE]
            )
        # Native lacks the runtime's folders, but gets the same variable.
        folders = () if self.case.as_site else self.node.runtime.library_folders(self.gpu)
        for name, parts in (
            ("LD_PRELOAD", (*self._preloaded, variables.get("LD_PRELOAD"))),
            ("LD_LIBRARY_PATH", (variables.get("LD_LIBRARY_PATH"), *folders)),
        ):
            if any(parts):
                variables[name] = ":".join(filter(None, parts))
        variables |= self.change.variables if side == "runtime" else {}
        if self._preloads:
            variables["LD_PRELOAD"] = self._preloads(variables.get("LD_PRELOAD", ""))
        return {name: value for name, value in variables.items() if value or self.case.as_site}

    @contextmanager
    def preloading(self, instead: Callable[[str], str]) -> Iterator[None]:
        """For Tare's own probes. `instead` is given what the benchmark would preload."""
        self._preloads = instead
        try:
            yield
        finally:
            self._preloads = None

    def program(self, side: Side, name: str) -> str:
        return program_path(self.image, name, self.runtimes[side].is_container)

    def program_words(self, side: Side, argv: Sequence[str]) -> list[str]:
        return program_words(self.image, argv, self.runtimes[side].is_container)

    def _enter(self, side: Side, command: Command, launch: Launch) -> list[str]:
        variables = {**self.variables(side, command), TOKEN_VARIABLE: self.token}
        words = [str(self.image.prefix / "bin/tare-enter")]
        if self.case.as_site:
            words += ["--inherit"]
            words += [
                w for name, value in variables.items() if not value for w in ("--unset", name)
            ]
        else:
            words += [word for prefix in launch.keep for word in ("--keep", prefix)]
        if launch.layer:
            words += ["--dir", LAYER]
        # On both sides, so that they stay alike.
        if launch.ranks_per_node > 1 and self.node.runtime.joins_first_rank():
            words += ["--meet", str(meeting_point(launch.token)), str(launch.ranks_per_node)]
            words += ["--stay"] if self.node.runtime.first_rank_serves_image else []
        if side == "runtime" and self.change.cpus:
            variables["TARE_CPUS"] = ",".join(map(str, self.change.cpus))
        elif not (self.launcher or self.case.as_site):
            variables["TARE_CPUS"] = ",".join(map(str, self.cpus))
        if self.launcher and command.ranks_apart:
            words += ["--rank-dir", "--not-before", f"{time.time() + self.head_start:.3f}"]
        program = self.program_words(side, command.argv)
        if side == "runtime" and (
            copy := self.node.own_copy(program[0], variables.get("PATH", ""))
        ):
            words += ["--copy", str(copy)]
        words += [f"{name}={value}" for name, value in variables.items() if value]
        return [*words, "--", *program]

    def _job_script(self, side: Side) -> list[str]:
        """With `launch: site`, what a job gets before its container starts, which may undo it."""
        if not self.case.as_site:
            return []
        given = dict(self._users_preloads if self.runtimes[side].is_container else {})
        if self.case.cpus_per_rank and not self.launcher:
            given["TARE_CPUS"] = ",".join(map(str, self.cpus))
        if self.case.workload.threads:
            given["OMP_NUM_THREADS"] = str(self.workload.threads)
        enter = [str(self.image.prefix / "bin/tare-enter"), "--inherit"]
        return [*enter, *(f"{name}={value}" for name, value in given.items()), "--"]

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
            lent=self.change.mounts if side == "runtime" else (),
        )
        if launcher:
            ranks = self.workload.ranks_per_node
            keep = (*RANK_VARIABLES, *self.site.mpi.keep, *(() if self.gpu else gpus.inherited()))
            launch = replace(launch, keep=keep, mpi=True, ranks_per_node=ranks)
        inner = self._enter(side, command, launch)
        container = runtime.command(self.image, self.node.staged, launch)
        contained = [*self._job_script(side), *container, *inner]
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
        inherited = mpi_defaults(self.case) | inherited
        return {**inherited, **own, **self._for_runtime, TOKEN_VARIABLE: self.token}

    @property
    def folder(self) -> Path:
        return self.node.scratch
