"""What the rules ask of Tare while Snakemake builds its graph. Answering writes no file."""

import json
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

from tare.base.errors import USER_ERRORS, TareError, print_error
from tare.base.garbage import collecting_seldom
from tare.base.subprocesses import remove_tree
from tare.records.site_state import SiteState
from tare.run import targets
from tare.run.build_inputs import BuildInputs
from tare.run.drawing_turn import DrawingTurn
from tare.run.drawn_from import DrawnFrom, here_file, notice_copy
from tare.run.ending import Asked, conclude, has_gaps
from tare.run.folder import Call
from tare.run.forecast import forecast
from tare.run.node_work import batch_request_now, work_of
from tare.run.parts import Part
from tare.run.slurm.sbatch import sbatch_flags
from tare.run.slurm.submissions import Work
from tare.run.summary import drift_lines, replacing, site_of_tables
from tare.run.watcher import start_watching
from tare.run.waves import Waves
from tare.study.batches import Batch
from tare.study.load import load_plan
from tare.study.requests import Request, check_stated_limits


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback of the Snakefile."""
    try:
        yield
    except USER_ERRORS as error:
        print_error(error)
        raise SystemExit(2) from None


def _refuse_numbers_as_names(config: Mapping[str, Any]) -> None:
    for key in ("study", "site", "claims", "site_file"):
        if isinstance(config.get(key), int | float):
            raise TareError(
                f"Snakemake has read --config {key} as the number {config[key]}, which may have "
                "dropped a zero.",
                f"mark it as text, as in {key}='!!str 2026.10', or begin it with a letter.",
            )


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

    @collecting_seldom()
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config, self.has_handlers, self._reads_records = dict(config), False, False
        # Some executors start Snakemake again inside a job.
        inherited = None if self._all else Call.inherited()
        self.call = inherited or self._begin(config)
        self.plan, self.waves = self.call.plan, Waves(self.call)
        self.here, self.builds = here_file(self.plan.study), BuildInputs(self.call)
        turn = None if inherited else DrawingTurn(self.call)
        self.drawn_from = DrawnFrom(self.waves, turn)
        self._request = cache(lambda batch, _: batch_request_now(self.call, batch))
        if turn:
            turn.take()
            notice_copy(self.plan.study)
            self._earlier_site = site_of_tables(self.plan)
            start_watching(self.waves, turn)
        else:
            self.waves.batches |= self.call.batches()

    @staticmethod
    def _begin(config: Mapping[str, Any]) -> Call:
        _refuse_numbers_as_names(config)
        plan = load_plan(config)
        if plan.measure:
            check_stated_limits(plan, SiteState(plan.site.label).node_size())
        return Call.begin(plan, config)

    def part(self, wildcards: Any) -> Part:
        with plain_errors():
            return self.drawn_from.parts.on(wildcards.site).named(wildcards.case)

    def measured(self, wildcards: Any, await_look: Callable[[int, int], object]) -> list[Path]:
        """A case's receipts, or the last look at it. `await_look` raises until that has run."""
        self.drawn_from.take_turn()
        part = self.part(wildcards)
        if not self._reads_records and not self.waves.pending:
            # No job may run, and then nothing else would tell.
            print(*drift_lines(self.plan), sep="\n", end="", file=sys.stderr)
        self._reads_records = True
        with plain_errors():
            awaited = self.waves.awaited(self.drawn_from.own_comparisons(part), await_look)
        return [*awaited, *([self.call.origin_file] if self.drawn_from.has_damage(part) else [])]

    def set_files(self, name: str) -> list[str]:
        """The figures of a set are measured together, in as few jobs as can be."""
        files = targets.set_files(self.plan, name)
        figures = self.plan.figures.sets[name]
        needed = {each for f in figures for each in targets.figure_comparisons(self.plan, f)}
        self.waves.want([each for each in self.plan.comparisons if each in needed])
        return files

    def study_files(self) -> list[str]:
        self.waves.want(self.plan.comparisons)
        return targets.study_files(self.plan)

    def last_files(self) -> list[Path]:
        """The last job is there if the call may have gaps, for a module's exit status."""
        return [self.call.summed_up] if self.waves.pending or has_gaps(self.waves.progress) else []

    def batch(self, wildcards: Any) -> Batch:
        return self.waves.batches[int(wildcards.batch)]

    def files_for(self, wildcards: Any) -> list[Path]:
        batch = self.batch(wildcards)
        files = (file for block in batch.blocks for file in self.builds.of(block.comparison))
        earlier = (*self.waves.diagnoses_for(batch), *self.waves.turn_before(batch))
        return list(dict.fromkeys([*files, *earlier]))

    def request(self, wildcards: Any) -> Request:
        """Snakemake asks again before it submits, when the preflight has seen a node."""
        return self._request(self.batch(wildcards), self.call.preflight.exists())

    def describe(self, wildcards: Any) -> str:
        batch, site = self.batch(wildcards), self.plan.site
        if not site.uses_slurm:
            return str(batch)
        return f"{batch}: sbatch {shlex.join(sbatch_flags(site, self.request(wildcards)))}"

    def staged_hosts(self) -> list[Path]:
        site = self.plan.site
        hosts = SiteState(site.label).staged_hosts() if site.uses_slurm else []
        return [self.call.cleared / host for host in hosts]

    def work_for(self, job: Any) -> Work:
        return work_of(self.call, self.waves.batches, job)

    # Messages read the next two, when the graph is complete.
    @cached_property
    def forecast(self) -> str:
        waves = self.waves
        ids = dict.fromkeys(each.id for wave in waves.waves for each in wave.comparisons)
        with plain_errors():
            pending = [waves.pending[key] for key in ids]
            lines = forecast(waves.progress, pending, list(waves.batches.values()))
        return "\n".join(
            [f"Plan of study '{self.plan.study}' on site '{self.plan.site.label}'", *lines]
        )

    @property
    def replacing(self) -> str:
        return replacing(self.plan, self._earlier_site, "will be of")

    def asked(self) -> str:
        return json.dumps({"asked": vars(self._asked()), "has_handlers": self.has_handlers})

    def _asked(self) -> Asked:
        ids = list(self.waves.asked_for) if self._reads_records else None
        return Asked(ids, self.drawn_from.wants_all_tables, self._earlier_site)

    def end(self, has_succeeded: bool) -> None:
        with plain_errors():
            self.drawn_from.take_turn()
            try:
                status = conclude(
                    self.call, self._asked(), has_succeeded or self.call.drawn.exists()
                )
            finally:
                remove_tree(self.call.folder)
        if status:
            raise SystemExit(status)
