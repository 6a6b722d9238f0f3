"""The benchmark and the runtime that the manual adds as examples really run."""

import re
import shutil

import pytest

from support import manual
from support.project import REPOSITORY, need_programs

_FILE = re.compile(r"^```\w+\n# (\S+)\n(.*?)^```$", re.M | re.S)


@pytest.mark.slow
def test_the_documented_benchmark_runs_under_the_documented_runtime(project):
    need_programs("bwrap")
    workflow = project.root / "workflow"
    workflow.unlink()
    shutil.copytree(REPOSITORY / "workflow", workflow)
    project.environment["PYTHONPATH"] = str(workflow)
    files = _FILE.findall(manual.page("docs/benchmarks.md") + manual.page("docs/runtimes.md"))
    assert len(files) == 3
    for name, content in files:
        project.write(name, content)

    settings = ("study=mine", "scale=smoke", "blocks=1")
    project.snakemake("results/mine/tables/overhead.tsv", "--config", *settings)

    [row] = [row for row in project.table(study="mine") if row["primary"] == "true"]
    assert (row["runtime"], row["metric"]) == ("bubblewrap", "throughput")
    [record] = project.record_files()
    assert "--ro-bind" in record.read_text()
    assert float(row["value"]) > 0 and float(row["native"]) > 0
