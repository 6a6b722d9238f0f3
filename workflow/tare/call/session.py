"""What the rules ask of Tare while Snakemake builds its graph. Touches nothing of Snakemake's."""

import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

from tare import layout
from tare.call import builds, targets
from tare.call.ending import end_at_exit
from tare.call.folder import Call
from tare.call.graph import Graph
from tare.call.node_work import BatchWork, ClearingWork, NodeWork, PreflightWork
from tare.call.resources import request_of_batch
from tare.call.watcher import start_watching
from tare.call.waves import Waves
from tare.errors import USER_ERRORS, TareError, print_error
from tare.garbage import collect_seldom
from tare.images import sources
from tare.images.recipe import Image
from tare.slurm.sbatch import sbatch_flags
from tare.store.site_state import SiteState
from tare.study.batches import Batch
from tare.study.inputs import is_input_stale
from tare.study.load import load_plan
from tare.study.plan import Comparison
from tare.study.requests import check_stated_limits
from tare.study.trial import trial_image


def as_typed(config: Mapping[str, Any], argv: Sequence[str]) -> dict[str, Any]:
    """Snakemake reads `site=2026.10` as the number 2026.1, and `site=007` as 7."""
    typed = dict(config)
    for word in argv:
        key, _, text = word.removeprefix("--config=").removeprefix("-C").partition("=")
        if text and isinstance(config.get(key), int | float):
            typed[key] = text
    return typed


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback of the Snakefile."""
    try:
        yield
    except USER_ERRORS as error:
        print_error(error)
        if session := Session.latest():
            session.is_refused = True
        raise SystemExit(2) from None


class Session:
    _all: ClassVar[list[tuple[object, "Session"]]] = []

    @classmethod
    def of(cls, workflow: object, config: Mapping[str, Any]) -> "Session":
        """Each `use rule` reads a module anew, and all of them must share one call."""
        with plain_errors():
            session = next((known for its, known in cls._all if its is workflow), None)
            if session is None:
                cls._all.append((workflow, session := cls(config)))
            if session.config != dict(config):
                raise TareError(
                    "this workflow uses Tare twice, with different configs.",
                    "run one study in each call of snakemake.",
                )
        return session

    @classmethod
    def latest(cls) -> "Session | None":
        return cls._all[-1][1] if cls._all else None

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config, self.is_refused = dict(config), False
        collect_seldom()
        # Some executors start Snakemake again inside a job.
        inherited = None if self._all else Call.inherited()
        self.call = inherited or self._begin(as_typed(config, sys.argv[1:]))
        self.plan, self.waves = self.call.plan, Waves(self.call)
        self.graph = Graph(self.waves)
        # As it was when the call began, since Snakemake asks again after a checkpoint.
        self._is_built = cache(builds.is_built)
        self._is_outdated = cache(builds.is_outdated)
        self._is_stale = cache(sources.is_stale)
        self.input_needs = cache(self._input_needs)
        self._exists = cache(Path.exists)
        self._files_for = cache(self._awaited_for)
        if inherited:
            self.waves.batches += map(self.call.batch, self.call.batch_numbers)
        else:
            end_at_exit(self.graph, lambda: self.is_refused)
            start_watching(self.waves)

    @staticmethod
    def _begin(config: Mapping[str, Any]) -> Call:
        plan = load_plan(config)
        if plan.measure:
            check_stated_limits(plan, SiteState(plan.site.label).node_size())
        return Call.begin(plan, config)

    @cached_property
    def images(self) -> Mapping[str, Image]:
        return builds.images_of(self.plan)

    def built_from(self, output: Path, *needs: Path) -> list[Path]:
        """What is built needs nothing, or every call's new plan would have it built again."""
        return [] if self._is_built(output) else [self.call.frozen_plan, *needs]

    def payload_needs(self, image: Image) -> list[Path]:
        """Not the user's files, whose times say nothing and whose names may hold braces."""
        needs = [self.call.frozen_plan, *builds.tool_files()]
        return needs if self._is_stale(image) or not self._is_built(image.root_filesystem) else []

    def _input_needs(self, name: str) -> list[Path]:
        comparison = builds.comparison_with_input(self.plan, name)
        case, image = comparison.case, comparison.image
        is_current = self._is_built(layout.INPUTS / name) and not is_input_stale(
            case, image, self._is_stale(image)
        )
        return [] if is_current else [self.call.frozen_plan, image.root_filesystem]

    def after(self, output: Path, *needs: Path) -> list[Path]:
        return [] if self._is_built(output) else [*needs, *self.retry_of(output)]

    def converted_after(self, image: Image, output: Path, turn: Path) -> list[Path]:
        is_old = self._is_stale(image) or self._is_outdated(image, output)
        return self.after(output, turn) or ([turn] if is_old else [])

    def retry_of(self, output: Path) -> list[Path]:
        """A call that was killed leaves the empty outputs of its failed builds behind."""
        return [self.call.frozen_plan] if output.exists() and not self._is_built(output) else []

    def set_files(self, name: str) -> list[str]:
        """The figures of a set are measured together, in as few jobs as can be."""
        files = targets.set_files(self.plan, name)
        figures = self.plan.figures.sets[name]
        needed = {each for f in figures for each in targets.figure_comparisons(self.plan, f)}
        self.waves.want([each for each in self.plan.comparisons if each in needed])
        return files

    def describe(self, batch: Batch) -> str:
        if not self.plan.site.uses_slurm:
            return str(batch)
        request = request_of_batch(self.plan.site, batch)
        return f"{batch}: sbatch {shlex.join(sbatch_flags(self.plan.site, request))}"

    def batch(self, number: str) -> Batch:
        return self.waves.batches[int(number) - 1]

    def _awaited_for(self, comparison: Comparison) -> list[Path]:
        """The preflight converts its own image where that is missing, so no rule need do it too."""
        files, name = builds.files_for(comparison), comparison.runtime.kind.converted_file
        if name and comparison.image == trial_image(self.plan.site):
            converted = comparison.image.file(name)
            return [file for file in files if file != converted or self._exists(file)]
        return files

    def files_for(self, batch: Batch) -> list[Path]:
        files = (file for block in batch.blocks for file in self._files_for(block.comparison))
        return [*dict.fromkeys(files), *self.waves.turn_before(batch)]

    def staged_hosts(self) -> list[Path]:
        site = self.plan.site
        hosts = SiteState(site.label).staged_hosts() if site.uses_slurm else []
        return [self.call.cleared / host for host in hosts]

    def work_for(self, outputs: Sequence[Path]) -> NodeWork | None:
        """By output, since a workflow that uses this one as a module may rename the rules."""
        for output in outputs:
            if output == self.call.preflight:
                return PreflightWork(self.call)
            if output.parent == self.call.cleared:
                return ClearingWork(self.call, output)
            if output.is_relative_to(self.call.folder):
                return BatchWork(self.call, self.batch(output.name))
        return None
