"""Molecular dynamics of a generated box of water, with PME electrostatics."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from tare.benchmarks.contract import Benchmark, Command, Needs, Parameters, Setting, Workload
from tare.benchmarks.gromacs.parser import PARSER
from tare.errors import TareError
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import KIB, MIB

_ATOMS_PER_CUBIC_NM = 100.0
# The package's own `gmx` picks a build by running tools that the image lacks, and would fall
# back to SSE2 there. We pick once, for both sides.
_BUILDS = (("AVX2_256", "avx2"), ("AVX_256", "avx"), ("ARM_NEON_ASIMD", "asimd"))
_ANY_CPU_BUILDS = ("SSE2", "IBM_VSX")

_TOPOLOGY = """\
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
_DYNAMICS = """\
integrator = md
dt = 0.002
nsteps = 1000
coulombtype = PME
rcoulomb = 0.9
rvdw = 0.9
tcoupl = v-rescale
tc-grps = System
tau-t = 0.1
ref-t = 300
ld-seed = 1
gen-vel = yes
gen-temp = 300
gen-seed = 1
"""


def _gmx(setting: Setting) -> str:
    builds = [build for build, feature in _BUILDS if feature in setting.cpu_features]
    candidates = [f"bin.{build}/gmx" for build in (*builds, *_ANY_CPU_BUILDS)]
    return next((gmx for gmx in candidates if (setting.prefix / gmx).exists()), "bin/gmx")


class Gromacs(Benchmark):
    name = "gromacs"
    recipe = Recipe("gromacs", environment="gromacs")
    parser = PARSER
    threaded = True
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "atoms": {"type": "integer", "minimum": 1500, "default": 24000},
        "steps": {"type": "integer", "minimum": 20, "default": 5000},
        "domains": {"type": "integer", "minimum": 1, "default": 1},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"atoms": 3000, "steps": 300, "domains": 2}

    def primary(self, workload: Workload) -> str:
        return "performance"

    def check(self, workload: Workload) -> None:
        if workload.threads % workload.parameters["domains"]:
            raise TareError(
                f"{workload.threads} threads cannot be split evenly into "
                f"{workload.parameters['domains']} domains.",
                "make `threads` a multiple of `domains`.",
            )

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        atoms = workload.parameters["atoms"]
        cores = min(workload.threads or node.cpus, node.cpus) * workload.ranks
        return Needs(
            seconds=0.5 + 1e-6 * atoms * workload.parameters["steps"] / cores**0.8,
            memory=512 * MIB + 4 * KIB * atoms,
            scratch=MIB + 200 * atoms,
        )

    def expected_settings(self, workload: Workload) -> Mapping[str, int]:
        domains = workload.parameters["domains"]
        return {"threads": workload.threads // domains, "ranks": domains}

    def input_parameters(self, workload: Workload) -> Parameters:
        return {"atoms": workload.parameters["atoms"]}

    def prepare_input(
        self, parameters: Parameters, setting: Setting, run: Callable[[Sequence[str]], str]
    ) -> Sequence[str]:
        edge = f"{(parameters['atoms'] / _ATOMS_PER_CUBIC_NM) ** (1 / 3):.3f}"
        Path("water.top").write_text(_TOPOLOGY)
        Path("md.mdp").write_text(_DYNAMICS)
        gmx = _gmx(setting)
        box = ["-box", edge, edge, edge]
        run([gmx, "solvate", "-cs", "spc216.gro", *box, "-p", "water.top", "-o", "water.gro"])
        run([gmx, "grompp", "-f", "md.mdp", "-c", "water.gro", "-p", "water.top", "-o", "md.tpr"])
        return ["md.tpr"]

    def command(self, workload: Workload, setting: Setting) -> Command:
        steps, domains = workload.parameters["steps"], workload.parameters["domains"]
        threads = str(workload.threads // domains)
        return Command(
            [
                *(_gmx(setting), "mdrun", "-s", "md.tpr", "-g", "md.log", "-noconfout"),
                *("-nsteps", str(min(steps, 50) if setting.warm_up else steps)),
                *("-ntmpi", str(domains), "-ntomp", threads),
                # Tuning would let each run choose its own cut-off and grid.
                "-notunepme",
                *("-nb", "cpu"),
            ],
            environment={"OMP_NUM_THREADS": threads},
            outputs=["md.log"],
        )


BENCHMARK = Gromacs()
