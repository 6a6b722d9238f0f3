"""The commands of docs/compare.md, as they are printed there."""

import re

import pytest

from ingest.test_other_tools import composite, perflogs, scan
from ingest.test_own_tables import LONG, WIDE, rows, wide
from parsers.samples import OSU
from support import manual

pytestmark = pytest.mark.slow

FILES = {
    "native.txt": wide("{native}"),
    "docker.txt": wide("{box}"),
    "timings.csv": LONG,
    "runs.csv": "environment,time_ms\n" + rows("{side},{time}").replace("native", "host"),
    "wide.csv": WIDE,
    "hyperfine.json": scan(["./solve -t {threads}", "box ./solve -t {threads}"], threads=[1, 2]),
    "composite.xml": composite("native", "box").replace("Native", "Bare Metal"),
    "perflogs/emmy/cpu/Sum.log": "".join(perflogs("4.10")),
    "slurm-1234.out": OSU,
    "logs/bare-1.out": OSU,
    "logs/apptainer-1.out": OSU.replace("1.25", "1.50"),
}


def run_section(project, heading):
    for name, text in FILES.items():
        project.write(name, text)
    text = manual.section("docs/compare.md", heading)
    commands = re.findall(r"^    ((?:tare|python|snakemake) .*)", text, re.M)
    return [project.run("bash", "-c", command) for command in commands]


def test_compare(project):
    first, _, *outputs = run_section(project, "Comparing tables")
    assert (project.root / "forest.pdf").stat().st_size
    assert len(outputs) == 5
    assert all(re.search(r"\t(10\.0|-9\.09)\d*\t", output) for output in (first, *outputs))


def test_import(project):
    *_, parsed = run_section(project, "Importing job logs")
    assert "latency\tsize=1\t1.25\tus" in parsed
    overhead = project.table(study="imported")
    assert float(overhead[0]["overhead_pct"]) == pytest.approx(20)
    again = project.tare("compare", "results/imported/tables/measurements.tsv")
    assert "\t".join(overhead[0][name] for name in ("native", "value", "overhead_pct")) in again
