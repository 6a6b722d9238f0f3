"""Which jobs a call asks Snakemake for, and in which order.

Blocks go out in two waves, each behind a checkpoint. After the preflight come the first two
missing blocks of every comparison that can run; after those, the rest of each that did not fail
twice alike.
"""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from tare.errors import TareError
from tare.flow.admission import obstacle
from tare.flow.call import LIKE_FAILURES_TO_STOP, Call, read_json
from tare.images.recipe import Image
from tare.store.progress import ComparisonProgress, Progress
from tare.store.site_state import SiteState
from tare.study.case import Case
from tare.study.plan import Block, Comparison
from tare.study.requests import Request, request_for
from tare.study.site import expanded
from tare.study.trial import trial_image

_DEFAULTS = {"nodes": 1, "tasks": 1, "shared_storage": 0}


class Queue:
    def __init__(self, call: Call) -> None:
        self.call, self.plan = call, call.plan
        self._requests: dict[Case, Request] = {}
        # The comparisons whose records the call's targets need, and those of them with gaps.
        self.asked_for: dict[Comparison, None] = {}
        self.wanted: dict[Comparison, ComparisonProgress] = {}

    @cached_property
    def progress(self) -> Progress:
        """As it was when the call began."""
        return Progress(self.plan)

    @cached_property
    def _to_measure(self) -> dict[Comparison, ComparisonProgress]:
        pending = self.progress.to_measure() if self.plan.measure else []
        return {each.comparison: each for each in pending}

    def want(self, comparisons: Sequence[Comparison]) -> bool:
        """Note that a target needs these, and tell whether any of them has blocks to measure."""
        pending = {c: self._to_measure[c] for c in comparisons if c in self._to_measure}
        self.asked_for |= dict.fromkeys(comparisons)
        self.wanted |= pending
        return bool(pending)

    def runtimes_to_try(self) -> list[str]:
        return sorted({comparison.runtime.name for comparison in self.wanted})

    def obstacles(self) -> dict[Comparison, TareError]:
        preflight = read_json(self.call.preflight)
        found = {c: obstacle(c, preflight) for c in self.wanted} if preflight else {}
        return {comparison: error for comparison, error in found.items() if error}

    def admitted(self) -> list[ComparisonProgress]:
        obstacles = self.obstacles()
        return [each for comparison, each in self.wanted.items() if comparison not in obstacles]

    def files_to_build(self) -> list[str]:
        """Everything is built before the first block, so that no build runs beside one."""
        files: list[Path | None] = [self.call.preflight]
        for comparison in (each.comparison for each in self.admitted()):
            image, converted = comparison.image, comparison.runtime.kind.converted_file
            files += [image.root_filesystem, image.oci_archive, image.description]
            files += [image.file(converted) if converted else None, comparison.case.input_folder]
        return [str(file) for file in dict.fromkeys(files) if file]

    def _receipts(self, blocks: Iterable[Block]) -> list[str]:
        return [str(self.call.receipt(block)) for block in blocks]

    def first_wave(self) -> list[str]:
        admitted = self.admitted()
        return self._receipts(b for e in admitted for b in e.missing[:LIKE_FAILURES_TO_STOP])

    def receipts(self, await_checkpoint: Callable[[str], object]) -> list[str]:
        """`await_checkpoint` raises until that checkpoint has run; in a preview it does nothing."""
        await_checkpoint("preflight")
        self._requests.clear()
        admitted = self.admitted()
        if any(len(each.missing) > LIKE_FAILURES_TO_STOP for each in admitted):
            await_checkpoint("first_blocks")
        going_on = [each for each in admitted if not self.call.repeated_failure(each.comparison)]
        rest = (block for each in going_on for block in each.missing[LIKE_FAILURES_TO_STOP:])
        return [str(self.call.preflight), *self.first_wave(), *self._receipts(rest)]

    @cached_property
    def images(self) -> dict[str, Image]:
        images = [trial_image(self.plan.site), *(c.image for c in self.plan.comparisons)]
        return {image.key: image for image in images}

    def image(self, key: str) -> Image:
        return self.images[key]

    def case_with_input(self, name: str) -> Comparison:
        comparisons = self.plan.comparisons
        return next(c for c in comparisons if (f := c.case.input_folder) and f.name == name)

    def image_sources(self, key: str) -> list[str]:
        """The user's files, so that a change to one builds anew. A missing one fails the job."""
        image = self.image(key)
        if image.recipe.supply is None:
            return []
        watched = read_json(image.file("program.json")).get("watched", [])
        return [file for file in (image.recipe.supply.image, *watched) if Path(file).is_file()]

    def input_sources(self, name: str) -> list[str]:
        sources = map(expanded, self.case_with_input(name).case.inputs)
        return [str(f) for source in sources for f in (source, *source.rglob("*")) if f.is_file()]

    def block(self, wildcards: Any) -> Block:
        return self.plan.block(wildcards.case, wildcards.runtime, wildcards.block)

    def block_with_receipt(self, outputs: Sequence[str]) -> Block | None:
        """By output, since a workflow that uses this one as a module may rename the rules."""
        missing = (block for each in self.wanted.values() for block in each.missing)
        return next((block for block in missing if str(self.call.receipt(block)) in outputs), None)

    @cached_property
    def _places(self) -> dict[Block, int]:
        return {block: place for place, block in enumerate(reversed(self.plan.blocks), 1)}

    def _per_job(self, value: Callable[[Block], int]) -> Callable[[Any], int]:
        def of_job(wildcards: Any) -> int:
            return value(self.block(wildcards))

        # Snakemake asks for the signature several times a job, which is most of what this costs.
        vars(of_job)["__signature__"] = inspect.signature(of_job)
        return of_job

    def priority(self) -> Callable[[Any], int]:
        return self._per_job(lambda block: self._places[block])

    def _request(self, case: Case) -> Request:
        if case not in self._requests:
            self._requests[case] = request_for(case, SiteState(self.plan.site.label).node_size())
        return self._requests[case]

    def resources(self) -> dict[str, int | Callable[[Any], int]]:
        """A block's Snakemake resources: a number where all blocks agree, else a function."""
        cases = {comparison.case for comparison in self.plan.comparisons}

        def resource(value: Callable[[Case], int], is_fixed: bool) -> int | Callable[[Any], int]:
            if is_fixed and len(values := set(map(value, cases))) == 1:
                return values.pop()
            return self._per_job(lambda block: value(block.comparison.case))

        resources = {
            "nodes": resource(lambda case: case.workload.nodes, True),
            "tasks": resource(lambda case: case.workload.ranks, True),
            "cpus_per_task": resource(lambda case: self._request(case).cpus_per_task, True),
            # These two may change once the preflight has seen a node.
            "mem_mb": resource(lambda case: self._request(case).memory_mib, False),
            "runtime": resource(lambda case: self._request(case).minutes, False),
            "shared_storage": resource(
                lambda case: int(self.plan.site.is_shared(case.storage)), True
            ),
        }
        # Each costs Snakemake time for every job, so those that change nothing are left out.
        return {name: value for name, value in resources.items() if value != _DEFAULTS.get(name)}
