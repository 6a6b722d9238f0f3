"""The words that start a case's ranks: srun, a site's mpirun, or a local launcher."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tare.benchmarks.contract import Workload
from tare.errors import TareError
from tare.study.site import Site

NO_PMI = "none"
# What launchers tell their ranks. Under Slurm without its variables, Open MPI starts singletons.
RANK_VARIABLES = (
    "TARE_",
    "PMI_",
    "PMIX_",
    "OMPI_",
    "OPAL_",
    "PRTE_",
    "SLURM_",
    "MPI_LOCAL",
    "HYDI_",
)

# Else PMIx would use files, and munge's socket, that a container cannot see.
_PMIX_VARIABLES = {"PMIX_MCA_gds": "hash", "PMIX_MCA_psec": "^munge"}
# Open MPI's mpirun hands files to its ranks. This is the one folder that every container shares.
_MPIRUN_VARIABLES = {
    **_PMIX_VARIABLES,
    "PRTE_MCA_prte_tmpdir_base": "/dev/shm",
    "OMPI_MCA_orte_tmpdir_base": "/dev/shm",
}
_LOCAL_VARIABLES = {
    **_MPIRUN_VARIABLES,
    "HYDRA_LAUNCHER": "fork",
    "HYDRA_BOOTSTRAP": "fork",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # Every rank binds itself, the same way under every launcher.
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
}


def srun(hosts: Sequence[str], tasks_per_node: int, pmi: str = NO_PMI) -> list[str]:
    return [
        "srun",
        *(f"--nodes={len(hosts)}", f"--nodelist={','.join(hosts)}"),
        *(f"--ntasks={len(hosts) * tasks_per_node}", f"--ntasks-per-node={tasks_per_node}"),
        # The step gets whole nodes, beside our agents, and `tare-rank` divides them.
        *("--overlap", "--whole", "--cpu-bind=none", "--distribution=block"),
        *(f"--mpi={pmi}", "--kill-on-bad-exit=1", "--export=ALL", "--quiet"),
    ]


@dataclass(frozen=True)
class Launcher:
    words: Sequence[str]
    variables: dict[str, str]
    # Where nothing else starts the ranks, `tare-rank` forks this many.
    ranks_to_fork: int = 0

    @property
    def is_srun(self) -> bool:
        return bool(self.words) and self.words[0] == "srun"


def choose_launcher(
    site: Site, workload: Workload, pmi: str, hosts: Sequence[str], search_path: str
) -> Launcher:
    if site.mpi.launcher and pmi != NO_PMI:
        values = {
            "{ranks}": str(workload.ranks),
            "{ranks_per_node}": str(workload.ranks_per_node),
            "{hosts}": ",".join(f"{host}:{workload.ranks_per_node}" for host in hosts),
        }
        words = list(site.mpi.launcher)
        for name, value in values.items():
            words = [word.replace(name, value) for word in words]
        return Launcher(words, _MPIRUN_VARIABLES)
    if site.uses_slurm:
        return Launcher(srun(hosts, workload.ranks_per_node, pmi), _PMIX_VARIABLES)
    if pmi == NO_PMI:
        return Launcher([], {}, workload.ranks)
    mpiexec = shutil.which("mpiexec", path=search_path) or shutil.which("mpiexec")
    if mpiexec is None:
        raise TareError(
            "there is no mpiexec beside the program, nor on PATH.",
            "set `mpi: launcher` in the site file, or use --profile slurm.",
        )
    path = os.pathsep.join([str(Path(mpiexec).parent), os.environ.get("PATH", "")])
    return Launcher([mpiexec, "-n", str(workload.ranks)], {**_LOCAL_VARIABLES, "PATH": path})
