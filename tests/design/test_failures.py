"""A failure stays counted after its block is filled, unless it says nothing about the runtime."""

import pytest

from design.planted import comparisons, plant, primary_row
from tare.base.errors import TareError
from tare.records.evidence import store_evidence
from tare.run.slurm.queue import stopped

pytestmark = pytest.mark.slow

RUNNING = {"allocation": {"host": "n1", "pid": 7}}
FAILED = TareError("it failed.")


def ended(side, role="timed", exit_code=1, seconds=1):
    return {
        "runs": [{"side": side, "role": role, "exit_code": exit_code, "wall_ns": seconds * 10**9}]
    }


@pytest.fixture
def filled(here):
    here.study({"benchmark": "syscalls"}, blocks=30)
    plant(comparison := comparisons()["control"])
    return comparison


@pytest.mark.parametrize(
    ("error", "evidence", "counts"),
    [
        (FAILED, ended("runtime"), True),
        (FAILED, ended("runtime", "warm-up", None, seconds=9), True),
        (FAILED, ended("runtime", exit_code=None, seconds=0.5), False),  # native takes 1 s
        (FAILED, ended("runtime", exit_code=0), True),  # it printed no result
        (stopped("FAILED"), RUNNING, True),
        (stopped("OUT_OF_MEMORY"), RUNNING, True),
        (stopped("TIMEOUT"), RUNNING, True),
        (stopped("CANCELLED"), RUNNING, False),
        (stopped("NODE_FAIL"), RUNNING, False),
        (FAILED, ended("native"), False),
        (FAILED, ended("runtime", "witness", 0), False),  # the site has changed
        (FAILED, {}, False),  # a build
    ],
)
def test_which_failures_withhold(filled, error, evidence, counts):
    store_evidence(filled.blocks[3], error, evidence)
    row = primary_row(filled)
    assert (row.n_failed_launches, row.verdict) == (counts, "withheld" if counts else "equivalent")


@pytest.mark.parametrize(("side", "ratio"), [("runtime", 93 / 31), ("native", 31 / 93)])
def test_a_run_that_timed_out_counts_at_its_limit(filled, side, ratio):
    store_evidence(filled.blocks[3], FAILED, ended(side, exit_code=None, seconds=63))
    row = primary_row(filled)
    assert row.overhead_pct == pytest.approx(100 * (ratio - 1), rel=0.01)
    assert "timed-out" in row["flags"] and row.n_launches == 30


@pytest.mark.parametrize(("busy_blocks", "verdict"), [(1, "equivalent"), (15, "withheld")])
def test_a_busy_waiting_side_is_judged_over_all_blocks(here, busy_blocks, verdict):
    here.study({"benchmark": "syscalls"}, blocks=busy_blocks)
    plant(comparisons()["control"], idle_ns=20_000_000)
    plant(whole := comparisons(blocks=30)["control"], idle_ns=0)
    assert primary_row(whole).verdict == verdict
