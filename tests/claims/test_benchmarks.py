"""The benchmarks and the MPI profile that the papers' claims need.

scripts/smoke_studies.sh runs postgres and hpcc_node, whose images take too long to build here.
"""

import subprocess

import pytest

from support.project import need_programs
from tare.analysis.rows.mpi_profile import profile_readings
from tare.base.errors import TareError
from tare.benchmarks.catalog import benchmark_named
from tare.benchmarks.contract import Setting, Workload
from tare.machine import NodeSize
from tare.measure.mpi_profile import mean_seconds

PGBENCH = """\
pgbench (18.6)
number of transactions actually processed: 1204
number of failed transactions: 0 (0.000%)
latency average = 1.652 ms
initial connection time = 9.113 ms
tps = 1210.653753 (without initial connection time)
"""


def workload_of(name, **given):
    usual = {key: schema["default"] for key, schema in benchmark_named(name).parameters.items()}
    return Workload(usual | given, threads=2)


def run_on_host(name, folder, **given):
    need_programs("gcc")
    benchmark, workload = benchmark_named(name), workload_of(name, **given)
    (program,) = benchmark.recipe.programs
    subprocess.run(["gcc", program.source, "-o", folder / name, *program.flags], check=True)
    _, *words = benchmark.command(workload, Setting(folder, NodeSize())).argv
    output = subprocess.check_output([folder / name, *words], cwd=folder, text=True)
    cut_off = output[: output.rindex("\n", 0, -1)]
    assert benchmark.read(workload, {"stdout": cut_off}).error
    parsed = benchmark.read(workload, {"stdout": output})
    return {(each.metric.name, each.point): each.value for each in parsed.readings}


def test_dgemm_checks_its_product_with_blocks_that_do_not_divide_the_matrix(tmp_path):
    values = run_on_host("dgemm", tmp_path, order=100, min_block=12, max_block=95)
    loss = values.pop(("worst_block_loss", ""))
    assert list(values) == [("dgemm", f"block={size}") for size in (12, 24, 48)]
    assert min(values.values()) == pytest.approx(max(values.values()) * (1 - loss / 100))


def test_dgemm_refuses_blocks_larger_than_the_matrix():
    with pytest.raises(TareError, match="order 100 has no blocks from 16 to 512"):
        benchmark_named("dgemm").check(workload_of("dgemm", order=100))


def test_the_file_server_reads_and_writes_within_its_blogs(tmp_path):
    values = run_on_host("fileserver", tmp_path, time=0.05, readers=3, blogs=2)
    assert values["reads", ""] > 0 and values["writes", ""] > 0
    assert len(list(tmp_path.glob("blog-*/*"))) == 2 * 50 * 3


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (PGBENCH, ""),
        (PGBENCH.replace("transactions: 0", "transactions: 7"), "7 transactions failed"),
        (PGBENCH.partition("tps")[0], "pgbench's rate"),
    ],
)
def test_pgbench_counts_only_if_it_ended_and_nothing_failed(text, error):
    parsed = benchmark_named("postgres").read(workload_of("postgres"), {"stdout": text})
    assert error in parsed.error
    assert [each.value for each in parsed.readings] == ([] if error else [1210.653753, 1.652])


def test_a_profile_is_the_mean_over_ranks_and_the_sum_over_a_suites_programs():
    first = (
        "MPI_Send 2000000000e-9\ntotal 3000000000e-9\nMPI_Recv 1000000000e-9\ntotal 1000000000e-9\n"
    )
    profile = mean_seconds([first, "MPI_Recv 3000000000e-9\ntotal 4000000000e-9\n"], 2)
    values = {r.point or r.metric.name: r.value for r in profile_readings({"profile": profile})}
    split = {"profile_compute": 1, "profile_mpi": 3, "profile_mpi_share": 75}
    assert values == {**split, "MPI_Recv": 2, "MPI_Send": 1}
    with pytest.raises(TareError, match="1 of 2 ranks left a profile"):
        mean_seconds([first, ""], 2)


@pytest.mark.slow
def test_each_side_gets_a_profile_from_a_run_that_is_not_timed(project):
    case = {"benchmark": "osu", "test": "allreduce", "max_size": 64, "iterations": 5}
    project.study({**case, "rounds": 1, "profile": True})
    project.snakemake("results/test/tables/overhead.tsv")
    (record,) = project.records()
    timed = [" ".join(run["command"]) for run in record["runs"] if run["role"] == "timed"]
    assert len(timed) == 2 and not any("tare-profile" in command for command in timed)
    rows = {row["point"] or row["metric"]: row for row in project.table()}
    for side in ("native", "value"):
        assert 0 < float(rows["MPI_Allreduce"][side]) < float(rows["profile_mpi"][side])
        assert 0 < float(rows["profile_mpi_share"][side]) < 100
    assert rows["profile_mpi"]["verdict"] == "descriptive"
