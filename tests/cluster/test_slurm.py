"""The Slurm profile on a real cluster, and what people meet on theirs."""

import re
from datetime import datetime
from itertools import pairwise

from support.cluster import NODES, PROFILE
from support.own_mpi import FABRIC

TABLE = "results/test/tables/overhead.tsv"
STARTUP = {"benchmark": "startup", "rounds": 1}
OWN_RULE = """
rule mine:
    output: "mine.txt"
    resources: mpi="srun", tasks_per_node=2, gpu=1, tasks_per_gpu=0
    shell: "echo $SLURM_JOB_ID >{output}"
"""


def test_a_bare_call_measures_draws_and_then_has_nothing_to_do(on_cluster, cluster):
    project = on_cluster()
    project.study(STARTUP, {**STARTUP, "rounds": 2}, runtimes=["control", "apptainer"], blocks=2)
    site_file = project.write("a$(touch hit).yaml", {"sbatch_flags": ["--comment", "a $b"]})
    config = ("--profile", "slurm", "--config", f"site_file={site_file.name}")
    project.build()
    assert "works" in project.tare("doctor", "slurm")
    output = project.snakemake(*config)

    assert "on site 'cluster'" in output
    assert (project.root / "results/test/figures/forest.pdf").exists()
    by_job = sorted(project.records(), key=lambda record: int(record["allocation"]["slurm_job"]))
    assert [record["spec"]["block"] for record in by_job] == [1] * 4 + [2] * 4
    assert len({record["allocation"]["slurm_job"] for record in by_job}) == 4
    assert not (project.root / "hit").exists()
    assert {host for record in by_job for host in record["allocation"]["hosts"]} <= set(NODES)
    job = cluster.run("scontrol", "show", "job", by_job[0]["allocation"]["slurm_job"])
    assert "OverSubscribe=NO" in job and "Comment=a $b" in job
    assert "Nothing to be done" in project.snakemake(*config)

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


def test_a_step_with_fewer_cores_than_asked_stops_with_the_remedy(on_cluster, cluster):
    project = on_cluster()
    project.study({"benchmark": "stream", "threads": 2}, blocks=5)
    output = project.measure(TABLE, status=1)
    assert "needs 2 CPUs" in output
    assert "set `cpus`" in output
    assert [job.split("-")[1] for job in cluster.job_names(project)] == ["preflight"]


def test_resources_reach_slurm_for_our_rules_and_the_users(on_cluster, cluster):
    project = on_cluster()
    project.study(STARTUP)
    snakefile = (project.root / "Snakefile").read_text()
    (project.root / "Snakefile").unlink()
    project.write("Snakefile", snakefile + OWN_RULE)
    project.measure(
        *(TABLE, "mine.txt", "--set-resources", "measure:runtime=17", "mine:mem_mb_per_cpu=77"),
        *("--default-resources", "runtime=1"),
    )
    (record,) = project.records()
    ours = cluster.run("scontrol", "show", "job", record["allocation"]["slurm_job"])
    assert "TimeLimit=00:17:00" in ours
    theirs = cluster.run("scontrol", "show", "job", (project.root / "mine.txt").read_text().strip())
    for shown in ("TimeLimit=00:01:00", "MinMemoryCPU=77M", "NtasksPerN:B:S:C=2:", "gpu:1"):
        assert shown in theirs


def test_a_job_that_would_never_start_leaves_a_gap_with_slurms_reason(on_cluster, cluster):
    project = on_cluster()
    project.study(STARTUP)
    project.build()
    cluster.run("scontrol", "update", "PartitionName=main", "MaxTime=200")
    try:
        too_long = ("--set-resources", "measure:runtime=300")
        output = project.snakemake(*PROFILE, TABLE, *too_long, status=1)
    finally:
        cluster.run("scontrol", "update", "PartitionName=main", "MaxTime=INFINITE")
    # Slurm's two schedulers name it differently.
    reason = "never start the job: Partition(TimeLimit|Config).\n.*`walltime`"
    assert re.search(reason, output.partition("Tare: study")[2])
    assert not cluster.jobs() and project.table()[0]["n"] == "0"


def test_a_profile_with_snakemakes_own_slurm_executor_works(on_cluster):
    project = on_cluster()
    osu = {"benchmark": "osu", "max_size": 64, "iterations": 5, "rounds": 1, "nodes": 2}
    project.study(osu, runtimes=["charliecloud"])
    project.site(mpi={"variables": FABRIC})
    theirs = ("--executor=slurm", "--slurm-init-seconds-before-status-checks=1")
    project.measure(TABLE, *theirs, "--slurm-status-command=squeue")
    (record,) = project.records()
    assert sorted(record["allocation"]["hosts"]) == list(NODES)
    assert record["mpi"]["runtime"]["size"] == 2

    project.write("a$(touch hit).yaml", "")
    config = ("--config", "blocks=2", "site_file=a$(touch hit).yaml")
    assert "executor: tare" in project.snakemake(*PROFILE, *theirs, *config, status=2)
    assert not (project.root / "hit").exists()


def test_gpus_are_requested_and_a_case_that_slurm_refuses_costs_only_itself(on_cluster, cluster):
    project = on_cluster()
    project.study(STARTUP, {**STARTUP, "name": "one", "gpus": 1}, {**STARTUP, "gpus": 3})
    summary = project.measure(TABLE, status=1).partition("Tare: study")[2]
    assert "Slurm would refuse its job" in summary and "--gres=gpu:3" in summary
    assert [record["case"] for record in project.records()] == ["startup rounds=1"]
    # Slurm gives it a GPU that is only a count, so the witness finds none.
    (failed,) = [each for each in project.evidence() if each.get("case") == "one"]
    assert "GPU" in failed["cause"]
    assert "gpu:1" in cluster.run("scontrol", "show", "job", failed["allocation"]["slurm_job"])
