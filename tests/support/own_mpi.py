"""MPI programs as a user brings them: a prefix from conda-forge, with a program in its bin/."""

import json

from support.project import PROGRAMS
from tare.base.subprocesses import remove_tree, run
from tare.benchmarks.catalog import benchmark_named
from tare.images import conda

PACKAGES = {
    "openmpi4": ["openmpi=4.1"],
    "openmpi5": ["openmpi=5"],
    "mpich": ["mpich"],
    "lammps": ["lammps * cpu*openmpi*", "openmpi=5"],
}
# The nodes are joined by a virtual Ethernet, and share their cores.
FABRIC = {
    "MPIR_CVAR_CH4_NETMOD": "ofi",
    "FI_PROVIDER": "tcp",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}
SHORT_PROGRAM = r"""
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int one = 1, ranks;
    MPI_Init(&argc, &argv);
    MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("ranks: %d\n", ranks);
    return MPI_Finalize();
}
"""


def install_program(name):
    """Its entry of `programs`."""
    prefix = PROGRAMS / name
    program = prefix / "bin" / ("lmp" if name == "lammps" else "count_ranks")
    if not program.exists():
        PROGRAMS.mkdir(exist_ok=True)
        (packages := PROGRAMS / f"{name}.yaml").write_text(
            json.dumps({"dependencies": PACKAGES[name]})
        )
        conda.install(str(packages.with_suffix("")), prefix)
        # Compilers and the like, which every staged copy would hold again.
        for pattern in benchmark_named("lammps").recipe.unused if name == "lammps" else ():
            for unused in list(prefix.glob(pattern)):
                remove_tree(unused)
    if not program.exists():
        paths = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        run(["gcc", "-xc", "-", *paths, "-lmpi", "-o", program], stdin=SHORT_PROGRAM)
    return {"prefix": str(prefix), "pmi": "pmi2" if name == "mpich" else "pmix"}


def case_for(name):
    if name == "lammps":
        return {"benchmark": "lammps", "name": name, "atoms": 4000, "steps": 40}
    metrics = [{"name": "ranks", "pattern": r"ranks: (\d+)"}]
    own = {"command": "count_ranks", "metrics": metrics, "run_time": "2s"}
    return {"benchmark": "command", "name": name, "program": name, **own}
