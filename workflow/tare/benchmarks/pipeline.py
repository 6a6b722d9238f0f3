"""Short steps of minimap2 and samtools, each launched on its own, as a workflow manager does."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Parameters, Run, Setting, Workload
from tare.benchmarks.parsing import Metric, ParsedRun, Reading
from tare.benchmarks.tally import cost, descriptive
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import KIB, MIB

_STAGES = (
    "bin/minimap2 -v 1 -t 1 -a -x sr -o {0}.sam reference.fa {0}.fq",
    "bin/samtools sort -m 64M -o {0}.bam {0}.sam",
    "bin/samtools index {0}.bam",
    "bin/samtools idxstats {0}.bam",
)
_REFERENCE_BASES, _READ_BASES = 200_000, 150
_LEAST_MAPPED = 0.95
# The cost hardly depends on the length of a step, so a ratio would only tell of our choice of it.
_STEP = Metric("step", scale="difference", margin=10.0)


def _fastq_entry(name: int, reference: str, source: random.Random) -> str:
    start = source.randrange(len(reference) - _READ_BASES)
    bases = list(reference[start : start + _READ_BASES])
    bases[source.randrange(_READ_BASES)] = source.choice("ACGT")
    return f"@{name}\n{''.join(bases)}\n+\n{'I' * _READ_BASES}\n"


class Pipeline(Benchmark):
    name = "pipeline"
    recipe = Recipe("pipeline", environment="pipeline")
    threaded = True
    takes_all_cpus = True
    samples_usage = False
    runs_in_vm = False
    answer_tolerance = 0.0
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "samples": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 16},
        "reads": {"type": "integer", "minimum": 100, "maximum": 10**6, "default": 2000},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"samples": 3, "reads": 200}

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("minimap2",)

    def primary(self, workload: Workload) -> str:
        return _STEP.name

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        samples, reads = workload.parameters["samples"], workload.parameters["reads"]
        at_once = min(workload.threads or node.cpus, samples)
        seconds = samples * (0.3 * len(_STAGES) + 5e-5 * reads) / at_once**0.5
        return Needs(seconds, (64 + 256 * at_once) * MIB, scratch=MIB + KIB * samples * reads)

    def input_parameters(self, workload: Workload) -> Parameters:
        return workload.parameters

    def prepare_input(
        self, parameters: Parameters, setting: Setting, run: Callable[..., str]
    ) -> Sequence[str]:
        source = random.Random(0)
        reference = "".join(source.choices("ACGT", k=_REFERENCE_BASES))
        Path("reference.fa").write_text(f">reference\n{reference}\n")
        names = [f"{sample}.fq" for sample in range(parameters["samples"])]
        for name in names:
            entries = (_fastq_entry(read, reference, source) for read in range(parameters["reads"]))
            Path(name).write_text("".join(entries))
        return ["reference.fa", *names]

    def command(self, workload: Workload, setting: Setting) -> Command:
        samples = range(workload.parameters["samples"])
        # With no more, a step never starts together with the one whose output it reads.
        at_once = min(workload.threads, len(samples))
        # The last ones, since a warm-up that begins like a whole run is taken for one.
        samples = samples[-at_once:] if setting.warm_up else samples
        first, *others = (stage.format(sample).split() for stage in _STAGES for sample in samples)
        return Command(first, programs=["bin/samtools"], then=others, at_once=at_once)

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        samples, reads = workload.parameters["samples"], workload.parameters["reads"]
        launches, steps = run["launches_ns"], samples * len(_STAGES)
        if len(launches) != steps:
            return ParsedRun(error=f"{len(launches)} of {steps} steps ran")
        mapped = list(map(int, re.findall(r"^reference\t\d+\t(\d+)\t", run["stdout"], re.M)))
        if len(mapped) != samples:
            return ParsedRun(error=f"{len(mapped)} of {samples} samples were counted")
        if min(mapped) < _LEAST_MAPPED * reads:
            return ParsedRun(error=f"only {min(mapped)} of a sample's {reads} reads were mapped")
        readings = [
            Reading(_STEP, fmean(launches) / 1e6, "ms"),
            Reading(cost("total"), run["wall_ns"] / 1e9, "s"),
            Reading(descriptive("mapped_reads"), sum(mapped), "count"),
        ]
        return ParsedRun(readings, answers={"count of mapped reads": sum(mapped)})


BENCHMARK = Pipeline()
