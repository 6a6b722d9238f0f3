"""Print a study's blocks, jobs and node-hours, done and to come.

With --budget, choose from a pilot's records the numbers of blocks that bring the most comparisons
to a precision that decides their margin, and write them down for snakemake. See docs/budget.md.

example: tare plan --study demo --blocks 10 --profile slurm
example: tare plan --study demo --budget 20h
"""

import argparse
from typing import TYPE_CHECKING

from tare.cli._study import add_study_arguments, plan_from, print_columns
from tare.units import MIB, format_duration, format_size, parse_duration

if TYPE_CHECKING:
    from tare.budget.planner import Allotment
    from tare.study.plan import Plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)
    parser.add_argument(
        "--budget",
        type=_node_seconds,
        metavar="TIME",
        help="node time for the whole study, its pilot included, such as 20h",
    )
    parser.add_argument("--dry-run", action="store_true", help="with --budget: write nothing")


def _node_seconds(text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"'{text}' is not valid; {error}") from None


def _print_jobs(plan: "Plan") -> None:
    from tare.budget.costs import cost_of
    from tare.call.summary import left_out_lines
    from tare.store.progress import Progress
    from tare.study.batches import pack
    from tare.study.requests import check_stated_limits, request_for
    from tare.study.sizes import sizes_file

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
    request_names = ("nodes", "CPUs", "memory", "limit")
    print_columns(("case", "runtime", "done", "to come", *request_names, "node-hours"), rows)
    done = sum(len(each.done) for each in progress)
    missing = [block for each in progress for block in each.missing]
    print(f"\nDone:    {done} blocks, {hours_done:.2f} node-hours")
    print(
        f"To come: {len(pack(missing, plan.site, node, 1))} jobs with {len(missing)} blocks, "
        f"about {hours_to_come:.2f} node-hours (~: no record to go by)"
    )
    if any(comparison.is_auto for comparison in plan.comparisons):
        print("With `blocks: auto` this is up to the next look. A dry run gives the most.")
    if any("pilot" in comparison.design for comparison in plan.comparisons):
        print(
            f"The numbers of blocks are from {sizes_file(plan.site.label, plan.study, plan.scale)}."
        )
    for line in left_out_lines(progress):
        print(line)


def _print_allotments(allotments: "list[Allotment]", budget: float) -> None:
    header = ("case", "runtime", "decidable", "weight", "done", "blocks", "node-hours to come")
    rows = (
        (
            *(each.comparison.case.name, each.comparison.runtime.name),
            *("yes" if each.is_decidable else "no", f"{each.comparison.case.weight:g}"),
            *(len(each.done), each.size.blocks, f"{each.seconds_to_come / 3600:.3f}"),
        )
        for each in allotments
    )
    print_columns(header, rows, text=3)
    spent = sum(each.cost.done for each in allotments)
    to_come = sum(each.seconds_to_come for each in allotments)
    amounts = map(format_duration, (budget, spent, to_come, max(0, budget - spent - to_come)))
    print("\nBudget: {} of node time; {} spent, {} to come, {} left over.".format(*amounts))
    undecided = [each for each in allotments if not each.is_decidable]
    reached = len(allotments) - len(undecided)
    print(
        f"{reached} of {len(allotments)} comparisons are decided, or reach a precision "
        "that decides their margin."
    )
    if undecided:
        print("The budget cannot decide these, unless their overhead is far from the margin:")
        print("\n".join(f"  {each.comparison}: {each.remark}" for each in undecided))


def _plan_budget(args: argparse.Namespace) -> None:
    from tare.budget.planner import allot
    from tare.study.settings import load_settings
    from tare.study.sizes import sizes_file, write_sizes

    # The records tell all that an earlier plan has fixed, so a damaged one is no obstacle.
    args.config = [*args.config, "budgeted=false"]
    plan = plan_from(args)
    allotments = allot(plan, args.budget)
    print(f"Study '{plan.study}' on site '{plan.site.label}'")
    _print_allotments(allotments, args.budget)
    if args.dry_run:
        return
    file = sizes_file(plan.site.label, plan.study, plan.scale)
    write_sizes(file, {each.comparison: each.size for each in allotments})
    profile = " --profile slurm" if plan.site.uses_slurm else ""
    scale = "" if plan.scale == "full" else f" scale={plan.scale}"
    print(f"\nWrote {file}. To run it:")
    print(f"  snakemake{profile} --config study={plan.study} site={plan.site.label}{scale}")
    if load_settings({})["blocks"]:
        print("First take `blocks` out of config/config.yaml, which overrides the plan.")


def run(args: argparse.Namespace) -> int:
    if args.budget:
        _plan_budget(args)
    else:
        _print_jobs(plan_from(args))
    return 0
