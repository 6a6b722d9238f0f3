"""Show which of a study's blocks are done, queued, failed and damaged, and why.

example: tare status --study demo --site cluster
"""

import argparse

from tare.cli._study import add_study_arguments, plan_from, print_columns

_MOST_NAMED = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from tare.records.progress import Progress
    from tare.run.activity import active_blocks
    from tare.run.summary import left_out_lines, why_missing

    plan = plan_from(args)
    progress, active = Progress(plan), active_blocks(plan)
    rows, notes, damaged = [], [], list(progress.imported.damaged.values())
    for each in progress:
        queued = [block for block in each.missing if block in active]
        failed = [block for block in each.failed if block not in active]
        waiting = len(each.missing) - len(queued) - len(failed)
        names = (each.comparison.case.name, each.comparison.runtime.name)
        rows.append((*names, len(each.done), len(queued), len(failed), waiting, len(each.damaged)))
        notes += [f"{block}: {active[block]}" for block in queued]
        if reason := why_missing(each, progress):
            notes.append(f"{each.comparison}: {reason}")
            notes += [f"  Evidence: {each.evidence[block][-1]}" for block in failed[-2:]]
        damaged += each.damaged.values()
    print(f"Study '{plan.study}' on site '{plan.site.label}'")
    totals = ("total", "", *(sum(int(row[index]) for row in rows) for index in range(2, 7)))
    header = ["case", "runtime", "done", "queued", "failed", "to do"] + ["damaged"] * bool(damaged)
    print_columns(header, [row[: len(header)] for row in (*rows, totals)])
    notes += [f"Damaged: {error}" for error in damaged[:_MOST_NAMED]]
    if damaged[_MOST_NAMED:]:
        notes.append(f"`tare verify` names {len(damaged) - _MOST_NAMED} more damaged records.")
    for line in [*([""] if notes else []), *notes, *left_out_lines(progress)]:
        print(line)
    return 0
