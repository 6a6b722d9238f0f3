"""Runs a command natively or under the runtime, with everything else equal."""

import os
from dataclasses import replace
from typing import Any, Literal

from tare import machine
from tare.benchmarks.contract import Command, Setting
from tare.commands import last_lines
from tare.errors import TareError
from tare.images.recipe import Image
from tare.measure import processes, witness
from tare.measure.node import Node
from tare.measure.sampler import Sampler
from tare.measure.timing import timed_run
from tare.runtimes.contract import LAYER, Launch
from tare.runtimes.native import Native
from tare.study.site import LAYER_STORAGE
from tare.units import format_duration

Side = Literal["native", "runtime"]
SIDES: tuple[Side, Side] = ("native", "runtime")

_WITNESS_TIMEOUT = 180
# These would load a library of the host into the payload.
_DROPPED_VARIABLES = ("LD_PRELOAD", "LD_AUDIT")


def payload_environment(image: Image) -> dict[str, str]:
    # The locale and time zone are fixed because native would read the host's files for them.
    return {"PATH": str(image.prefix / "bin"), "LC_ALL": "C", "TZ": "UTC0"}


class Sides:
    """Both sides of one comparison. Every run is added to `runs`, whatever its end."""

    def __init__(self, node: Node, token: str) -> None:
        self.node, self.case, self.image, self.token = node, node.case, node.image, token
        self.runs: list[dict[str, Any]] = []
        self.flags: set[str] = set()
        self.cpus = self._choose_cpus()
        self.workload = replace(
            self.case.workload, threads=self.case.workload.threads or len(self.cpus)
        )
        self.setting = Setting(self.image.prefix, machine.node_size(), machine.cpu_features())
        self.timeout = self.case.run_timeout(self.setting.node)
        self._uses_layer = self.case.storage == LAYER_STORAGE
        self._runtimes = {"native": Native(node.site.stage_folder), "runtime": node.runtime}
        if self.workload.threads > len(self.cpus):
            self.flags.add("oversubscribed")
        if self._uses_layer:
            self.flags.add("own-layer")

    def _choose_cpus(self) -> list[int]:
        usable, wanted = machine.usable_cpus(self.node.site.smt), self.case.cpus_per_rank
        if wanted > len(usable):
            raise TareError(
                f"the case needs {wanted} CPUs, but {machine.host_name()} gives us {len(usable)}.",
                f"use fewer threads, or set `cpus: {len(usable)}` to oversubscribe on purpose.",
            )
        return usable[: wanted or None]

    def variables(self, command: Command) -> dict[str, str]:
        return {
            **payload_environment(self.image),
            "OMP_NUM_THREADS": str(self.workload.threads),
            "TARE_CPUS": ",".join(map(str, self.cpus)),
            processes.TOKEN_VARIABLE: self.token,
            **command.environment,
        }

    def _argv(self, side: Side, command: Command) -> list[str]:
        runtime, prefix = self._runtimes[side], self.image.prefix
        in_layer = self._uses_layer and runtime.is_container
        launch = Launch(self.node.scratch, self.node.temporary, layer=in_layer)
        return [
            *runtime.command(self.image, self.node.staged, launch),
            str(prefix / "bin/tare-enter"),
            *(("--dir", LAYER) if in_layer else ()),
            *(f"{name}={value}" for name, value in self.variables(command).items()),
            "--",
            str(prefix / command.argv[0]),
            *command.argv[1:],
        ]

    def _name(self, side: Side) -> str:
        return "the native run" if side == "native" else "the run under the runtime"

    def _check_end(self, side: Side, run: dict[str, Any], timeout: float) -> None:
        messages = run["stderr"].strip() or run["stdout"]
        if run["exit_code"] is None and run["wall_ns"] < timeout * 1e9:
            raise TareError(f"{self._name(side)} prints without end.", "see its evidence.")
        if run["exit_code"] is None:
            raise TareError(
                f"{self._name(side)} timed out after {format_duration(timeout)}.",
                "if it is slow rather than hung, give the case a `run_time` or a `timeout`.",
            )
        if run["exit_code"]:
            is_full = "No space left" in messages or "quota exceeded" in messages
            raise TareError(
                f"{self._name(side)} exited with {run['exit_code']}: {last_lines(messages)}",
                "free some space on the storage."
                if is_full
                else self._runtimes[side].remedy(messages)
                or "try by hand the command in the evidence under results/failed.",
            )
        self._runtimes[side].check(run["stderr"])

    def run(
        self, side: Side, command: Command, role: str, timeout: float | None = None
    ) -> dict[str, Any]:
        timeout = timeout or self.timeout
        self.node.reset(command.files)
        environment = {**os.environ, **self._runtimes[side].environment()}
        environment[processes.TOKEN_VARIABLE] = self.token
        for name in _DROPPED_VARIABLES:
            environment.pop(name, None)
        known, load = processes.children(), os.getloadavg()[0]
        argv, sampler = self._argv(side, command), Sampler()
        timed = timed_run(argv, environment, self.node.scratch, timeout, sampler.sample)
        run = {"side": side, "role": role, "load": load, **timed, "files": {}}
        if role == "timed" and self.case.benchmark.samples_usage:
            run["usage"] = {machine.host_name(): sampler.finish()}
        self.runs.append(run)
        for name in command.outputs:
            if (file := self.node.scratch / name).exists():
                run["files"][name] = file.read_text(errors="replace")
        self._check_end(side, run, timeout)
        processes.await_stragglers(known)
        return run

    def _testimonies(self, side: Side, command: Command) -> list[dict[str, str]]:
        prefix = self.image.prefix
        programs = [str(prefix / program) for program in (command.argv[0], *command.programs)]
        named = [*payload_environment(self.image), "OMP_NUM_THREADS", *command.environment]
        arguments = [str(prefix / "bin/tare-witness"), str(prefix), " ".join(dict.fromkeys(named))]
        asking = Command(["bin/bash", *arguments, *programs], command.environment)
        run = self.run(side, asking, "witness", _WITNESS_TIMEOUT)
        testimonies = witness.read_testimonies(run["stdout"])
        if len(testimonies) != self.workload.ranks:
            raise TareError(
                f"{len(testimonies)} of {self.workload.ranks} ranks reported on the {side} side.",
                "check that the runtime passes the command and its output through.",
            )
        run["stdout"] = ""  # kept once, as `witness`
        return testimonies

    def witness(self, command: Command) -> dict[Side, list[dict[str, str]]]:
        """Start the witness just as `command` will be started, outside any timing."""
        try:
            seen = {side: self._testimonies(side, command) for side in SIDES}
        except TareError:
            self.node.distrust_images()
            raise
        return seen

    def judge(self, seen: dict[Side, list[dict[str, str]]]) -> None:
        self.flags.update(self.node.runtime.doubts())
        self.flags.update(
            witness.judge(
                seen["native"],
                seen["runtime"],
                is_container=self.node.runtime.is_container,
                shares_kernel=self.node.runtime.shares_kernel,
                uses_layer=self._uses_layer,
                under_slurm=self.node.site.uses_slurm,
            )
        )
