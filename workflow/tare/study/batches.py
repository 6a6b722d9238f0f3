"""Packs blocks into batches. One batch is one job."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from tare.machine import NodeSize
from tare.study.case import Case
from tare.study.plan import Block
from tare.study.requests import STAGING_SECONDS, allowed_seconds, job_length, longest_seconds
from tare.study.site import Site


@dataclass(frozen=True, eq=False)
class Batch:
    """At most one block of each comparison, so that a comparison's blocks stay independent."""

    number: int
    blocks: Sequence[Block]

    @property
    def runtime(self) -> str:
        return self.blocks[0].comparison.runtime.name

    @property
    def nodes(self) -> int:
        return self.blocks[0].comparison.case.workload.nodes

    @property
    def is_on_shared_storage(self) -> bool:
        first = self.blocks[0].comparison
        return _is_shared(first.site, first.case)

    def __str__(self) -> str:
        where = f" on {self.nodes} nodes" if self.nodes > 1 else ""
        where += ", shared storage" if self.is_on_shared_storage else ""
        if len(self.blocks) == 1:
            return f"{self.blocks[0]}{where}"
        return f"one block each of {len(self.blocks)} cases under {self.runtime}{where}"


def _is_shared(site: Site, case: Case) -> bool:
    return any(map(site.is_shared, case.storages))


def _layers(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Each comparison's first block of those given, then each one's second, and so on."""
    by_comparison: dict[str, list[Block]] = {}
    for block in blocks:
        by_comparison.setdefault(block.comparison.id, []).append(block)
    for depth in range(max(map(len, by_comparison.values()), default=0)):
        yield [own[depth] for own in by_comparison.values() if depth < len(own)]


def pack(blocks: Iterable[Block], site: Site, node: NodeSize, first_number: int = 1) -> list[Batch]:
    """In the order of submission, which is seeded, like that of the blocks in each."""
    room = job_length(site) - STAGING_SECONDS

    @cache
    def times(case: Case) -> tuple[float, float]:
        """Its share of the job, and what it needs on top of that if it hangs."""
        allowed = allowed_seconds(case, node)
        return allowed, longest_seconds(case, node) - allowed

    @cache
    def shape(case: Case) -> tuple[int, int, bool]:
        return case.workload.nodes, case.gpus, _is_shared(site, case)

    def kind(block: Block) -> tuple[str, int, int, bool]:
        return block.comparison.runtime.name, *shape(block.comparison.case)

    def split(alike: Iterable[Block]) -> Iterator[list[Block]]:
        held: list[Block] = []
        used = spare = 0.0
        for block in alike:
            share, on_top = times(block.comparison.case)
            if held and used + share + max(spare, on_top) > room:
                yield held
                held, used, spare = [], 0, 0
            held.append(block)
            used, spare = used + share, max(spare, on_top)
        yield held

    packed: list[list[Block]] = []
    for layer in _layers(blocks):
        shuffle = random.Random(f"{site.label} {layer[0].number}").shuffle
        shuffle(layer)
        jobs = [job for _, alike in groupby(sorted(layer, key=kind), kind) for job in split(alike)]
        shuffle(jobs)
        packed += jobs
    return [Batch(number, held) for number, held in enumerate(packed, first_number)]
