"""Under `blocks: auto`, a comparison takes few jobs."""

from dataclasses import replace
from itertools import pairwise

from tare.base.looks import LOOKS
from tare.machine import NodeSize
from tare.study.batches import pack

STUDY = """runtimes: [control]
blocks: auto
cases:
  - {benchmark: command, command: 'sleep {value}', value: [1, 2], run_time: 2s}
"""


def test_all_looks_take_twenty_jobs_and_the_first_a_job_for_each_block(plan_of):
    plan, sizes = plan_of(STUDY), []
    for before, look in pairwise((0, *LOOKS)):
        blocks = [b for c in plan.comparisons for b in replace(c, n_blocks=look).blocks[before:]]
        batches = pack(blocks, plan.site, NodeSize())
        assert sorted(b.id for each in batches for b in each.blocks) == sorted(b.id for b in blocks)
        sizes.append(len(batches))
    assert sizes == [10, 3, 3, 4]
