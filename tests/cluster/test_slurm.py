"""The Slurm profile on a real cluster, and what people meet on theirs."""

import contextlib
from datetime import datetime
from itertools import pairwise

from support.cluster import NODES, PROFILE
from support.project import wait_until

TABLE = "results/test/tables/overhead.tsv"
STARTUP = {"benchmark": "startup", "rounds": 1}


def test_a_bare_call_measures_draws_and_then_has_nothing_to_do(on_cluster, cluster):
    project = on_cluster()
    project.study(STARTUP, runtimes=["control", "apptainer"], blocks=3)
    project.build()
    assert "works" in project.tare("doctor", "slurm")
    output = project.snakemake("--profile", "slurm")

    assert "on site 'cluster'" in output
    assert (project.root / "results/test/figures/forest.pdf").exists()
    by_job = sorted(project.records(), key=lambda record: int(record["allocation"]["slurm_job"]))
    assert [record["spec"]["block"] for record in by_job] == [1, 1, 2, 2, 3, 3]
    assert {host for record in by_job for host in record["allocation"]["hosts"]} <= set(NODES)
    job = cluster.run("scontrol", "show", "job", by_job[0]["allocation"]["slurm_job"])
    assert "OverSubscribe=NO" in job
    assert "Nothing to be done" in project.snakemake("--profile", "slurm")

    used = {record["allocation"]["hosts"][0] for record in by_job}
    project.snakemake(*PROFILE, "clear_staged")
    assert not [node for node in used if (cluster.stage(node) / "images").exists()]


def test_one_job_at_a_time_uses_a_shared_storage_and_fio_runs_a_rank_a_node(on_cluster):
    project = on_cluster()
    (project.root / "nfs").mkdir()
    project.site(storages={"nfs": str(project.root / "nfs")})
    fio = {"benchmark": "fio", "size": "4M", "storage": "nfs", "rounds": 1}
    on_own_disks = {**fio, "nodes": 2, "storage": "local", "blocks": 1}
    project.study(fio, on_own_disks, runtimes=["namespaces"], blocks=2)
    project.measure(TABLE)

    shared = [r for r in project.records() if "storage" in r["spec"]]
    spans = sorted(
        [datetime.fromisoformat(r[key]) for key in ("started", "finished")] for r in shared
    )
    assert len(spans) == 2
    assert all(earlier[1] < later[0] for earlier, later in pairwise(spans))
    assert not list((project.root / "nfs").iterdir())
    (spread,) = [r for r in project.records() if r not in shared]
    assert sorted(spread["runs"][-1]["files"]) == ["rank-0/report.json", "rank-1/report.json"]


def test_podman_without_subuids_a_session_a_home_or_a_decimal_point(on_cluster, cluster):
    project = on_cluster("tare-bare")
    cluster.give_each_node_a_cpu(own=False)
    osu = {"benchmark": "osu", "max_size": 64, "iterations": 5, "rounds": 1}
    project.study(osu, runtimes=["podman-runc"])
    project.site(mpi={"variables": {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp"}})
    project.build()
    project.run("mkdir", "locales")
    project.run("localedef", "-i", "de_DE", "-f", "UTF-8", project.root / "locales/de_DE.UTF-8")
    german = {"LOCPATH": project.root / "locales", "LC_ALL": "de_DE.UTF-8"}
    awkward = {"XDG_RUNTIME_DIR": "/run/user/gone", "XDG_DATA_HOME": "/proc/no-home", **german}
    project.wrapper += ["env", *(f"{name}={value}" for name, value in awkward.items())]
    assert project.run("bash", "-c", "printf %.1f 1") == "1,0"
    project.snakemake(*PROFILE, TABLE)

    (record,) = project.records()
    assert record["witness"]["runtime"][0]["uid_map"].count(";") == 0
    assert all(float(row["value"]) > 0 for row in project.table() if row["metric"] == "latency")


def test_a_step_with_fewer_cores_than_asked_stops_with_the_remedy(on_cluster):
    project = on_cluster()
    project.study({"benchmark": "stream", "threads": 2}, blocks=5)
    output = project.measure(TABLE, status=1)
    assert "needs 2 CPUs" in output
    assert "set `cpus`" in output
    assert "rule measure:" not in output


@contextlib.contextmanager
def reconfigured(cluster, change):
    configuration = cluster.state / "etc/slurm/slurm.conf"
    usual = configuration.read_text()

    def restart(text):
        configuration.write_text(text)
        cluster.control("restart-controller")
        wait_until(lambda: cluster.run("sinfo", "-h", "-o", "%T") == "idle", "idle nodes", 60)

    restart(change(usual))
    try:
        yield
    finally:
        restart(usual)


def test_a_required_account(on_cluster, cluster):
    project = on_cluster("tare-test")
    project.study(STARTUP)
    cluster.run("sacctmgr", "-i", "add", "account", "physics,closed")
    cluster.run("sacctmgr", "-i", "add", "user", "tare-test", "account=closed,physics")
    cluster.run("sacctmgr", "-i", "modify", "user", "tare-test", "set", "DefaultAccount=closed")
    enforced = "AllowAccounts=physics State=UP\nAccountingStorageEnforce=associations\n"
    enforced += "EnforcePartLimits=ALL"
    with reconfigured(cluster, lambda text: text.replace("State=UP", enforced)):
        assert "set `account` in config/site.yaml" in project.measure(TABLE, status=2)
        project.site(account="physics")
        project.measure(TABLE)
    assert len(project.records()) == 1


def test_no_accounting(on_cluster, cluster):
    project = on_cluster()
    project.study(STARTUP)
    project.site(account="physics")
    with reconfigured(cluster, lambda text: text.replace("storage/slurmdbd", "storage/none")):
        project.measure(TABLE)
    assert len(project.records()) == 1
