"""Runs a command natively or under the runtime, with everything else equal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from os import environ, getloadavg
from statistics import geometric_mean
from typing import TYPE_CHECKING, Any

from tare import machine
from tare.base.errors import TareError
from tare.base.subprocesses import last_lines
from tare.benchmarks.contract import Command, Setting
from tare.benchmarks.parsing import ParsedRun
from tare.measure import processes
from tare.measure.allocation import Allocation
from tare.measure.command_line import CommandLines, Side
from tare.measure.companions import companions
from tare.measure.counters import Counters
from tare.measure.deployment import deploy
from tare.measure.observing.observer import TICK_SECONDS, Observer
from tare.measure.page_cache import was_cold
from tare.measure.sampler import INTERVAL_SECONDS, interval_for
from tare.measure.timing import MOST_OUTPUT, RunTimedOut, timed_run, timed_together
from tare.measure.variables import secrets_in, without_secrets
from tare.measure.watch import take_reports, watched
from tare.study.case import COLD
from tare.units import format_duration, format_size

if TYPE_CHECKING:
    from tare.measure.observing.sight import Sight

_SIDE_NAMES = {"native": "the native run", "runtime": "the run under the runtime"}
# The runs whose output is read, and whose surroundings are observed.
_MEASURED = ("timed", "check")
_ADDING_UP = {"wall_ns", "work_ns", "cpu_ns", "launches_ns", "printed_bytes", "stdout", "stderr"}
_TEXTS = {"command", "further_commands", "stdout", "stderr", "files"}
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
        self.setting = Setting(
            self.image.prefix, machine.node_size(), machine.cpu_features(), gpus=self.case.gpus
        )
        self.timeout = self.case.run_timeout(self.setting.node)
        self._counters = Counters(self.node.temporary.parent) if self.case.counters else None
        # How often a timed run's use of the node is sampled, if at all.
        interval = interval_for(self.case.needs(self.setting.node).seconds)
        self.sampling_interval = interval if self.case.benchmark.samples_usage else None
        self._observer: Observer | None = None
        self._sights: dict[Side, Sight] | None = None
        supplied = self.image.supplied_sides
        self._secrets = secrets_in([environ, supplied.native, supplied.container])
        doubts = {
            "oversubscribed": self.workload.threads > len(cpus),
            "own-layer": self.lines.uses_layer,
            "no-counters": self._counters and not self._counters.events,
        }
        self.flags.update(flag for flag, holds in doubts.items() if holds)

    @property
    def command(self) -> Command:
        return self.case.benchmark.command(self.workload, self.setting)

    def _cpus_per_rank(self) -> int:
        smallest = min(self.nodes, key=lambda node: len(node["usable_cpus"]))
        there, ranks = len(smallest["usable_cpus"]), self.case.workload.ranks_per_node
        each = self.case.cpus_per_rank or max(1, there // ranks)
        if each * ranks > there:
            raise too_few_cpus(each * ranks, smallest["host"], there)
        return each

    def check_end(self, side: Side, run: dict[str, Any], timeout: float) -> None:
        """Every run comes through here before it is read, stored or quoted."""
        run.update(
            {part: without_secrets(run[part], self._secrets) for part in run.keys() & _TEXTS}
        )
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
            ending = last_lines(messages)
            common = (cure for sign, cure in _COMMON_REMEDIES.items() if sign in ending)
            raise TareError(
                f"{name} exited with {run['exit_code']}: {ending}",
                next(common, runtime.remedy(messages))
                or "try by hand the command in the evidence under results/failed.",
            )
        runtime.check(run["stderr"])

    def read(self, run: dict[str, Any]) -> ParsedRun:
        """Fail at once on a run that is not what was asked for, before more node time is spent."""
        benchmark = self.case.benchmark
        parsed = benchmark.read(self.workload, run)
        remedy = "read its output in the evidence under results/failed."
        if parsed.error:
            raise TareError(f"a {run['side']} run gave no result: {parsed.error}.", remedy)
        for name, expected in benchmark.expected_settings(self.workload).items():
            if (found := parsed.settings.get(name, str(expected))) != str(expected):
                raise TareError(f"a {run['side']} run had {found} {name}, not {expected}.", remedy)
        primary = benchmark.primary(self.workload)
        if primary not in {reading.metric.name for reading in parsed.readings}:
            raise TareError(f"a {run['side']} run gave no {primary}.", "make the case larger.")
        return parsed

    def cost(self, parsed: ParsedRun) -> float:
        """The primary metric as one number, of which less is better."""
        primary = self.case.benchmark.primary(self.workload)
        costs = [
            1 / reading.value if reading.metric.better == "higher" else reading.value
            for reading in parsed.readings
            if reading.metric.name == primary and reading.value > 0
        ]
        return geometric_mean(costs or [1])

    def _launch(
        self, side: Side, steps: Sequence[Command], timeout: float, is_timed: bool
    ) -> dict[str, Any]:
        command, observer = steps[0], self._observer
        if command.pulls:
            return deploy(self.lines, side, command.pulls, timeout)
        counters, is_watched = self._counters if is_timed else None, command.watched or observer
        lines = [[*(counters.words if counters else ()), *self.lines.argv(side, s)] for s in steps]
        lines = [watched(argv, self.image) if is_watched else argv for argv in lines]
        place = self.lines.environment(side), self.lines.folder, timeout
        pace = self.node.sample, self.sampling_interval or INTERVAL_SECONDS
        pace = (observer.tick, TICK_SECONDS) if observer else pace
        if command.at_once:
            run = timed_together(lines, *place, *pace)
        else:
            run = timed_run(lines[0], *place, *pace)
        if is_watched:
            take_reports(run)
        return {**run, "counters": counters.read()} if counters else run

    def _launch_all(
        self, side: Side, command: Command, run: dict[str, Any], timeout: float
    ) -> None:
        is_timed, width = run["role"] == "timed", command.at_once or 1
        steps = [replace(command, argv=argv) for argv in (command.argv, *command.then)]
        run.update(self._launch(side, steps[:width], timeout, is_timed))
        for at in range(width, len(steps), width):
            if run["exit_code"] != 0:
                break
            step = self._launch(side, steps[at : at + width], timeout, is_timed)
            if not command.at_once:
                run.setdefault("further_commands", []).append(step["command"])
            run["exit_code"] = step["exit_code"]
            for part in run.keys() & step.keys() & _ADDING_UP:
                run[part] += step[part]
            for event, count in step.get("counters", {}).items():
                run["counters"][event] = run["counters"].get(event, 0) + count

    @contextmanager
    def observing(self, is_warm: bool = True) -> Iterator[dict[Side, "Sight"]]:
        """Gives the latest that was seen of each side's runs within it. None may be timed."""
        self._sights = sights = dict[Side, "Sight"]()
        self._are_sights_warm = is_warm
        try:
            yield sights
        finally:
            self._sights = None

    @contextmanager
    def _seen(self, side: Side, run: dict[str, Any]) -> Iterator[None]:
        if self._sights is None or not self.node.runtime.shares_kernel:
            yield
            return
        self._observer = observer = Observer(self.allocation.token)
        try:
            yield
        finally:
            self._observer = None
            observer.finish(run.get("cpu_ns", 0) / len(self.nodes))
        if observer.processes:
            # Its libraries take a tenth of a second to load, which most blocks can do without.
            from tare.measure.observing.sight import Container, sight_of

            container = Container(self.node.image_tree, self.node.staged, self.lines.change.mounts)
            is_inside = self.lines.runtimes[side].is_container
            if sight := sight_of(observer, container if is_inside else None, self._are_sights_warm):
                self._sights[side] = sight

    @contextmanager
    def ending_what_is_left(self) -> Iterator[None]:
        """For runs whose failure does not end the block."""
        known = processes.children()
        try:
            yield
        except TareError:
            processes.end_descendants(known)
            self.node.runtime.stop()
            raise

    def _by_host(self, method: str, *arguments: object) -> dict[str, Any]:
        answers = self.allocation.on_each(method, *arguments)
        return dict(zip(self.allocation.hosts, answers, strict=True))

    @contextmanager
    def _surroundings(self, side: Side, run: dict[str, Any]) -> Iterator[None]:
        """What surrounds a timed run, outside its timing."""
        if is_cold := self.case.cache == COLD:
            self.allocation.on_each("evict", side)
        if self.sampling_interval:
            self.allocation.on_each("start_sampling")
        yield
        if self.sampling_interval:
            run["usage"] = self._by_host("usage")
        if is_cold:
            run["cache"] = self._by_host("cache_proof", side)
            if not all(map(was_cold, run["cache"].values())):
                self.flags.add("not-cold")

    def run(
        self, side: Side, command: Command, role: str, timeout: float | None = None
    ) -> dict[str, Any]:
        timeout, on_each = timeout or self.timeout, self.allocation.on_each
        on_each("reset", command.files)
        run: dict[str, Any] = {"side": side, "role": role, "load": getloadavg()[0], "files": {}}
        self.runs.append(run)
        known = processes.children()
        with companions(self.lines, side, command, timeout, run):
            surroundings = self._surroundings(side, run) if role in _MEASURED else nullcontext()
            with surroundings, self._seen(side, run):
                self._launch_all(side, command, run, timeout)
            for files in on_each("collect", command.outputs) if command.outputs else ():
                run["files"] |= files
            self.check_end(side, run, timeout)
        processes.await_stragglers(known)
        return run
