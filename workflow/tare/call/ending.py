"""The one hook: what a call says and returns when Snakemake's process ends.

No rule or handler can do this. `onsuccess` and `onerror` do not run in a dry run, when there is
nothing to do, under `--no-hooks` or in a module, and no last rule follows a file that is a target.
"""

import atexit
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO

from tare.call import builds
from tare.call.admission import obstacles
from tare.call.folder import Call, read_error
from tare.call.forecast import forecast
from tare.call.graph import Graph
from tare.call.ledger import all_entries
from tare.call.summary import closing_summary, replaced_sites_line
from tare.call.waves import Waves
from tare.errors import USER_ERRORS, TareError, print_error
from tare.store.progress import Progress
from tare.study.looks import with_looks
from tare.subprocesses import remove_tree


def _stream_of_preview() -> TextIO:
    """`--dag`, `--summary` and the like keep standard output for what they print."""
    is_dry_run = any(re.fullmatch(r"--dry-?run|-[a-zA-Z]*n[a-zA-Z]*", word) for word in sys.argv)
    return sys.stdout if is_dry_run else sys.stderr


def _was_stopped(call: Call, graph: Graph) -> bool:
    return any(not call.receipt(batch).exists() for batch in graph.waves.batches)


def _summarise(graph: Graph, stream: TextIO) -> bool:
    """Whether the targets lack something that was to be measured."""
    call, plan = graph.waves.call, with_looks(graph.plan)
    asked_for = [each for each in plan.comparisons if each.id in graph.waves.asked_for]
    progress = Progress(plan, asked_for)
    skipped = (entry for entry in all_entries(call) if entry.outcome != "measured" and entry.cause)
    reasons = {entry.comparison: TareError(entry.cause, entry.remedy) for entry in skipped}
    reasons |= obstacles(call, [each for each in asked_for if each.id in graph.waves.pending])
    now = Graph(Waves(call, plan), only_reads=True)
    summary = closing_summary(now, progress, reasons)
    print(summary + replaced_sites_line(graph, "are now of"), file=stream)
    return bool((plan.measure and progress.gaps()) or progress.imported.damaged)


def _conclude(graph: Graph) -> int:
    """The exit status, or 0 to leave Snakemake's own."""
    call, waves = graph.waves.call, graph.waves
    if refusal := read_error(call.refusal):
        print_error(refusal)
        return 2
    if not call.began.exists():
        if graph.has_work:
            print(
                forecast(waves) + replaced_sites_line(graph, "will be of"),
                file=_stream_of_preview(),
            )
        elif graph.reads_records:
            _summarise(graph, _stream_of_preview())
        return 0
    if _was_stopped(call, graph):
        print("tare: stopped. Finished blocks are kept; the next call goes on.")
        return 0
    if graph.reads_records:
        return int(_summarise(graph, sys.stdout))
    failures = {str(e): e for f in builds.failed_outputs(call) if (e := builds.build_failure([f]))}
    for error in failures.values():
        print_error(error)
    return int(bool(failures))


def end_at_exit(graph: Graph, is_refused: Callable[[], bool]) -> None:
    call, project, owner = graph.waves.call, os.getcwd(), os.getpid()

    def end() -> None:
        if os.getpid() != owner:
            return
        status = 0
        with suppress(*USER_ERRORS):
            os.chdir(project)
            try:
                status = 0 if is_refused() else _conclude(graph)
            finally:
                builds.remove_placeholders(call)
                remove_tree(call.folder)
        if status:
            sys.stdout.flush()
            sys.stderr.flush()
            # An exit handler has no other way to set the status.
            os._exit(status)

    atexit.register(end)
