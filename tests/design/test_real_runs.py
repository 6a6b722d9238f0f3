"""`explain` and a budgeted plan, through the real driver."""

import json

import pytest

from design.planted import comparisons, plant
from support.project import need_programs
from tare.machine import node_name

pytestmark = pytest.mark.slow

EXPLANATION = "results/test/tables/explanation.tsv"
OVERHEAD = "results/test/tables/overhead.tsv"
LOOP = {"benchmark": "syscalls", "name": "loop", "iterations": 100_000, "rounds": 1}


def costly_seccomp(project):
    """Podman's own filter costs too little to show on a busy machine, so it gets a long one."""
    rules = [
        {"names": ["getppid"], "action": "SCMP_ACT_ERRNO"}
        | {"args": [{"index": 5, "value": n << 48 | 0x5EED, "op": "SCMP_CMP_EQ"}]}
        for n in range(1, 1000)
    ]
    profile = {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": rules}
    file = project.write("seccomp.json", json.dumps(profile))
    settings = project.write("containers.conf", f'[containers]\nseccomp_profile = "{file}"\n')
    project.environment["CONTAINERS_CONF"] = str(settings)


def test_explain_finds_seccomp_and_a_planted_quota(new_project):
    need_programs("podman", "crun")
    project = new_project("root")
    costly_seccomp(project)
    # Far below the share of a CPU that native gets on an overloaded machine.
    variants = {"slow": {"runtime": "podman-crun", "flags": "--cpus=0.03"}}
    # The filter only doubles the time, so it takes several rounds to show on a busy machine.
    filtered = LOOP | {"explain": True, "rounds": 6, "iterations": 50_000}
    throttled = LOOP | {
        "explain": True,
        "name": "short",
        "iterations": 20_000,
        "runtimes": ["slow"],
    }
    project.study(filtered, throttled, runtimes=["podman-crun"], blocks=5, variants=variants)
    project.snakemake(EXPLANATION)
    rows = {(row["runtime"], row["factor"]): row for row in project.table("explanation")}

    assert rows["podman-crun", "seccomp"]["verdict"] == "costs"
    assert rows["podman-crun", "seccomp"]["evidence"] == "the witness saw seccomp change"
    assert rows["slow", "flag --cpus=0.03"]["cure"] == "drop --cpus=0.03"
    alone = {name: row["verdict"] for (_, name), row in rows.items() if row["part"] == "alone"}
    assert alone["a user namespace alone"] == "absent"
    assert "unconfirmed" not in alone.values()


def test_the_workflow_runs_a_budgeted_plan(here, tare):
    here.study(LOOP, blocks=5)
    plant(comparisons()["control"], overhead_pct=1, noise=0.01, host=node_name())
    tare("plan", "--budget", "1h")
    # The planted pilot is from a made-up machine.
    here.snakemake(OVERHEAD, "--config", "accept_drift=true")
    (row,) = [row for row in here.table() if row["primary"] == "true"]

    assert (row["n"], row["n_planned"], row["interval"]) == ("7", "7", "two-stage")
    assert "topped-up" not in row["flags"]
    assert here.records()[-1]["design"] == {"n_planned": 7, "pilot": [1, 2, 3, 4, 5]}
