"""HPC Challenge with mpiexec and all its ranks inside one container or virtual machine."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from tare.benchmarks.contract import Command, Needs, Setting, Workload
from tare.benchmarks.hpcc.benchmark import Hpcc
from tare.machine import NodeSize

# A guest has only its loopback, and whether one rank may read another's memory depends on the
# runtime. So both sides copy through shared memory.
_VARIABLES = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,sm",
    "OMPI_MCA_smsc": "^cma",
    "PMIX_MCA_gds": "hash",
    "PRTE_MCA_plm_ssh_agent": "false",
}
# mpiexec would bind by the node's topology, and so leave the CPUs that the run was given.
_BIND = 'IFS=, read -ra cpus <<<"$TARE_CPUS"; cpu=${cpus[OMPI_COMM_WORLD_RANK % ${#cpus[@]}]}'
_BIND += '; exec tare-enter --keep "" TARE_CPUS=$cpu -- hpcc'


def _as_ranks(workload: Workload, all_cpus: int = 1) -> Workload:
    return replace(workload, threads=1, ranks_per_node=workload.threads or all_cpus)


class HpccNode(Hpcc):
    """`threads` is the number of ranks: to the driver this is one program with that many CPUs."""

    name = "hpcc_node"
    multi_rank = False
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        **Hpcc.parameters,
        "bind": {"type": "boolean", "default": True},
    }

    def executables(self, workload: Workload) -> tuple[str, ...]:
        return ("hpcc", "mpiexec")

    def pmi(self, workload: Workload) -> str:
        return "none"

    def check(self, workload: Workload) -> None:
        if workload.threads:
            super().check(_as_ranks(workload))

    def needs(self, workload: Workload, node: NodeSize) -> Needs:
        return super().needs(_as_ranks(workload, node.cpus), node)

    def expected_settings(self, workload: Workload) -> Mapping[str, int]:
        return super().expected_settings(_as_ranks(workload))

    def command(self, workload: Workload, setting: Setting) -> Command:
        ranks = super().command(_as_ranks(workload), setting)
        launcher = ["bin/mpiexec", "-n", str(workload.threads), "--bind-to", "none"]
        rank = ["bash", "-c", _BIND] if workload.parameters["bind"] else ["hpcc"]
        return replace(
            ranks,
            argv=[*launcher, "--map-by", ":oversubscribe", *rank],
            environment={**ranks.environment, **_VARIABLES},
            programs=["bin/hpcc", "bin/bash"],
        )


BENCHMARK = HpccNode()
