"""The one place that touches Snakemake's own objects: the start, forcing, errors and end."""

import atexit
import gc
import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any

import psutil

from tare.errors import USER_ERRORS, TareError, print_error
from tare.flow.admission import check_before_start
from tare.flow.call import Call
from tare.flow.countdown import start_countdown
from tare.flow.lost_jobs import close_lost_block
from tare.flow.queueing import Queue
from tare.flow.summary import closing_summary
from tare.store.progress import Progress
from tare.store.site_state import SiteState
from tare.study.load import load_plan
from tare.study.plan import Comparison
from tare.study.requests import check_stated_limits

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback of the Snakefile."""
    try:
        yield
    except USER_ERRORS as error:
        print_error(error)
        raise SystemExit(2) from None


def _in_turn(theirs: Callable[[Any], None], ours: Callable[[], None], log: Any) -> None:
    theirs(log)
    ours()


def _shorten_python_path(uses_slurm: bool) -> None:
    """The Slurm plugin does not quote the interpreter, but starts its jobs in the project."""
    if uses_slurm and shlex.quote(sys.executable) != sys.executable:
        python = Path(sys.executable)
        relative = os.path.join(os.path.relpath(python.parent.resolve()), python.name)
        if shlex.quote(relative) != relative:
            raise TareError(
                f"Snakemake's Slurm plugin cannot start {python}.",
                "make the virtual environment inside the project, or at a path without spaces.",
            )
        sys.executable = relative


class Session:
    @classmethod
    def of(cls, workflow: Any, config: Mapping[str, Any]) -> "Session":
        """Each `use rule` reads a module anew, and all of them must share one call."""
        if "tare_session" not in vars(workflow):
            workflow.tare_session = cls(workflow, config)
        session: Session = workflow.tare_session
        with _plain_errors():
            if session.config != dict(config):
                raise TareError(
                    "this workflow uses Tare twice, with different configs.",
                    "run one study in each call of snakemake.",
                )
        return session

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.workflow, self.config = workflow, dict(config)
        # A large graph is millions of objects that all stay alive, so frequent collection is waste.
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        with _plain_errors():
            if workflow.is_main_process:
                plan = load_plan(config)
                if plan.measure:
                    check_stated_limits(plan, SiteState(plan.site.label).node_size())
                self.call = Call.new(plan, workflow.output_settings.dryrun)
            else:
                self.call = Call.of_this_job()
            _shorten_python_path(self.call.plan.site.uses_slurm)
        self.plan, self.queue = self.call.plan, Queue(self.call)
        self._wants_tables = self._interrupted = False
        self._summary: str | None = None
        if workflow.is_main_process:
            # Snakemake calls no handler when there is nothing to do, and logs after each.
            atexit.register(self._print_summary)
        workflow.execute = partial(self._execute, workflow.execute)

    def _execute(self, execute: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Snakemake ignores a module's handlers, and keeps only the last of each kind. So ours
        are added here, when every Snakefile has been read, and run after the user's own.
        """
        handlers = {"_onstart": self.start, "_onsuccess": self.succeed, "_onerror": self.fail}
        for name, ours in handlers.items():
            setattr(self.workflow, name, partial(_in_turn, getattr(self.workflow, name), ours))
        return execute(*arguments, **options)

    @property
    def is_preview(self) -> bool:
        """A dry run, `--dag`, `--summary`: these show every job, so they pass the checkpoints."""
        return bool(self.workflow.executor_plugin is None or self.workflow.dryrun)

    def await_checkpoint(self, checkpoints: Any, name: str) -> None:
        if not self.is_preview:
            getattr(checkpoints, name).get()

    def receipts(self, checkpoints: Any) -> list[str]:
        return self.queue.receipts(lambda name: self.await_checkpoint(checkpoints, name))

    def needed_receipts(self, stamp: Path, comparisons: Sequence[Comparison]) -> list[str]:
        """The inputs of the job that reads these comparisons' records and writes `stamp`.

        The job is forced if the records are not those that it read. Snakemake cannot see that
        for itself: a record is no rule's output.
        """
        self._wants_tables = True
        is_pending = self.queue.want(comparisons)
        if (
            is_pending
            or not stamp.exists()
            or stamp.read_text() != Progress(self.plan, comparisons).digest()
        ):
            self.workflow.dag.forcefiles.add(str(stamp))
        # Named by how much is wanted, since a preview does not ask a job for its inputs again.
        return [f"{self.call.measured}-{len(self.queue.wanted)}"] if is_pending else []

    def _on_interrupt(self, number: int, frame: FrameType | None) -> None:
        self._interrupted = True
        # Snakemake waits for local jobs, which a signal to it alone has not reached.
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                child.send_signal(signal.SIGINT)
        raise KeyboardInterrupt

    def start(self) -> None:
        site, executor = self.plan.site, self.workflow.executor_plugin.name
        with _plain_errors():
            self._summary = ""
            if self.queue.wanted and site.uses_slurm != (executor == "slurm"):
                wanted = "slurm" if executor == "slurm" else "local"
                raise TareError(
                    f"Snakemake's executor is {executor}, but the plan was not made for it.",
                    f"add scheduler={wanted} to --config.",
                )
            if self.queue.wanted:
                check_before_start(site, {comparison.case for comparison in self.queue.wanted})
            self.call.begin()
            self._summary = None
        signal.signal(signal.SIGINT, self._on_interrupt)
        if self.queue.wanted:
            scheduler = self.workflow.scheduler
            scheduler.error_callback = partial(self._on_job_error, scheduler.error_callback)
            start_countdown(self.call, self.queue)

    def _on_job_error(self, report_error: Callable[[Any], None], job: Any) -> None:
        """A lost block gets its receipt here, or it would hold back the second wave and tables."""
        scheduler = self.workflow.scheduler
        block = self.queue.block_with_receipt(job.output)
        will_retry = job.attempt <= job.restart_times
        if block and not (will_retry or self._interrupted or scheduler._user_kill):
            with suppress(OSError):
                close_lost_block(self.call, block)
                scheduler.finish_callback(job)
                return
        report_error(job)

    def _summarise(self) -> Progress:
        progress = Progress(self.plan, self.queue.asked_for)
        self._summary = closing_summary(progress, self.queue.obstacles())
        return progress

    def succeed(self) -> None:
        with _plain_errors():
            has_gaps = self._wants_tables and self._summarise().gaps()
            self.call.end()
        if has_gaps and self.plan.measure:
            raise SystemExit(1)

    def fail(self) -> None:
        """The call's folder stays until the next call, for its logs."""
        with _plain_errors():
            if self._interrupted:
                self._summary = "tare: stopped. Finished blocks are kept; the next call goes on."
            elif self.queue.wanted and self.call.ready.exists():
                self._summarise()
            else:
                self._summary = ""

    def _print_summary(self) -> None:
        if self._wants_tables and not self.is_preview:
            with suppress(*USER_ERRORS):
                if self._summary is None:
                    self._summarise()
                if self._summary:
                    print(self._summary)
