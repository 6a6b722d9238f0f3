"""A plan: cases, their comparisons with native, and the blocks of each, with their ids."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tare import layout
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Benchmark, Needs, Workload
from tare.ids import spec_id
from tare.images.recipe import Image, Recipe
from tare.images.supply import Supply
from tare.machine import NodeSize
from tare.study.site import LOCAL_STORAGE, RuntimeChoice, Site


@dataclass(frozen=True, eq=False)
class Case:
    benchmark_name: str
    workload: Workload
    # As tables show it, and as a word for file names and job names.
    name: str = ""
    slug: str = ""
    cpus: int | None = None
    storage: str = LOCAL_STORAGE
    chosen_rounds: int | None = None
    margin: float = 2.0
    absolute_margin: float | None = None
    run_time: float | None = None
    timeout: float | None = None
    memory: int | None = None
    weight: float = 1.0
    explain: bool = False
    counters: bool = False
    uses_host_mpi: bool = False
    supply: Supply | None = None
    # Where the files that `workload.inputs` names are.
    inputs: Sequence[str] = ()

    @property
    def benchmark(self) -> Benchmark:
        return benchmark_named(self.benchmark_name)

    @property
    def rounds(self) -> int:
        return self.chosen_rounds or self.benchmark.rounds(self.workload)

    @property
    def is_launched(self) -> bool:
        """Whether a launcher starts it. One MPI rank alone needs one too."""
        return self.workload.ranks > 1 or self.benchmark.pmi(self.workload) != "none"

    @property
    def recipe(self) -> Recipe:
        ours = self.benchmark.recipe_for(self.workload)
        if self.supply is None:
            return ours
        return ours.supplied_by(self.supply, self.benchmark.executables(self.workload))

    @property
    def cpus_per_rank(self) -> int:
        """0 stands for all that a node has."""
        return min(filter(None, (self.workload.threads, self.cpus)), default=0)

    def needs(self, node: NodeSize) -> Needs:
        needs = self.benchmark.needs(self.workload, replace(node, cpus=self.cpus or node.cpus))
        return replace(
            needs, seconds=self.run_time or needs.seconds, memory=self.memory or needs.memory
        )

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
            "storage": (self.storage, LOCAL_STORAGE),
            "rounds": (self.chosen_rounds, None),
            "counters": (self.counters, False),
            "mpi": ("host" if self.uses_host_mpi else None, None),
            "program": (self.supply and self.supply.spec, None),
            "inputs": (list(workload.inputs), []),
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
        maker = {"program": self.supply.spec} if self.supply else {}
        key = spec_id({"revision": self.benchmark.revision, **parameters, **own, **maker})
        return layout.INPUTS / f"{self.benchmark_name}-{key}"


@dataclass(frozen=True, eq=False)
class Comparison:
    """One case under one runtime, against native."""

    site: Site
    case: Case
    runtime: RuntimeChoice
    image: Image
    n_blocks: int
    # What `study/design.py` wants the records and the analysis to know. Not part of an id.
    design: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def spec(self) -> dict[str, Any]:
        return {**self.case.spec, "runtime": self.runtime.spec}

    @cached_property
    def folder(self) -> Path:
        """Under results/raw and results/failed alike."""
        case = f"{self.case.benchmark_name}-{self.case.id[:8]}"
        return Path(self.site.label, case, self.runtime.name)

    @cached_property
    def blocks(self) -> list["Block"]:
        return [Block(self, number) for number in range(1, self.n_blocks + 1)]

    def __str__(self) -> str:
        return f"{self.case.name} under {self.runtime.name}"


@dataclass(frozen=True, eq=False)
class Block:
    comparison: Comparison
    number: int

    @property
    def spec(self) -> dict[str, Any]:
        return {**self.comparison.spec, "block": self.number}

    @cached_property
    def id(self) -> str:
        return spec_id(self.spec)

    @cached_property
    def file_stem(self) -> str:
        return f"{self.number:03d}-{self.id}"

    @property
    def record(self) -> Path:
        return layout.RAW / self.comparison.folder / f"{self.file_stem}.json"

    def __str__(self) -> str:
        return f"{self.comparison}, block {self.number}"


@dataclass(frozen=True)
class Plan:
    study: str
    site: Site
    comparisons: Sequence[Comparison]
    description: str = ""
    scale: str = "full"
    interval: str = "bootstrap"
    margin: float = 2.0
    skip_unavailable: bool = False
    measure: bool = True
    recheck: bool = False
    # As `study/figures.py` reads them.
    figures: Any = None
    # Cases that need a program or an input which the site has not supplied, and the remedy.
    unsupplied: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def blocks(self) -> list[Block]:
        """In the order of submission: block by block, the comparisons shuffled anew for each."""
        ordered: list[Block] = []
        for number in range(1, max((c.n_blocks for c in self.comparisons), default=0) + 1):
            layer = [c.blocks[number - 1] for c in self.comparisons if number <= c.n_blocks]
            random.Random(f"{self.site.label} {number}").shuffle(layer)
            ordered += layer
        return ordered

    @cached_property
    def runtimes(self) -> Mapping[str, RuntimeChoice]:
        return {c.runtime.name: c.runtime for c in self.comparisons}

    @cached_property
    def _by_names(self) -> Mapping[tuple[str, str], Comparison]:
        return {(c.case.slug, c.runtime.name): c for c in self.comparisons}

    def block(self, case_slug: str, runtime: str, number: int | str) -> Block:
        return self._by_names[case_slug, runtime].blocks[int(number) - 1]
