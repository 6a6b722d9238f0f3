"""The benchmark and the runtime in docs/examples really run."""

import shutil

import pytest

from support.project import REPOSITORY, need_programs


@pytest.mark.slow
def test_the_documented_benchmark_runs_under_the_documented_runtime(project):
    need_programs("bwrap")
    workflow = project.root / "workflow"
    workflow.unlink()
    shutil.copytree(REPOSITORY / "workflow", workflow)
    project.environment["PYTHONPATH"] = str(workflow)
    shutil.copy(REPOSITORY / "docs/examples/checksum.py", workflow / "tare/benchmarks")
    shutil.copy(REPOSITORY / "docs/examples/bubblewrap.py", workflow / "tare/runtimes")
    project.study({"benchmark": "checksum", "size": "256M"}, runtimes=["bubblewrap"])

    project.snakemake("results/test/tables/overhead.tsv", "--config", "scale=smoke")

    [row] = [row for row in project.table() if row["primary"] == "true"]
    assert (row["runtime"], row["metric"]) == ("bubblewrap", "throughput")
    [record] = project.record_files()
    assert "--ro-bind" in record.read_text()
    assert float(row["value"]) > 0 and float(row["native"]) > 0
