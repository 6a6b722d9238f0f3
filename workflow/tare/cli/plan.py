"""Print a study's jobs and node-hours, done and to come.

example: tare plan --study demo --blocks 10 --profile slurm
"""

import argparse
from typing import TYPE_CHECKING

from tare.cli._study import add_study_arguments, plan_from, print_columns

if TYPE_CHECKING:
    from tare.study.plan import Plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)


def _print_jobs(plan: "Plan") -> None:
    from tare.flow.costs import cost_of
    from tare.flow.progress import Progress
    from tare.flow.summary import left_out_lines
    from tare.study.requests import check_stated_limits, request_for
    from tare.units import MIB, format_size

    progress = Progress(plan)
    node = progress.site_state.node_size()
    check_stated_limits(plan, node)
    rows, hours_done, hours_to_come = [], 0.0, 0.0
    for each in progress:
        case, cost = each.comparison.case, cost_of(each, node)
        request, to_come = request_for(case, node), cost.per_block * len(each.missing) / 3600
        hours_done, hours_to_come = hours_done + cost.done / 3600, hours_to_come + to_come
        rows.append(
            (
                *(case.name, each.comparison.runtime.name, len(each.done), len(each.missing)),
                *(request.nodes, request.tasks * request.cpus_per_task),
                *(format_size(request.memory_mib * MIB), f"{request.minutes} min"),
                f"{'' if cost.is_measured else '~'}{to_come:.3f}",
            )
        )
    print(f"Study '{plan.study}' on site '{plan.site.label}'")
    header = (
        "case",
        "runtime",
        "done",
        "to come",
        "nodes",
        "CPUs",
        "memory",
        "limit",
        "node-hours",
    )
    print_columns(header, rows)
    done, missing = (sum(len(getattr(e, part)) for e in progress) for part in ("done", "missing"))
    print(f"\nDone:    {done} jobs, {hours_done:.2f} node-hours")
    print(f"To come: {missing} jobs, about {hours_to_come:.2f} node-hours (~: no record to go by)")
    for line in left_out_lines(progress):
        print(line)


def run(args: argparse.Namespace) -> int:
    _print_jobs(plan_from(args))
    return 0
