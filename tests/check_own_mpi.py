"""Runs MPI programs that are supplied as a prefix on the two-node test cluster. Needs root and gcc.

    python tests/check_own_mpi.py [--build-only] PROGRAM...

`openmpi4`, `openmpi5` and `mpich` start a short program 20 times in a row on each side, with one
and with two ranks a node. `lammps` is conda-forge's build with Open MPI 5.
The project stays in /tmp/tare-own-mpi, so a call that was interrupted goes on where it stopped.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from support.cluster import PROFILE, Cluster, ClusterProject
from support.own_mpi import FABRIC, case_for, install_program
from tare.base.subprocesses import remove_tree

FOLDER = Path("/tmp/tare-own-mpi")
USER = "tare-test"
RUNTIMES = ["apptainer", "charliecloud", "podman-runc"]
TABLE = "results/test/tables/overhead.tsv"


def cases(name: str) -> list[dict[str, Any]]:
    case = {**case_for(name), "nodes": 2}
    if name == "lammps":
        return [{**case, "rounds": 2}]
    two_a_node = {"ranks_per_node": 2, "runtimes": ["apptainer-sandbox"], "name": f"{name} x2"}
    return [{**case, "rounds": 20}, {**case, "rounds": 20, **two_a_node}]


def report(project: ClusterProject) -> None:
    for record in project.records():
        timed = [run for run in record["runs"] if run["role"] == "timed"]
        passed = [run for run in timed if run["side"] == "runtime" and run["exit_code"] == 0]
        runtime, hosts = record["spec"]["runtime"]["name"], record["allocation"]["hosts"]
        print(f"{record['case']} under {runtime}: {len(passed)} runs in a row on {hosts}")
        print(f"  {json.dumps(record['mpi']['runtime'])} flags: {record['flags']}")
    print(f"{len(project.evidence())} failed blocks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", choices=["openmpi4", "openmpi5", "mpich", "lammps"])
    parser.add_argument("--build-only", action="store_true")
    args = parser.parse_args()
    FOLDER.mkdir(mode=0o755, exist_ok=True)
    cluster, root = Cluster(FOLDER / "cluster"), FOLDER / "project"
    for entry in list(root.iterdir()) if root.exists() else []:
        if entry.name != "results":
            remove_tree(entry)
    project = ClusterProject(root, USER, cluster.login(USER))
    programs = {name: install_program(name) for name in args.programs}
    project.site(programs=programs, mpi={"variables": FABRIC})
    project.study(*(case for name in programs for case in cases(name)), runtimes=RUNTIMES)
    project.build()
    if not args.build_only:
        cluster.control("up")
        try:
            project.snakemake(*PROFILE, TABLE, timeout=3600)
        finally:
            cluster.control("down")
            report(project)


if __name__ == "__main__":
    main()
