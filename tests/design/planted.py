"""Records with chosen timings, for the tests that need to know the truth."""

import itertools
from datetime import UTC, datetime, timedelta

import numpy as np

from tare.analysis.overhead import overhead_table
from tare.analysis.rows.case_rows import case_rows
from tare.analysis.rows.frames import frames
from tare.records import record
from tare.records.progress import ComparisonProgress
from tare.study.load import load_plan

NATIVE = {
    "namespace.mnt": "mnt:[1]",
    "namespace.net": "net:[1]",
    "namespace.user": "user:[1]",
    "inode.scratch": "1:1",
    "status.Seccomp": "0",
    "status.Speculation_Store_Bypass": "thread vulnerable",
}
CONTAINED = {"namespace.mnt": "mnt:[2]"}
FILTERED = {"status.Seccomp": "2"}
MITIGATED = {"status.Speculation_Store_Bypass": "thread mitigated"}
_ticks = itertools.count()


def comparisons(**settings):
    """By runtime for a study of one case, else by case and runtime."""
    found = load_plan(settings).comparisons
    is_one_case = len({each.case for each in found}) == 1
    return {c.runtime.name if is_one_case else (c.case.name, c.runtime.name): c for c in found}


def plant_block(
    block,
    ratio,
    *,
    seen=None,
    flags=(),
    seconds=60,
    kernel="6.1",
    version="1.0",
    day="01-01",
    host="n1",
    design=None,
    idle_ns=None,
):
    comparison = block.comparison
    started = datetime.fromisoformat(f"2026-{day}").replace(tzinfo=UTC)
    started += timedelta(seconds=next(_ticks))
    # Equal readings would pass for a coarse clock.
    native_ns = 10**9 + 10 * block.number
    runs = [
        {
            "side": side,
            "role": "timed",
            "round": 1,
            "started_ns": 0,
            "exit_code": 0,
            "stderr": "",
            "files": {},
            "stdout": f"1000 iterations in {ns} ns",
        }
        | {"command": [comparison.runtime.base, *(flags or comparison.runtime.flags)]}
        | {"started": started.isoformat(), "wall_ns": ns, "load": 0}
        | ({} if idle_ns is None else {"idle_side_cpu_ns": idle_ns})
        for side, ns in (("native", native_ns), ("runtime", round(ratio * native_ns)))
    ]
    node = {"cpu": "Test CPU", "architecture": "x86_64", "kernel": kernel, "privilege": "root"}
    node |= {"governor": "", "usable_cpus": [0], "size": {"cpus": 1, "memory": 2**30}}
    content = {
        "case": comparison.case.name,
        "started": started.isoformat(),
        "finished": (started + timedelta(seconds=seconds)).isoformat(),
        "design": {"n_planned": comparison.n_blocks, **(design or comparison.design)},
        "allocation": {"slurm_job": None, "hosts": [host], "nodes": [node]},
        "software": {"tare": "0.1", "runtime_version": version, "inputs": {}}
        | {"image_digest": "sha256:0", "payload_pins": "0"},
        "workload": vars(comparison.case.workload),
        "witness": {"native": [NATIVE], "runtime": [NATIVE | (seen or {})]},
        "runs": runs,
        "flags": [],
        "pacing": {"stays_up": idle_ns is not None},
    }
    stored = record.new_record("paired", comparison.site.label, block.spec, **content)
    record.publish(block.record, stored)


def plant(comparison, overhead_pct=0, noise=0.002, **keys):
    """Fill the missing blocks. Their mean and standard deviation are exactly those given."""
    missing = [block for block in comparison.blocks if not block.record.exists()]
    errors = np.linspace(-1, 1, len(missing)) if len(missing) > 1 else np.zeros(len(missing))
    errors *= noise / (errors.std(ddof=1) if errors.any() else 1)
    for block, error in zip(missing, errors, strict=True):
        plant_block(block, (1 + overhead_pct / 100) * np.exp(error), **keys)


def primary_row(comparison):
    tables = frames(case_rows([ComparisonProgress.of(comparison)], {}))
    rows = overhead_table(tables["measurements"], tables["comparisons"])
    return rows[rows["primary"]].iloc[0]
