"""Which blocks a call measures, and in which batches.

Snakemake tells of its targets one at a time. Each target that needs comparisons which no earlier
one did starts a wave, so a whole study is one wave. With `blocks: auto` a wave goes on after each
look, with batches for the comparisons that are not decided yet.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tare.base.errors import TareError
from tare.records.progress import ComparisonProgress, Progress
from tare.run.folder import Call, listed, read_json
from tare.study.arms import diagnosing_record
from tare.study.batches import Batch, pack
from tare.study.plan import Comparison


@dataclass
class Wave:
    number: int
    comparisons: Sequence[Comparison]
    # The batches before the first look, those before the second, and so on.
    steps: list[list[Batch]] = field(default_factory=list)


class Waves:
    def __init__(self, call: Call) -> None:
        self.call, self.plan = call, call.plan
        self.waves: list[Wave] = []
        self.batches: dict[int, Batch] = {}
        # All by the comparison's id.
        self.asked_for: dict[str, Comparison] = {}
        self._wave_of: dict[str, Wave] = {}
        self._batches_of: dict[str, list[Batch]] = {}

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

    def _add_step(self, wave: Wave, batches: list[Batch]) -> None:
        wave.steps.append(batches)
        for batch in batches:
            self.batches[batch.number] = batch
            for block in batch.blocks:
                self._batches_of.setdefault(block.comparison.id, []).append(batch)

    def as_json(self) -> str:
        """For the jobs, before any look."""
        waves = [[each.id for each in wave.comparisons] for wave in self.waves]
        return json.dumps({"waves": waves, "batches": listed(self.batches.values())})

    def is_left_aside(self, comparison: Comparison) -> bool:
        """Whether it has blocks to measure that no target has asked for so far."""
        return comparison.id in self.pending and comparison.id not in self._wave_of

    def want(self, comparisons: Sequence[Comparison]) -> None:
        self.asked_for |= {comparison.id: comparison for comparison in comparisons}
        if new := list(filter(self.is_left_aside, comparisons)):
            if self.call.work_file.exists():
                raise TareError(
                    "a checkpoint of your workflow asks for more of Tare's results than at first.",
                    "make all of them inputs of a rule before that checkpoint.",
                )
            self.waves.append(wave := Wave(len(self.waves) + 1, new))
            self._wave_of |= {comparison.id: wave for comparison in new}
            missing = (block for each in new for block in self.pending[each.id].missing)
            node = self.progress.site_state.node_size()
            self._add_step(wave, pack(missing, self.plan.site, node, len(self.batches) + 1))

    def _last_look(self, wave: Wave, await_look: Callable[[int, int], object]) -> Path:
        number = 1
        while True:
            await_look(wave.number, number)
            look = self.call.look(wave.number, number)
            if len(wave.steps) == number:
                if not (decided := read_json(look)).get("go_on"):
                    return look
                self._add_step(wave, self.call.batches_in(decided))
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

    def diagnoses_for(self, batch: Batch) -> list[Path]:
        """An arm's job waits for the block that chooses its changes."""
        wanted = {diagnosing_record(block.comparison) for block in batch.blocks} - {None}
        earlier = (each for each in self.batches.values() if wanted and each.number < batch.number)
        return [
            self.call.receipt(each)
            for each in earlier
            if any(block.number == 1 and block.record in wanted for block in each.blocks)
        ]

    def turn_before(self, batch: Batch) -> list[Path]:
        """Jobs on a shared storage would slow each other, so each waits for the one before."""
        if not (self.plan.site.uses_slurm and batch.is_on_shared_storage):
            return []
        earlier = (self.batches.get(number) for number in range(batch.number - 1, 0, -1))
        last = next((each for each in earlier if each and each.is_on_shared_storage), None)
        return [self.call.receipt(last)] if last else []
