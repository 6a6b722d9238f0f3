"""`explain` through the real driver."""

import json

import pytest

from support.project import need_programs

pytestmark = pytest.mark.slow

EXPLANATION = "results/test/tables/explanation.tsv"
LOOP = {"benchmark": "syscalls", "name": "loop", "iterations": 100_000, "rounds": 1}


def costly_seccomp(project):
    """Podman's own filter costs too little to show in five blocks, so it gets a long one."""
    rules = [
        {"names": ["getppid"], "action": "SCMP_ACT_ERRNO"}
        | {"args": [{"index": 5, "value": n << 48 | 0x5EED, "op": "SCMP_CMP_EQ"}]}
        for n in range(1, 1000)
    ]
    profile = {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": rules}
    file = project.write("seccomp.json", json.dumps(profile))
    settings = project.write("containers.conf", f'[containers]\nseccomp_profile = "{file}"\n')
    project.environment["CONTAINERS_CONF"] = str(settings)


@pytest.mark.timed
def test_explain_finds_seccomp_and_a_planted_quota(new_project):
    need_programs("podman", "crun")
    project = new_project("root")
    costly_seccomp(project)
    variants = {"slow": {"runtime": "podman-crun", "flags": "--cpus=0.03"}}
    # Six rounds in five blocks are the thirty launches that a cure needs.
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
    # Five launches show the cost, and are too few to name its cure.
    assert rows["slow", "flag --cpus=0.03"]["verdict"] == "too-few"
    assert float(rows["slow", "flag --cpus=0.03"]["ci_low"]) > 2
    alone = {name: row["verdict"] for (_, name), row in rows.items() if row["part"] == "alone"}
    assert alone["a user namespace alone"] == "absent"
    assert "unconfirmed" not in alone.values()
