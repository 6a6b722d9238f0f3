"""A case: a benchmark with fixed parameters, threads, ranks and nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tare import layout
from tare.base.ids import spec_id
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Benchmark, Needs, Parameters, Workload
from tare.images.recipe import PROGRAMS, Program, Recipe
from tare.images.supply import Supply
from tare.machine import NodeSize
from tare.study.site import LOCAL_STORAGE

WARM, COLD = "warm", "cold"
AUTO, TURNS, WHOLE = "auto", "turns", "whole"
SITE = "site"
# Of the container, in which a first block tries its suspects.
MOST_SCREENING_RUNS = 12
# `rounds: auto` fills about this time, with an even number of rounds, unless a run is long.
_AUTO_BLOCK_SECONDS, _LONG_RUN_SECONDS = 1.0, 10.0
_LEAST_AUTO_ROUNDS, _MOST_AUTO_ROUNDS = 6, 40
# The first look, after ten blocks, then has the thirty launches that a reassuring verdict needs.
_ROUNDS_IN_TURNS = 3
# Start-up, witness and clean-up of a block whose images are staged.
_BLOCK_OVERHEAD_SECONDS = 2
# Evicting an image and reading it again. A slow storage takes longer.
_COLD_START_SECONDS = 2
_PROFILER = Program(PROGRAMS / "preloaded/profile.c", ("-shared", "-fPIC"))


@dataclass(frozen=True, eq=False)
class Case:
    benchmark_name: str
    workload: Workload
    # As tables show it, and as a word for file names and job names.
    name: str = ""
    slug: str = ""
    cpus: int | None = None
    # On each node.
    gpus: int = 0
    storage: str = LOCAL_STORAGE
    # The storage that holds the image and the native files, if not the node's own stage.
    image_on: str | None = None
    cache: str = WARM
    chosen_rounds: int | None = None
    auto_rounds: bool = False
    pairing: str = AUTO
    # With `launch: site`, where nothing of ours cleans the environment or resets the CPUs.
    as_site: bool = False
    margin: float = 2.0
    absolute_margin: float | None = None
    run_time: float | None = None
    timeout: float | None = None
    memory: int | None = None
    weight: float = 1.0
    explain: bool = False
    counters: bool = False
    profile: bool = False
    uses_host_mpi: bool = False
    supply: Supply | None = None
    # Where the files that `workload.inputs` names are.
    inputs: Sequence[str] = ()
    # The names of those among them that stay folders.
    folders: Sequence[str] = ()
    # The parameters of its twins: the cases that share its records.
    also_read_with: Sequence[Parameters] = ()

    @property
    def benchmark(self) -> Benchmark:
        return benchmark_named(self.benchmark_name)

    @property
    def rounds(self) -> int:
        """For whole runs whose time is not known yet."""
        return self.chosen_rounds or self.benchmark.rounds(self.workload)

    def rounds_for(self, run_seconds: float, in_turns: bool = False) -> int:
        if self.chosen_rounds or run_seconds > _LONG_RUN_SECONDS:
            return self.rounds
        if self.auto_rounds:
            fitting = 2 * int(_AUTO_BLOCK_SECONDS / run_seconds / 4)
            return min(max(fitting, _LEAST_AUTO_ROUNDS), _MOST_AUTO_ROUNDS)
        return _ROUNDS_IN_TURNS if in_turns else self.rounds

    @property
    def storages(self) -> frozenset[str]:
        """Every storage that a block works on."""
        return frozenset(filter(None, (self.storage, self.image_on)))

    @property
    def is_launched(self) -> bool:
        """Whether a launcher starts it. One MPI rank alone needs one too."""
        return self.workload.ranks > 1 or self.benchmark.pmi(self.workload) != "none"

    @property
    def is_diagnosed(self) -> bool:
        """Whether `explain` also looks for causes in the image and in how it is launched."""
        return self.explain and bool(self.as_site or (self.supply and self.supply.image))

    @property
    def recipe(self) -> Recipe:
        ours = self.benchmark.recipe_for(self.workload)
        if self.profile:
            ours = replace(ours, programs=(*ours.programs, _PROFILER))
        if self.supply is None:
            return ours
        return ours.supplied_by(self.supply, self.benchmark.executables(self.workload))

    @property
    def cpus_per_rank(self) -> int:
        """0 stands for all that a node has."""
        return min(filter(None, (self.workload.threads, self.cpus)), default=0)

    def needs(self, node: NodeSize) -> Needs:
        needs = self.benchmark.needs(self.workload, replace(node, cpus=self.cpus or node.cpus))
        memory = self.memory or needs.memory
        return replace(needs, seconds=self.run_time or needs.seconds, memory=memory)

    def block_seconds(self, node: NodeSize) -> float:
        """The expected time of one block: two runs a round, and warm-ups that cost about one."""
        seconds = self.needs(node).seconds
        rounds = self.rounds_for(seconds)
        if self.cache == COLD:
            seconds += _COLD_START_SECONDS
        return _BLOCK_OVERHEAD_SECONDS + (2 * (rounds + self.profile) + 1) * seconds

    def run_timeout(self, node: NodeSize) -> float:
        return self.timeout or 120 + 4 * self.needs(node).seconds

    @cached_property
    def spec(self) -> dict[str, Any]:
        """What is at its default stays out, so that a key added later changes no id."""
        benchmark, workload = self.benchmark, self.workload
        parameters = {
            name: value
            for name, value in workload.parameters.items()
            if value != benchmark.parameters[name]["default"]
            and benchmark.parameters[name].get("identifies", True)
        }
        is_capped = self.cpus_per_rank != workload.threads
        given_and_default = {
            "parameters": (parameters, {}),
            "threads": (workload.threads or "all", 1),
            "cpus": (self.cpus if is_capped else None, None),
            "ranks_per_node": (workload.ranks_per_node, 1),
            "nodes": (workload.nodes, 1),
            "gpus": (self.gpus, 0),
            # Records with `gpus` and without this key ran such a program on the CPU.
            "offloaded": (bool(self.gpus and benchmark.offloads), False),
            "storage": (self.storage, LOCAL_STORAGE),
            "image_on": (self.image_on, None),
            "cache": (self.cache, WARM),
            "rounds": (AUTO if self.auto_rounds else self.chosen_rounds, None),
            "pairing": (self.pairing, AUTO),
            "launch": (SITE if self.as_site else None, None),
            "counters": (self.counters, False),
            "profile": (self.profile, False),
            "mpi": ("host" if self.uses_host_mpi else None, None),
            "program": (self.supply and self.supply.spec, None),
            "inputs": (list(workload.inputs), []),
            "folders": (list(self.folders), []),
        }
        return {
            "benchmark": benchmark.name,
            "revision": benchmark.revision,
            **{key: given for key, (given, usual) in given_and_default.items() if given != usual},
        }

    @cached_property
    def id(self) -> str:
        return spec_id(self.spec)

    @cached_property
    def input_folder(self) -> Path | None:
        parameters = self.benchmark.input_parameters(self.workload)
        if parameters is None:
            return None
        own = {"inputs": self.workload.inputs} if self.inputs else {}
        own |= {"folders": self.folders} if self.folders else {}
        maker = {"program": self.supply.spec} if self.supply else {}
        key = spec_id({"revision": self.benchmark.revision, **parameters, **own, **maker})
        return layout.INPUTS / f"{self.benchmark_name}-{key}"
