"""Runs a command natively or under the runtime, with everything else equal."""

from dataclasses import replace
from os import getloadavg
from typing import Any

from tare import machine
from tare.benchmarks.contract import Command, Setting
from tare.errors import TareError
from tare.measure import processes
from tare.measure.allocation import Allocation
from tare.measure.command_line import CommandLines, Side
from tare.measure.companions import companions
from tare.measure.counters import Counters
from tare.measure.timing import MOST_OUTPUT, RunTimedOut, timed_run
from tare.subprocesses import last_lines
from tare.units import format_duration, format_size

_SIDE_NAMES = {"native": "the native run", "runtime": "the run under the runtime"}
_COMMON_REMEDIES = {
    "No space left": "free some space on the storage.",
    "quota exceeded": "free some space on the storage.",
    "TARE_CPUS": "the step got other cores than the job; check the site's task binding.",
    "is not on PATH": "check the program's name, and its entry under `programs`. Charliecloud "
    "hides a prefix that lies under /tmp.",
    "existing bind-mount": "Charliecloud cannot bind a folder that lies under /tmp; move it.",
    "MPI type": "Slurm lacks this PMI plug-in (srun --mpi=list); set `mpi: launcher` in the site "
    "file to use mpirun instead.",
    "GLIBC_": "the library needs a newer C library than the payload has; supply the program "
    "under `programs`.",
}


def too_few_cpus(wanted: int, host: str, there: int) -> TareError:
    return TareError(
        f"the case needs {wanted} CPUs, but {host} gives us {there}.",
        "use fewer threads or ranks, or set `cpus` to oversubscribe threads on purpose.",
    )


class Sides:
    """Both sides of one comparison. Every run is added to `runs`, whatever its end."""

    def __init__(self, allocation: Allocation, nodes: list[dict[str, Any]]) -> None:
        self.allocation, self.nodes, self.node = allocation, nodes, allocation.first
        self.case, self.image = self.node.case, self.node.image
        self.runs: list[dict[str, Any]] = []
        self.flags: set[str] = set(self.node.runtime.doubts())
        cpus = nodes[0]["usable_cpus"][: self._cpus_per_rank()]
        self.workload = replace(self.case.workload, threads=self.case.workload.threads or len(cpus))
        self.lines = CommandLines(allocation, self.workload, cpus)
        self.setting = Setting(self.image.prefix, machine.node_size(), machine.cpu_features())
        self.timeout = self.case.run_timeout(self.setting.node)
        self._counters = Counters(self.node.temporary.parent) if self.case.counters else None
        doubts = {
            "oversubscribed": self.workload.threads > len(cpus),
            "own-layer": self.lines.uses_layer,
            "no-counters": self._counters and not self._counters.events,
        }
        self.flags.update(flag for flag, holds in doubts.items() if holds)

    def _cpus_per_rank(self) -> int:
        smallest = min(self.nodes, key=lambda node: len(node["usable_cpus"]))
        there, ranks = len(smallest["usable_cpus"]), self.case.workload.ranks_per_node
        each = self.case.cpus_per_rank or max(1, there // ranks)
        if each * ranks > there:
            raise too_few_cpus(each * ranks, smallest["host"], there)
        return each

    def _check_end(self, side: Side, run: dict[str, Any], timeout: float) -> None:
        name, runtime = _SIDE_NAMES[side], self.lines.runtimes[side]
        messages = run["stderr"].strip() or run["stdout"]
        if run["printed_bytes"] > MOST_OUTPUT:
            raise TareError(
                f"{name} printed more than {format_size(MOST_OUTPUT)}, which is the limit.",
                "make the program print less, or send its output to a file.",
            )
        if run["exit_code"] is None:
            raise RunTimedOut(
                f"{name} timed out after {format_duration(timeout)}.",
                "if it is slow rather than hung, give the case a `run_time` or a `timeout`.",
            )
        if run["exit_code"]:
            common = (cure for sign, cure in _COMMON_REMEDIES.items() if sign in messages)
            raise TareError(
                f"{name} exited with {run['exit_code']}: {last_lines(messages)}",
                next(common, runtime.remedy(messages))
                or "try by hand the command in the evidence under results/failed.",
            )
        runtime.check(run["stderr"])

    def _launch(self, side: Side, command: Command, timeout: float, timed: bool) -> dict[str, Any]:
        counters = self._counters if timed else None
        argv = [*(counters.words if counters else ()), *self.lines.argv(side, command)]
        environment, folder = self.lines.environment(side), self.lines.folder
        run = timed_run(argv, environment, folder, timeout, self.node.sample)
        return {**run, "counters": counters.read()} if counters else run

    def _launch_all(
        self, side: Side, command: Command, run: dict[str, Any], timeout: float
    ) -> None:
        is_timed = run["role"] == "timed"
        run.update(self._launch(side, command, timeout, is_timed))
        for argv in command.then:
            if run["exit_code"] != 0:
                break
            step = self._launch(side, replace(command, argv=argv), timeout, is_timed)
            run.setdefault("further_commands", []).append(step["command"])
            run["exit_code"] = step["exit_code"]
            for part in ("wall_ns", "printed_bytes", "stdout", "stderr"):
                run[part] += step[part]
            for event, count in step.get("counters", {}).items():
                run["counters"][event] = run["counters"].get(event, 0) + count

    def run(
        self, side: Side, command: Command, role: str, timeout: float | None = None
    ) -> dict[str, Any]:
        timeout, on_each = timeout or self.timeout, self.allocation.on_each
        on_each("reset", command.files)
        run: dict[str, Any] = {"side": side, "role": role, "load": getloadavg()[0], "files": {}}
        self.runs.append(run)
        known = processes.children()
        is_sampled = role == "timed" and self.case.benchmark.samples_usage
        with companions(self.lines, side, command, timeout, run):
            if is_sampled:
                on_each("start_sampling")
            self._launch_all(side, command, run, timeout)
            if is_sampled:
                run["usage"] = dict(zip(self.allocation.hosts, on_each("usage"), strict=True))
            for files in on_each("collect", command.outputs) if command.outputs else ():
                run["files"] |= files
            self._check_end(side, run, timeout)
        processes.await_stragglers(known)
        return run
