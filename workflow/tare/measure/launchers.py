"""The words that start a case's ranks: srun, a site's mpirun, or a local launcher."""

import os
import re
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tare.base.errors import TareError
from tare.base.subprocesses import run
from tare.benchmarks.contract import Workload
from tare.study.case import Case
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
    "MV2_COMM_WORLD_",
    # On Slingshot these hold the job's key to the network.
    "SLINGSHOT_",
    "PALS_",
    "FI_CXI_",
)
# What describes the job's tasks, or the step that the driver runs in. srun would take it for
# options of our steps, and a rank for its own place.
_NOT_FOR_OUR_STEPS = (
    r"(SLURM|SRUN)_(NTASKS.*|NPROCS|.*_PER_TASK|CPUS_PER_GPU|GPUS|MEM_PER_.*|CPU_BIND.*|HINT|EXACT"
    r"|DISTRIBUTION|LABELIO)|PMI_(FD|RANK|SIZE|JOBID)|PMIX_(?!MCA_|INSTALL_PREFIX).*"
)
_CONTROLLER_LOST = (
    r"(Unable to (confirm allocation|create step)|slurm_load_jobs error).*"
    r"(Unable to contact slurm controller|Socket timed out|Zero Bytes|Connection re|standby)"
)
_OUTAGE_SECONDS = 900

# Else PMIx would use files, and munge's socket, that a container cannot see.
_PMIX_VARIABLES = {"PMIX_MCA_gds": "hash", "PMIX_MCA_psec": "^munge"}
# Open MPI keeps its session files where the launcher says, and /dev/shm is the one folder that
# every container shares with the host.
_SRUN_VARIABLES = {**_PMIX_VARIABLES, "SLURM_PMIX_TMPDIR": "/dev/shm"}
# With Slurm's tree, which it takes for barriers, Open MPI 4 often crashes as it starts on nodes
# that have several ranks each. A choice of the user's stands.
_FENCE = "SLURM_PMIX_FENCE"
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


def step_environment() -> dict[str, str]:
    """Ours, so that a step may be smaller than the job or of another shape."""
    return {k: v for k, v in os.environ.items() if not re.fullmatch(_NOT_FOR_OUR_STEPS, k)}


def mpi_defaults(case: Case) -> dict[str, str]:
    """The bundled Open MPI sleeps for a second as it opens a transport for between nodes."""
    is_bundled = not (case.supply or case.uses_host_mpi or case.as_site)
    is_on_one_node = case.is_launched and case.workload.nodes == 1
    return {"OMPI_MCA_btl": "^ofi"} if is_bundled and is_on_one_node else {}


def outlasted_outage(messages: str) -> bool:
    """If a Slurm command failed for want of its controller, wait for that; True once it is back."""
    if not re.search(_CONTROLLER_LOST, messages):
        return False
    print("tare: waiting for Slurm's controller", flush=True)
    deadline = time.monotonic() + _OUTAGE_SECONDS
    while time.monotonic() < deadline:
        time.sleep(2)
        with suppress(TareError):
            run(["squeue", "--noheader", f"--jobs={os.environ['SLURM_JOB_ID']}"], timeout=120)
            return True
    return False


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
        variables = {**_SRUN_VARIABLES, _FENCE: os.environ.get(_FENCE, "ring")}
        return Launcher(srun(hosts, workload.ranks_per_node, pmi), variables)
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
