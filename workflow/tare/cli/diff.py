"""Compare the overheads of two sites or dates, and fail on a regression.

A site is a label under results/raw. SITE@2026-03 and SITE@2026-03-01..2026-03-15 take only the
records of those dates. The exit status is 0 if every primary row is shown not to have grown by
more than its margin; 1 if an overhead did grow by more, after allowing for noise, drift and the
number of rows; 2 if nothing can be compared or a record is damaged; and 3 if neither is shown.

example: tare diff emmy-2026-03 emmy-2026-09 --junit regressions.xml
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tare.base.errors import TareError
from tare.base.files import replace_text
from tare.cli._study import print_columns
from tare.units import parse_percent

if TYPE_CHECKING:
    from tare.analysis.rows.snapshots import Snapshot


def add_scope_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--study", help="only this study's cases and runtimes, with its margins")
    parser.add_argument("--scale", default="full", help="with --study: full or smoke")
    parser.add_argument(
        "--margin",
        type=_percentage,
        metavar="PERCENT",
        help="the growth of an overhead that is tolerated (default: the study's, or 2)",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="SITE_A", help="the earlier site, or the reference")
    parser.add_argument("second", metavar="SITE_B", help="the site to check")
    add_scope_arguments(parser)
    parser.add_argument("--all", action="store_true", help="print every metric, changed or not")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    parser.add_argument("--tsv", type=Path, metavar="FILE", help="write every row and column")


def _percentage(text: str) -> float:
    try:
        return parse_percent(text.strip().removesuffix("%") + "%")
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"'{text}' is not valid; {error}") from None


def _refuse_overlap(first: "Snapshot", second: "Snapshot") -> None:
    is_same_site = first.name.partition("@")[0] == second.name.partition("@")[0]
    if is_same_site and (first.ids() & second.ids() or (first.imported and second.imported)):
        raise TareError(
            f"'{first.name}' and '{second.name}' share records.",
            "name two sites, or two spans of dates that do not overlap.",
        )


def _write(path: Path, text: str) -> None:
    try:
        replace_text(path, text)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "it names no file")
        raise TareError(f"cannot write {path}: {cause}.", "name another file.") from None


def run(args: argparse.Namespace) -> int:
    from tare.analysis.changes import change_table, exit_status
    from tare.analysis.rows import snapshots as sites
    from tare.analysis.tables import format_table
    from tare.present import changes

    snapshots = first, second = [sites.read_snapshot(args.first), sites.read_snapshot(args.second)]
    _refuse_overlap(first, second)
    sites.follow_upgrades(first, second)
    cases = sites.cases_of(snapshots, args.study, args.scale, args.margin)
    table = change_table(*(sites.estimates(each, cases, args.margin) for each in snapshots))
    for snapshot in snapshots:
        for note in dict.fromkeys(snapshot.notes):
            print(f"tare: {snapshot.name}: {note}", file=sys.stderr)
    if not ((table["n_a"] > 0) & (table["n_b"] > 0)).any():
        raise TareError(
            f"'{first.name}' and '{second.name}' have no case and runtime in common.",
            "measure one study on both sites.",
        )

    rows, settings = table.to_dict("records"), sites.changed_settings(first, second)
    status = exit_status(table)
    if status != 1 and (first.damaged or second.damaged):
        status = 2
    if args.junit:
        title = f"tare diff {first.name} {second.name}"
        _write(args.junit, changes.junit(title, rows, settings, status))
    if args.tsv:
        _write(args.tsv, format_table(table))
    print(f"Overheads at A ({first.name}) and B ({second.name}); a positive change is worse.")
    shown = rows if args.all else changes.worth_showing(rows)
    print_columns(changes.HEADER, map(changes.cells, shown), text=4)
    for caution in changes.cautions(rows):
        print(caution)
    print("\nVersions and settings:" + ("" if settings else " the records show no change."))
    for setting in settings:
        print(f"  {changes.setting_line(setting)}")
    print(f"\nAll metrics and points: {changes.totals(rows)}.")
    print(changes.conclusion(status, rows))
    return status
