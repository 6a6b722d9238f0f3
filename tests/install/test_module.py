"""Tare as a module of somebody else's workflow."""

import pytest

from support.project import job_counts

pytestmark = pytest.mark.slow

MODULE = """
from tare import layout

module overhead:
    snakefile:
        str(layout.SNAKEFILE)
    config:
        {"study": "inner"}
"""
OWN_RULES = """
use rule * from overhead as tare_*

use rule overhead from overhead as tare_overhead with:
    priority: 1

rule copy:
    default_target: True
    input:
        "results/inner/tables/overhead.tsv",
    output:
        "mine.tsv",
    shell:
        "cp {input} {output}"

onstart:
    print("their start")

onsuccess:
    print("their end")
"""


def _use_as_module(project, rules):
    (project.root / "Snakefile").unlink()
    project.write("Snakefile", MODULE + rules)
    project.study({"benchmark": "startup", "rounds": 1}, file="inner", blocks=3)


def test_a_module_measures_beside_the_users_rules_and_handlers(project):
    _use_as_module(project, OWN_RULES)
    output = project.snakemake()
    assert "their start" in output and "their end" in output
    assert len(project.records()) == 3
    assert "control" in (project.root / "mine.tsv").read_text()
    assert not list(project.root.glob("results/.calls/*/plan.pickle"))


def test_a_bare_module_as_the_catalog_deploys_it_makes_the_whole_study(project):
    _use_as_module(project, "use rule * from overhead\n")
    output = project.snakemake("--dry-run")
    assert (job_counts(output)["measure"], job_counts(output)["study_report"]) == (3, 1)
