"""Made-up records of a user's command, on a site whose state a test chooses."""

from datetime import UTC, datetime, timedelta

import numpy as np

from tare.records import record
from tare.study.load import load_plan

CASE = {"benchmark": "command", "name": "wing", "program": "solver", "command": "solver wing.msh"}


def programs(version="1.0"):
    return {"solver": {"prefix": "/opt/solver", "version": version}}


def _content(block, seconds, day, state):
    each, host = block.comparison, state["hosts"][block.number % len(state["hosts"])]
    started = datetime.fromisoformat(day).replace(tzinfo=UTC) + timedelta(minutes=block.number)
    runs = [
        {"side": side, "role": "timed", "round": 1, "started": started.isoformat()}
        | {"command": [each.runtime.base, *each.runtime.flags, *state["words"]], "exit_code": 0}
        | {"started_ns": 0, "wall_ns": round(1e9 * value), "files": {}, "usage": {host: {}}}
        | {"stdout": state["output"].format(host=host), "stderr": ""}
        for side, value in zip(("native", "runtime"), seconds, strict=True)
    ]
    node = {"host": host, "cpu": state["cpu"], "architecture": "x86_64", "privilege": "none"}
    node |= {"kernel": state["kernel"], "governor": "", "usable_cpus": [0]}
    seen = [{"host": host, "uid": "48213"}]
    return {
        "case": each.case.name,
        "started": started.isoformat(),
        "finished": (started + timedelta(seconds=9)).isoformat(),
        "design": {"n_planned": each.n_blocks},
        "allocation": {
            "slurm_job": None,
            "hosts": [host],
            "nodes": [node | {"size": {"cpus": 1, "memory": 2**30}}],
        },
        "software": {"tare": "0.1", "runtime_version": "1.4", "runtime_digest": state["binary"]}
        | {"image_digest": "sha256:0", "payload_pins": "0", "inputs": {}},
        "workload": vars(each.case.workload),
        "witness": {"native": seen, "runtime": seen},
        "runs": runs,
        "flags": [],
    }


def plant(site, day="2026-01-01", overheads=(), native=1.0, **state):
    """Every block of the study in the working folder. `overheads` are by runtime, in percent."""
    usual = {"hosts": ["n1"], "cpu": "Test CPU", "kernel": "6.1", "binary": "a" * 64}
    state = usual | {"words": [], "output": ""} | state
    random = np.random.default_rng(list(site.encode()))
    for block in load_plan({"site": site}).blocks:
        factor = 1 + dict(overheads).get(block.comparison.runtime.name, 0) / 100
        seconds = native * random.normal(1, 0.003, 2) * [1, factor]
        content = _content(block, seconds, day, state)
        record.publish(block.record, record.new_record("paired", site, block.spec, **content))
