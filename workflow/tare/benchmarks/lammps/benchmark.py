"""A Lennard-Jones liquid in LAMMPS. Its size is fixed, so more ranks show strong scaling."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from tare.base.errors import TareError
from tare.benchmarks.contract import Benchmark, Command, Needs, Setting, Workload
from tare.benchmarks.lammps.parser import PARSER
from tare.images.recipe import Recipe
from tare.machine import NodeSize
from tare.units import KIB, MIB

_FEWEST_STEPS = 20
# `loop geom` gives each atom the same velocity however the box is split among ranks. With the
# shifted potential the total energy is conserved, so that it agrees between builds too.
_INPUT = """\
units lj
atom_style atomic
lattice fcc 0.85
region cube block 0 {cells} 0 {cells} 0 {cells}
create_box 1 cube
create_atoms 1 box
mass 1 1.0
pair_style lj/cut 2.5
pair_modify shift yes
pair_coeff 1 1 1.0 1.0
neighbor 0.4 bin
neigh_modify every 1 delay 0 check yes
velocity all create 1.6 20260 loop geom
fix motion all nve
timestep 0.004
thermo_style custom step temp pe etotal
thermo_modify format float %.12g
run {steps}
"""
# The package depends on Python, and on the tools with which KIM would build further models.
_UNUSED = (
    *("*-conda-linux-gnu", "bin/*-conda-linux-gnu-*", "libexec/gcc", "lib/gcc", "lib/lib*san.so*"),
    *("bin/*cmake", "bin/cpack", "bin/ctest", "share/cmake-*", "bin/python*", "lib/python3*"),
)


def _cells(workload: Workload) -> int:
    """Along one edge. A cell of the lattice holds four atoms."""
    return round(math.cbrt(workload.parameters["atoms"] / 4))


def _gpu_words(workload: Workload, gpus: int) -> list[str]:
    """Either way, a build that cannot use a GPU stops with an error."""
    if workload.parameters["gpu_package"] == "gpu":
        return ["-suffix", "gpu", "-pk", "gpu", str(gpus)]
    return ["-kokkos", "on", "g", str(gpus), "-suffix", "kk"]


class Lammps(Benchmark):
    name = "lammps"
    recipe = Recipe("lammps", environment="lammps", unused=_UNUSED)
    parser = PARSER
    multi_rank = True
    times_itself = True
    times_one_stretch = True
    offloads = True
    answer_tolerance = 1e-4
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "atoms": {"type": "integer", "minimum": 2048, "maximum": 2 * 10**9, "default": 256_000},
        "steps": {"type": "integer", "minimum": _FEWEST_STEPS, "default": 200},
        "gpu_package": {"enum": ["kokkos", "gpu"], "default": "kokkos"},
    }
    smoke_limits: ClassVar[Mapping[str, float]] = {"atoms": 4000, "steps": 40}

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("lmp",)

    def pmi(self, workload: Workload) -> str:
        return "pmix"

    def primary(self, workload: Workload) -> str:
        return "loop_time"

    def check(self, workload: Workload) -> None:
        if workload.parameters["atoms"] < 32 * workload.ranks:
            raise TareError("a rank would have fewer than 32 atoms.", "raise `atoms`.")

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        atoms, steps = workload.parameters["atoms"], workload.parameters["steps"]
        return Needs(
            seconds=2 + 1e-6 * atoms * steps / workload.ranks**0.8,
            memory=256 * MIB * (1 + workload.ranks_per_node) + KIB * atoms // workload.nodes,
        )

    def expected_settings(self, workload: Workload) -> Mapping[str, int]:
        return {"ranks": workload.ranks, "threads": 1, "atoms": 4 * _cells(workload) ** 3}

    def command(self, workload: Workload, setting: Setting) -> Command:
        steps = _FEWEST_STEPS if setting.warm_up else workload.parameters["steps"]
        on_gpus = _gpu_words(workload, setting.gpus) if setting.gpus else []
        return Command(
            ["bin/lmp", *on_gpus, "-in", "liquid.in", "-log", "none", "-nocite"],
            files={"liquid.in": _INPUT.format(cells=_cells(workload), steps=steps)},
        )


BENCHMARK = Lammps()
