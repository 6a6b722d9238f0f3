"""Which blocks a call measures, and in which batches.

Snakemake tells of its targets one at a time. Each target that needs comparisons which no earlier
one did starts a wave, so a whole study is one wave. With `blocks: auto` a wave goes on after each
look, with batches for the comparisons that are not decided yet.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tare.call.folder import Call, read_json
from tare.files import replace_text
from tare.store.progress import ComparisonProgress, Progress
from tare.study.batches import Batch, pack
from tare.study.looks import with_looks
from tare.study.plan import Block, Comparison, Plan


@dataclass
class Wave:
    number: int
    comparisons: Sequence[Comparison]
    # The batches before the first look, those before the second, and so on.
    steps: list[list[Batch]] = field(default_factory=list)


class Waves:
    def __init__(self, call: Call, plan: Plan | None = None) -> None:
        self.call, self.plan = call, plan or call.plan
        self.waves: list[Wave] = []
        self.batches: list[Batch] = []
        # All by the comparison's id.
        self.asked_for: dict[str, Comparison] = {}
        self._wave_of: dict[str, Wave] = {}
        self._batches_of: dict[str, list[Batch]] = {}
        self._batched: set[tuple[str, int]] = set()

    @cached_property
    def progress(self) -> Progress:
        """As it was when the call began."""
        return Progress(self.plan)

    @cached_property
    def pending(self) -> dict[str, ComparisonProgress]:
        """Those with blocks to measure, or with a look to take."""
        if not self.plan.measure:
            return {}
        found = (*self.progress.to_measure(), *self.progress.to_look_at())
        return {each.comparison.id: each for each in found}

    def _add_step(self, wave: Wave, missing: Iterable[Block]) -> None:
        """A block that has failed in this call waits for the next."""
        # Twins share their blocks.
        distinct = {(block.comparison.id, block.number): block for block in missing}
        blocks = [block for key, block in distinct.items() if key not in self._batched]
        node = self.progress.site_state.node_size()
        wave.steps.append(batches := pack(blocks, self.plan.site, node, len(self.batches) + 1))
        self.batches += batches
        for batch in batches:
            for block in batch.blocks:
                self._batched.add((block.comparison.id, block.number))
                self._batches_of.setdefault(block.comparison.id, []).append(batch)
        work = {
            "waves": [[each.id for each in wave.comparisons] for wave in self.waves],
            "batches": [[(b.comparison.id, b.number) for b in it.blocks] for it in self.batches],
        }
        replace_text(self.call.work_file, json.dumps(work))

    def is_left_aside(self, comparison: Comparison) -> bool:
        """Whether it has blocks to measure that no target has asked for so far."""
        return comparison.id in self.pending and comparison.id not in self._wave_of

    def want(self, comparisons: Sequence[Comparison]) -> None:
        self.asked_for |= {comparison.id: comparison for comparison in comparisons}
        if new := list(filter(self.is_left_aside, comparisons)):
            self.waves.append(wave := Wave(len(self.waves) + 1, new))
            self._wave_of |= {comparison.id: wave for comparison in new}
            self._add_step(wave, (b for c in new for b in self.pending[c.id].missing))

    def _last_look(self, wave: Wave, await_look: Callable[[int, int], object]) -> Path:
        number = 1
        while True:
            await_look(wave.number, number)
            going_on = read_json(look := self.call.look(wave.number, number))["go_on"]
            if not going_on:
                return look
            if len(wave.steps) == number:
                grown = (c for c in with_looks(self.plan).comparisons if c.id in going_on)
                self._add_step(wave, (b for c in grown for b in ComparisonProgress.of(c).missing))
            number += 1

    def awaited(
        self, comparisons: Sequence[Comparison], await_look: Callable[[int, int], object]
    ) -> list[Path]:
        """What exists once these are measured. `await_look` raises until that look has run."""
        self.want(comparisons)
        files: dict[Path | Batch, None] = {}
        for comparison in (each for each in comparisons if each.id in self.pending):
            if comparison.is_auto:
                files[self._last_look(self._wave_of[comparison.id], await_look)] = None
            else:
                files |= dict.fromkeys(self._batches_of[comparison.id])
        return [self.call.receipt(each) if isinstance(each, Batch) else each for each in files]

    def before_look(self, wave: int, number: int) -> list[Path]:
        earlier = self.call.look(wave, number - 1) if number > 1 else self.call.frozen_plan
        return [*map(self.call.receipt, self.waves[wave - 1].steps[number - 1]), earlier]

    def turn_before(self, batch: Batch) -> list[Path]:
        """Jobs on a shared storage would slow each other, so each waits for the one before."""
        if not (self.plan.site.uses_slurm and batch.is_on_shared_storage):
            return []
        earlier = (b for b in reversed(self.batches[: batch.number - 1]) if b.is_on_shared_storage)
        return [self.call.receipt(last)] if (last := next(earlier, None)) else []
