"""Enroot and Pyxis on the test cluster. No registry has them, so `make test` passes over this file.

    TARE_TEST_PYXIS=/path/to/spank_pyxis.so pytest tests/cluster/enroot_and_pyxis.py

`enroot` must be on PATH, with its hook 50-slurm-pmi.sh, and keep its folders under /var/tmp.
"""

import os
import re

import pytest
import yaml

from support import direct
from support.cluster import NODES, Cluster
from support.own_mpi import FABRIC
from support.project import REPOSITORY, need, need_programs

RUNTIMES = ["enroot", "pyxis"]
OSU = {"benchmark": "osu", "max_size": "1k", "iterations": 10, "rounds": 1}
HPCC = {"benchmark": "hpcc", "order": 300, "block": 50, "rounds": 1}


@pytest.fixture(scope="module")
def cluster(open_folder):
    need(os.environ.get("TARE_TEST_PYXIS"), "the path of Pyxis's plug-in in TARE_TEST_PYXIS")
    need_programs("enroot")
    cluster = Cluster(open_folder / "cluster")
    cluster.control("up")
    try:
        settings = cluster.state / "etc/slurm"
        (settings / "plugstack.conf").write_text(f"required {os.environ['TARE_TEST_PYXIS']}\n")
        # Enroot's hook takes the `%n` in these two folders literally.
        text = (settings / "slurm.conf").read_text()
        text = re.sub(r"(?m)^SlurmdSpoolDir=.*", "SlurmdSpoolDir=/var/tmp/slurmd", text)
        (settings / "slurm.conf").write_text(re.sub(r"(?m)^TmpFS=.*", "TmpFS=/var/tmp", text))
        cluster.control("restart-controller")
        for node in NODES:
            cluster.control("stop-node", node)
            cluster.control("start-node", node)
        cluster.await_nodes()
        yield cluster
    finally:
        cluster.control("down")


@pytest.fixture
def project(on_cluster, cluster):
    project = on_cluster("tare-test")
    # Images are built off the cluster, where srun is asked for its options too.
    project.environment["SLURM_CONF"] = str(cluster.state / "etc/slurm/slurm.conf")
    return project


@pytest.mark.parametrize("shape", [{"nodes": 2}, {"ranks_per_node": 2}], ids=str)
def test_mpi_with_both_kinds_of_pmi(project, cluster, shape):
    cluster.give_each_node_a_cpu(own="nodes" in shape)
    project.site(mpi={"variables": FABRIC})
    project.study({**OSU, **shape}, {**HPCC, **shape}, runtimes=RUNTIMES)
    output = direct.measure_in_job(project, nodes=shape.get("nodes", 1))

    assert len(project.records()) == 2 * len(RUNTIMES), output
    for record in project.records():
        assert record["mpi"]["runtime"]["size"] == 2
        is_apart = record["spec"]["runtime"]["name"] == "enroot" and "nodes" not in shape
        assert ("no-shared-memory" in record["flags"]) == is_apart


def test_the_layer_of_an_enroot_that_remaps_root(project):
    project.environment["ENROOT_REMAP_ROOT"] = "y"
    case = {"benchmark": "osrates", "storage": "layer", "rounds": 1}
    project.study(case, runtimes=RUNTIMES)
    project.write("config/config.yaml", {"study": "test", "scale": "smoke"})
    output = direct.measure_in_job(project, nodes=1)
    assert [r["witness"]["runtime"][0]["uid"] for r in project.records()] == ["0", "0"], output


def test_the_demo(project, cluster):
    cluster.give_each_node_a_cpu(own=False)
    demo = yaml.safe_load((REPOSITORY / "config/studies/demo.yaml").read_text())
    for case in demo["cases"]:
        case.pop("runtimes", None)
    project.write("config/studies/test.yaml", {**demo, "runtimes": RUNTIMES})
    project.measure("--config", "scale=smoke", timeout=3600)

    measured = {(row["case"], row["runtime"]) for row in project.table() if row["value"]}
    cases = {row["case"] for row in project.table()}
    assert len(cases) >= len(demo["cases"])
    assert measured >= {(case, runtime) for case in cases for runtime in RUNTIMES}
    assert not project.evidence()
    assert (project.root / "results/test/figures/heatmap.pdf").exists()
