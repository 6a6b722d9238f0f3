"""Packs blocks into batches. One batch is one job."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise, zip_longest

from tare.base.looks import LOOKS
from tare.machine import NodeSize
from tare.study.arms import DIAGNOSED
from tare.study.case import Case
from tare.study.plan import Block
from tare.study.requests import STAGING_SECONDS, allowed_seconds, job_length, longest_seconds
from tare.study.site import Site

# Up to the first look each block has a job, and so a fresh allocation. In all that makes 20.
_JOBS_OF_LATER_LOOKS = (3, 3, 4)


@dataclass(frozen=True, eq=False)
class Batch:
    """Blocks under one runtime: one of each comparison, or several after its first look."""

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
        cases = len({block.comparison.id for block in self.blocks})
        if cases < len(self.blocks):
            of = self.blocks[0].comparison.case.name if cases == 1 else f"{cases} cases"
            return f"{len(self.blocks)} blocks of {of} under {self.runtime}{where}"
        return f"one block each of {len(self.blocks)} cases under {self.runtime}{where}"


def _is_shared(site: Site, case: Case) -> bool:
    return any(map(site.is_shared, case.storages))


def _share(block: Block) -> tuple[int, int]:
    """Blocks of a comparison with the same share go into one job, as far as that has room."""
    if block.comparison.is_auto:
        for (before, look), jobs in zip(pairwise(LOOKS), _JOBS_OF_LATER_LOOKS, strict=True):
            if before < block.number <= look:
                return look, (block.number - before - 1) * jobs // (look - before)
    return 0, block.number


def _layers(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Each comparison's first share of those given, then each one's second, and so on."""
    shares: dict[str, dict[tuple[int, int], dict[int, Block]]] = {}
    for block in blocks:
        # Twins share their blocks.
        own = shares.setdefault(block.comparison.id, {})
        own.setdefault(_share(block), {})[block.number] = block
    for layer in zip_longest(*(own.values() for own in shares.values())):
        yield [block for share in filter(None, layer) for block in share.values()]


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
    # These wait for a first block, which chooses their changes.
    packed.sort(key=lambda held: any(DIAGNOSED in block.comparison.design for block in held))
    return [Batch(number, held) for number, held in enumerate(packed, first_number)]
