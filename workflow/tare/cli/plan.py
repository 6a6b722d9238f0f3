"""Print a study's blocks, jobs and node-hours, done and to come.

example: tare plan --study demo --blocks 10 --profile slurm
"""

import argparse
from typing import TYPE_CHECKING

from tare.cli._study import add_study_arguments, plan_from, print_columns
from tare.units import MIB, format_size

if TYPE_CHECKING:
    from tare.study.plan import Plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)


def _print_jobs(plan: "Plan") -> None:
    from tare.analysis.budget.costs import cost_of
    from tare.records.progress import Progress
    from tare.run.forecast import forecast
    from tare.run.summary import left_out_lines
    from tare.study.batches import pack
    from tare.study.requests import check_stated_limits, request_for
    from tare.study.sizes import sizes_file

    progress = Progress(plan)
    node = progress.site_state.node_size()
    check_stated_limits(plan, node)
    rows, hours_done = [], 0.0
    # Twins share their blocks.
    distinct = list({each.comparison.id: each for each in reversed(list(progress))}.values())[::-1]
    for each in distinct:
        case, cost = each.comparison.case, cost_of(each, node)
        request, to_come = request_for(case, node), cost.per_block * len(each.missing) / 3600
        hours_done += cost.done / 3600
        rows.append(
            (
                *(case.name, each.comparison.runtime.name, len(each.done), len(each.missing)),
                *(request.nodes, request.tasks * request.cpus_per_task),
                *(format_size(request.memory_mib * MIB), f"{request.minutes} min"),
                f"{'' if cost.is_measured else '~'}{to_come:.3f}",
            )
        )
    print(f"Study '{plan.study}' on site '{plan.site.label}'")
    request_names = ("nodes", "CPUs", "memory", "limit")
    print_columns(("case", "runtime", "done", "to come", *request_names, "node-hours"), rows)
    done = sum(len(each.done) for each in distinct)
    print(f"~: no record to go by\n\nDone: {done} blocks, {hours_done:.2f} node-hours.")
    pending = list({e.comparison.id: e for e in progress.to_measure()}.values())
    batches = pack((block for each in pending for block in each.missing), plan.site, node)
    print(*forecast(progress, pending, batches), sep="\n")
    if (sizes := sizes_file(plan.site.label, plan.study, plan.scale)).exists():
        print(f"{sizes} overrides the study's numbers of blocks until you delete it.")
    for line in left_out_lines(progress):
        print(line)


def run(args: argparse.Namespace) -> int:
    _print_jobs(plan_from(args))
    return 0
