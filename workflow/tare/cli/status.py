"""Show which of a study's blocks are done, queued and failed, and why.

example: tare status --study demo --site cluster
"""

import argparse

from tare.cli._study import add_study_arguments, plan_from, print_columns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from tare.flow.activity import active_blocks
    from tare.flow.summary import left_out_lines, why_missing
    from tare.store.progress import Progress

    plan = plan_from(args)
    progress, active = Progress(plan), active_blocks(plan)
    rows, notes = [], []
    for each in progress:
        queued = [block for block in each.missing if block in active]
        failed = [block for block in each.failed if block not in active]
        waiting = len(each.missing) - len(queued) - len(failed)
        names = (each.comparison.case.name, each.comparison.runtime.name)
        rows.append((*names, len(each.done), len(queued), len(failed), waiting))
        notes += [f"{block}: {active[block]}" for block in queued]
        if reason := why_missing(each, progress):
            notes.append(f"{each.comparison}: {reason}")
            notes += [f"  Evidence: {each.evidence[block][-1]}" for block in failed[-2:]]
    print(f"Study '{plan.study}' on site '{plan.site.label}'")
    totals = ("total", "", *(sum(int(row[index]) for row in rows) for index in range(2, 6)))
    print_columns(("case", "runtime", "done", "queued", "failed", "to do"), [*rows, totals])
    for line in [*([""] if notes else []), *notes, *left_out_lines(progress)]:
        print(line)
    return 0
