"""What a call says at its end, and its exit status."""

from collections.abc import Sequence
from dataclasses import dataclass

from tare.base.errors import TareError, print_error
from tare.records.progress import Progress
from tare.run import builds
from tare.run.admission import check_room_for_results, obstacles
from tare.run.folder import Call, read_error
from tare.run.ledger import all_entries
from tare.run.summary import closing_summary
from tare.study.looks import with_looks


@dataclass(frozen=True)
class Asked:
    """What the call's targets came to."""

    # The ids of the comparisons. None if the targets read no records.
    comparisons: Sequence[str] | None
    # Whether the tables of the whole study were among them, and the other site that they were of.
    all_tables: bool
    replaced_site: str


def progress_of(call: Call, asked: Asked) -> Progress:
    plan, ids = with_looks(call.origin.plan), set(asked.comparisons or ())
    return Progress(plan, [each for each in plan.comparisons if each.id in ids])


def has_gaps(progress: Progress) -> bool:
    """Whether the targets lack something that was to be measured."""
    return bool((progress.plan.measure and progress.gaps()) or progress.imported.damaged)


def _summarise(call: Call, asked: Asked, has_drawn: bool) -> bool:
    progress = progress_of(call, asked)
    skipped = (entry for entry in all_entries(call) if entry.outcome != "measured" and entry.cause)
    reasons = {entry.comparison: TareError(entry.cause, entry.remedy) for entry in skipped}
    reasons |= obstacles(call, call.wanted)
    has_tables = has_drawn and asked.all_tables
    print(closing_summary(progress, reasons, has_tables, asked.replaced_site), flush=True)
    return has_gaps(progress)


def _conclude(call: Call, asked: Asked, has_succeeded: bool) -> int:
    if refusal := read_error(call.refusal):
        print_error(refusal)
        return 2
    if not has_succeeded:
        try:
            # The jobs' logs lie there too, so they could not tell.
            check_room_for_results(call)
        except TareError as error:
            print_error(error)
            return 1
        if not all(call.receipt(batch).exists() for batch in call.batches().values()):
            print("tare: stopped. Finished blocks are kept; the next call goes on.", flush=True)
            return 0
    if asked.comparisons is not None:
        return int(_summarise(call, asked, has_succeeded))
    failures = {str(e): e for f in builds.failed_outputs(call) if (e := builds.build_failure([f]))}
    for failure in failures.values():
        print_error(failure)
    return int(bool(failures))


def conclude(call: Call, asked: Asked, has_succeeded: bool = True) -> int:
    """The exit status, or 0 to leave Snakemake's own."""
    try:
        return _conclude(call, asked, has_succeeded)
    finally:
        builds.remove_placeholders(call)
