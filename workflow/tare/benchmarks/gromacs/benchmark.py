"""Molecular dynamics with GROMACS, on threads or on MPI ranks."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Parameters, Run, Setting, Workload
from tare.benchmarks.gromacs import systems
from tare.benchmarks.gromacs.parser import PARSER
from tare.benchmarks.parsing import ParsedRun
from tare.images.recipe import TERMINFO, Recipe
from tare.machine import NodeSize
from tare.units import KIB, MIB

# The package's own `gmx` picks a build by running tools that the image lacks, and would fall
# back to SSE2 there. We pick once, for both sides.
_BUILDS = (("AVX2_256", "avx2"), ("AVX_256", "avx"), ("ARM_NEON_ASIMD", "asimd"))
_ANY_CPU_BUILDS = ("SSE2", "IBM_VSX")
_MPI_RECIPE = Recipe("gromacs-mpi", environment="gromacs-mpi")


def _uses_mpi(workload: Workload) -> bool:
    return workload.parameters["build"] == "mpi" or workload.ranks > 1


def _gmx(setting: Setting, with_mpi: bool) -> str:
    if with_mpi:
        return "bin/gmx_mpi"
    builds = [build for build, feature in _BUILDS if feature in setting.cpu_features]
    candidates = [f"bin.{build}/gmx" for build in (*builds, *_ANY_CPU_BUILDS)]
    return next((gmx for gmx in candidates if (setting.prefix / gmx).exists()), "bin/gmx")


class Gromacs(Benchmark):
    name = "gromacs"
    recipe = Recipe("gromacs", environment="gromacs", unused=TERMINFO)
    times_itself = True
    times_one_stretch = True
    offloads = True
    parser = PARSER
    threaded = True
    multi_rank = True
    takes_input = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "system": {"enum": ["water", "protein"], "default": "water"},
        "atoms": {"type": "integer", "minimum": 1500, "default": 24000},
        "steps": {"type": "integer", "minimum": 20, "default": 5000},
        "domains": {"type": "integer", "minimum": 0, "default": 1},
        "build": {"enum": ["auto", "mpi"], "default": "auto"},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"atoms": 3000, "steps": 60, "domains": 2}

    def recipe_for(self, workload: Workload) -> Recipe:
        return _MPI_RECIPE if _uses_mpi(workload) else self.recipe

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("gmx_mpi",) if _uses_mpi(workload) else ("gmx",)

    def pmi(self, workload: Workload) -> str:
        return "pmix" if _uses_mpi(workload) else "none"

    def primary(self, workload: Workload) -> str:
        return "performance"

    def check(self, workload: Workload) -> None:
        domains = workload.parameters["domains"]
        if _uses_mpi(workload) and domains != 1:
            raise TareError("with MPI, each rank is a domain.", "leave `domains` out.")
        if domains and workload.threads % domains:
            raise TareError(
                f"{workload.threads} threads cannot be split evenly into {domains} domains.",
                "make `threads` a multiple of `domains`, or let GROMACS choose with `domains: 0`.",
            )

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        is_protein = workload.parameters["system"] == "protein"
        atoms = systems.PROTEIN_ATOMS if is_protein else workload.parameters["atoms"]
        cores = min(workload.threads or node.cpus, node.cpus) * workload.ranks
        return Needs(
            seconds=1 + 1e-6 * atoms * workload.parameters["steps"] / cores**0.8,
            memory=256 * MIB * (1 + workload.ranks_per_node) + 4 * KIB * atoms,
            scratch=MIB + 200 * atoms,
        )

    def expected_settings(self, workload: Workload) -> Mapping[str, int]:
        if not (domains := workload.parameters["domains"]):
            return {"all threads": workload.threads}
        return {"threads": workload.threads // domains, "ranks": domains * workload.ranks}

    def input_parameters(self, workload: Workload) -> Parameters:
        # A run input is read only by the version that wrote it, or a later one.
        parameters: dict[str, Any] = {"mpi": _uses_mpi(workload)}
        if workload.inputs:
            return {**parameters, "system": "own"}
        if workload.parameters["system"] == "protein":
            return {**parameters, "system": "protein"}
        return {**parameters, "system": "water", "atoms": workload.parameters["atoms"]}

    def prepare_input(
        self, parameters: Parameters, setting: Setting, run: Callable[..., str]
    ) -> Sequence[str]:
        def gmx(*words: str, answer: str = "", one_rank: bool = False) -> str:
            single = ["-ntmpi", "1"] if one_rank and not parameters["mpi"] else []
            return run([_gmx(setting, parameters["mpi"]), *words, *single], answer)

        if parameters["system"] == "own":
            systems.make_own(gmx)
        elif parameters["system"] == "protein":
            systems.make_protein(gmx, setting.prefix / "share/tare/1hpv.pdb")
        else:
            systems.make_water(gmx, parameters["atoms"])
        return [systems.RUN_INPUT]

    def command(self, workload: Workload, setting: Setting) -> Command:
        steps, domains = workload.parameters["steps"], workload.parameters["domains"]
        argv = [_gmx(setting, _uses_mpi(workload)), "mdrun", "-s", systems.RUN_INPUT, "-noconfout"]
        argv += ["-nsteps", str(min(steps, 20) if setting.warm_up else steps), "-g", "md.log"]
        # Tuning would let each run choose its own cut-off and grid.
        argv.append("-notunepme")
        # Left to choose, it would fall back to the CPU where it finds no GPU.
        argv += ["-nb", "gpu" if setting.gpus else "cpu"]
        if not domains:
            # With the variable set, GROMACS would take it for the threads of every domain.
            threads = ["-nt", str(workload.threads)]
            return Command([*argv, *threads], {"OMP_NUM_THREADS": ""}, outputs=["md.log"])
        each = str(workload.threads // domains)
        argv += (
            ["-ntomp", each] if _uses_mpi(workload) else ["-ntomp", each, "-ntmpi", str(domains)]
        )
        return Command(argv, environment={"OMP_NUM_THREADS": each}, outputs=["md.log"])

    def read(self, workload: Workload, run: Run) -> ParsedRun:
        parsed = super().read(workload, run)
        counts = [int(parsed.settings.get(name, 1)) for name in ("ranks", "threads")]
        return replace(parsed, settings={**parsed.settings, "all threads": str(math.prod(counts))})


BENCHMARK = Gromacs()
