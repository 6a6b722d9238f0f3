"""How blocks are packed into jobs."""

from collections import Counter

import pytest

from tare.machine import NodeSize
from tare.study.batches import pack
from tare.study.load import load_plan
from tare.study.requests import STAGING_SECONDS, batch_request, job_length, longest_seconds

NODE = NodeSize()
TWELVE = {"benchmark": "command", "command": "x {value}", "value": [*range(12)], "run_time": "1min"}


@pytest.fixture
def plan_of(project, monkeypatch):
    monkeypatch.chdir(project.root)

    def load(*cases, label="cluster", **site):
        project.study(*cases, runtimes=["control", "apptainer"], blocks=5)
        project.site(account="physics", **site)
        return load_plan({"scheduler": "slurm", "site": label})

    return load


def batches_of(plan, blocks=None):
    """With the checks that hold for every packing."""
    blocks = plan.blocks if blocks is None else blocks
    batches = pack(blocks, plan.site, NODE)
    assert Counter(block for batch in batches for block in batch.blocks) == Counter(blocks)
    assert [batch.number for batch in batches] == list(range(1, len(batches) + 1))
    for batch in batches:
        own = [block.comparison for block in batch.blocks]
        assert len(set(own)) == len(own)
        assert {(c.runtime.name, c.case.workload.nodes) for c in own} == {
            (batch.runtime, batch.nodes)
        }
    return batches


def order(batches):
    return [[block.id for block in batch.blocks] for batch in batches]


def test_the_order_is_seeded_and_differs_between_jobs_and_sites(plan_of):
    short = {**TWELVE, "run_time": "5s"}
    batches = batches_of(plan_of(short))
    assert [len(batch.blocks) for batch in batches] == [12] * 10
    assert [batch.blocks[0].number for batch in batches] == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
    assert len({tuple(b.comparison.case.name for b in batch.blocks) for batch in batches}) == 10
    assert order(batches) == order(batches_of(plan_of(short)))
    assert order(batches) != order(batches_of(plan_of(short, label="other")))


@pytest.mark.parametrize(("length", "jobs"), [("4h", 10), ("1h", 40), ("1min", 120)])
def test_job_length_splits_batches_and_our_timeout_comes_before_slurms(plan_of, length, jobs):
    plan = plan_of(TWELVE, job_length=length)
    batches = batches_of(plan)
    assert len(batches) == jobs
    for batch in batches:
        cases = [block.comparison.case for block in batch.blocks]
        limit = 60 * batch_request(cases, NODE, job_length(plan.site)).minutes
        assert limit <= job_length(plan.site) or len(cases) == 1
        for hanging in cases:
            others = sum(case.block_seconds(NODE) for case in cases if case is not hanging)
            assert STAGING_SECONDS + others + longest_seconds(hanging, NODE) <= limit


def test_other_node_counts_and_shared_storage_get_jobs_of_their_own(plan_of):
    plan = plan_of(
        {"benchmark": "stream"},
        {"benchmark": "fio", "size": "8M", "storage": ["local", "work"]},
        {"benchmark": "osu", "nodes": 2},
        storages={"work": "/work-storage"},
    )
    kinds = Counter((b.nodes, b.is_on_shared_storage, len(b.blocks)) for b in batches_of(plan))
    assert kinds == {(1, False, 2): 10, (1, True, 1): 10, (2, False, 1): 10}


def test_gaps_with_different_block_numbers_share_a_job(plan_of):
    plan = plan_of(TWELVE)
    control = [each for each in plan.comparisons if each.runtime.name == "control"]
    gaps = [each.blocks[number] for number, each in enumerate(control[:5])]
    assert len(batches_of(plan, gaps)) == 1
    assert batches_of(plan, []) == []
