"""Ranks across two nodes under srun, one container each."""

import re

import pytest

from support import direct
from support.own_mpi import FABRIC, case_for, install_program
from support.project import BIN, PROGRAMS, need_programs
from tare.images import conda

pytestmark = pytest.mark.slow

RUNTIMES = ["apptainer", "podman-runc", "charliecloud"]
TABLE = "results/test/tables/overhead.tsv"
OSU = {"benchmark": "osu", "name": "osu", "max_size": "64k", "iterations": 10, "rounds": 1}


def hosts(record, side="runtime"):
    return [rank["host"] for rank in record["witness"][side]]


def test_osu_and_hpcc_on_two_nodes(on_cluster):
    project = on_cluster("tare-test")
    hpcc = {"benchmark": "hpcc", "name": "hpcc", "nodes": 2, "order": 300, "block": 50}
    hpcc_runtimes = ["podman-runc", "charliecloud"]
    project.study(
        {**OSU, "nodes": 2}, {**hpcc, "rounds": 1, "runtimes": hpcc_runtimes}, runtimes=RUNTIMES
    )
    project.site(mpi={"variables": FABRIC})
    project.measure(TABLE)

    assert len(project.records()) == len(RUNTIMES) + len(hpcc_runtimes)
    for record in project.records():
        assert hosts(record) == hosts(record, "native") == record["allocation"]["hosts"]
        assert sorted(hosts(record)) == ["n1", "n2"]
        assert record["mpi"]["runtime"]["size"] == 2
        assert re.fullmatch("TCP.* between nodes", record["mpi"]["runtime"]["transport"][-1])
        assert "different-transport" not in record["flags"]
        timed = next(run for run in record["runs"] if run["role"] == "timed")
        assert set(timed["usage"]) == {"n1", "n2"}
    rows = project.table()
    sizes = [r["point"] for r in rows if (r["metric"], r["runtime"]) == ("latency", "apptainer")]
    assert sizes == [f"size={2**power}" for power in range(17)]
    assert {"HPL_Tflops", "StarDGEMM_Gflops", "wall_time"} <= {row["metric"] for row in rows}


def test_two_ranks_on_one_node_share_memory(on_cluster, cluster):
    project = on_cluster("tare-test")
    cluster.give_each_node_a_cpu(own=False)
    project.study({**OSU, "ranks_per_node": 2}, runtimes=RUNTIMES)
    project.site(mpi={"variables": FABRIC})
    direct.measure_in_job(project, nodes=1)

    assert len(project.records()) == len(RUNTIMES)
    for record in project.records():
        first, second = record["witness"]["runtime"]
        assert first["host"] == second["host"]
        assert first["status.Cpus_allowed_list"] != second["status.Cpus_allowed_list"]
        assert "no-shared-memory" not in record["flags"]


def test_unwired_pmi_fails_the_block_with_cause_and_remedy(on_cluster):
    project = on_cluster("tare-test")
    project.study({**OSU, "nodes": 2}, runtimes=["charliecloud"])
    project.site(mpi={"pmi": "pmix", "variables": FABRIC})
    output = direct.measure_in_job(project, nodes=2)

    assert "the 2 ranks think that they are 0 of 1" in output
    assert "MPICH and MVAPICH need pmi2" in output
    assert not project.records()


def test_the_hosts_mpi_bound_in_under_the_sites_mpirun(on_cluster, cluster):
    host_mpi = PROGRAMS / "mvapich"
    if not (host_mpi / "bin/mpiexec").exists():
        conda.install("osu", host_mpi)
    project = on_cluster()
    launcher = f"{host_mpi}/bin/mpiexec -launcher slurm -n {{ranks}} -hosts {{hosts}}"
    mpi = {"variables": FABRIC, "host_library": f"{host_mpi}/lib/libmpi.so.0", "launcher": launcher}
    project.site(binds=[str(host_mpi)], mpi=mpi)
    project.study({**OSU, "nodes": 2, "mpi": "host"}, runtimes=["charliecloud"])
    direct.measure_in_job(project, nodes=2)

    (record,) = project.records()
    assert record["runs"][-1]["command"][0] == f"{host_mpi}/bin/mpiexec"
    assert sorted(hosts(record)) == ["n1", "n2"]
    for side in ("native", "runtime"):
        libraries = [key for key in record["witness"][side][0] if "/libmpi.so" in key]
        assert libraries
        assert all(str(host_mpi) in library for library in libraries)


def test_try_runs_ones_own_open_mpi_5_from_salloc_with_a_shared_anchor(on_cluster):
    need_programs("gcc")
    programs = {"openmpi5": install_program("openmpi5")}
    (anchor := PROGRAMS / "shared").mkdir(exist_ok=True)
    anchor.chmod(0o1777)
    project = on_cluster("tare-test")
    project.site(anchor=str(anchor), programs=programs, mpi={"variables": FABRIC})
    project.study(case_for("openmpi5"), runtimes=["apptainer-sandbox"])
    direct.build_off_cluster(project)

    job = ["salloc", "--quiet", "--nodes=2", "--exclusive"]
    output = project.run(*job, BIN / "tare", "try", "openmpi5", "--set", "nodes=2")
    assert "one round on n1, n2" in output
    assert output.count("| ranks: 2") == 4
