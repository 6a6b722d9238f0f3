"""The core benchmarks really run, natively and in a container, on one machine."""

import shutil

import pytest

from support.project import need_programs
from tare.base.hashing import sha256_of

pytestmark = pytest.mark.slow

SHARED_MEMORY = "shared memory within a node"
ONCE, WHOLE = {"rounds": 1}, {"pairing": "whole"}
FIO = {"benchmark": "fio", "size": "8M", "files": 500, **ONCE}
WATER = {"benchmark": "gromacs", "atoms": 3000, "steps": 100, **ONCE}
CASES = {
    "stream": {"benchmark": "stream", "threads": "all", "repetitions": 2, **ONCE},
    "water": {**WATER, "threads": 2, "domains": 2},
    "crowded": {**WATER, "threads": 2, "cpus": 1, "domains": 0, "steps": 20, **WHOLE},
    "protein": {**WATER, "system": "protein", "threads": 2, "steps": 20, **WHOLE},
    "water mpi": {**WATER, "ranks_per_node": 2},
    "fio": {**FIO, "operation": ["read", "randwrite", "create", "stat", "delete"]},
    "fio sync": {**FIO, "direct": True, "fsync": 2},
    "fio ranks": {**FIO, "ranks_per_node": 2},
    "osu": {"benchmark": "osu", "test": "suite", "max_size": "4k", "iterations": 5, **ONCE},
    "osu podman": {
        **{"benchmark": "osu", "max_size": "1M", "iterations": 5, **ONCE},
        "runtimes": ["podman-runc"],
    },
    "lifecycle": {"benchmark": "lifecycle", "alive": 3, **ONCE},
    "pipeline": {"benchmark": "pipeline", "samples": 3, "reads": 200, "threads": 2, **ONCE},
}


@pytest.fixture(scope="module")
def measured(new_project):
    need_programs("ch-run", "ch-convert", "podman", "runc")
    project = new_project()
    project.study(*({"name": n, **case} for n, case in CASES.items()), runtimes=["charliecloud"])
    project.snakemake("results/test/tables/overhead.tsv")
    return project


def rows_of(project, case):
    return {row["metric"]: row for row in project.table() if row["case"] == case}


def record_of(project, case):
    return next(record for record in project.records() if record["case"] == case)


@pytest.mark.parametrize(
    ("case", "metrics"),
    [
        ("stream", "copy scale add triad"),
        ("water", "performance hours_per_ns core_time wall_time"),
        ("protein", "performance"),
        ("water mpi", "performance"),
        ("fio operation=read", "read_bw read_iops"),
        ("fio operation=randwrite", "write_bw write_iops"),
        ("fio operation=create", "file_create"),
        ("fio operation=stat", "file_stat"),
        ("fio operation=delete", "file_delete"),
        ("fio sync", "write_bw sync_lat_mean"),
        ("fio ranks", "write_bw"),
        ("osu", "latency bw bibw allreduce alltoall scatter gather wall_time"),
        ("lifecycle", "start stop memory_per_container image_size"),
        ("pipeline", "step total mapped_reads"),
    ],
)
def test_both_sides_give_the_metrics(measured, case, metrics):
    rows = rows_of(measured, case)
    for metric in metrics.split():
        assert float(rows[metric]["native"]) > 0
        assert float(rows[metric]["value"]) > 0


def test_domains_give_imbalance_and_waiting_time(measured):
    rows = rows_of(measured, "water")
    assert rows["load_imbalance"]["verdict"] == rows["waiting_time"]["verdict"] == "descriptive"


def test_more_threads_than_cpus_are_flagged_and_share_the_input(measured):
    crowded, water = record_of(measured, "crowded"), record_of(measured, "water")
    assert "oversubscribed" in crowded["flags"]
    assert "oversubscribed" not in water["flags"]
    assert crowded["software"]["inputs"] == water["software"]["inputs"] != {}


def test_stream_arrays_are_four_times_the_cache(measured):
    record = record_of(measured, "stream")
    cache = record["allocation"]["nodes"][0]["size"]["last_level_cache"]
    assert f"Array size = {4 * cache // 8} " in record["runs"][-1]["stdout"]


@pytest.mark.parametrize("case", ["osu", "osu podman", "water mpi"])
def test_ranks_on_one_machine_keep_their_shared_memory(measured, case):
    record = record_of(measured, case)
    for world in record["mpi"].values():
        assert [each.replace(" (UCX)", "") for each in world["transport"]] == [SHARED_MEMORY]
    assert "no-shared-memory" not in record["flags"]


def test_each_rank_of_fio_leaves_a_report(measured):
    files = record_of(measured, "fio ranks")["runs"][-1]["files"]
    assert sorted(files) == ["rank-0/report.json", "rank-1/report.json"]


def test_a_users_own_run_input_is_taken(measured, new_project):
    project = new_project()
    wanted = record_of(measured, "water")["software"]["inputs"]["md.tpr"]
    for made in measured.root.glob("resources/inputs/gromacs-*/md.tpr"):
        if sha256_of(made) == wanted:
            shutil.copy(made, project.root / "my system.tpr")
    project.study({"benchmark": "gromacs", "input": "my system.tpr", "steps": 20, **ONCE, **WHOLE})
    project.snakemake("results/test/tables/overhead.tsv")

    assert project.records()[0]["software"]["inputs"] == {"md.tpr": wanted}
