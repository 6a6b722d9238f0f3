"""Show whether anything has got slower, and since when.

It lists each case and runtime over the site labels that match, oldest first. Each label is compared
with the first by the rule of `tare diff`, and so are the native runs themselves. The exit status
is 0 whatever it finds: `tare diff` is the one to fail a pipeline.

example: tare history 'emmy-*'
"""

import argparse
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from tare.base.errors import TareError, nearest_choice
from tare.cli.diff import add_scope_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("patterns", nargs="+", metavar="PATTERN", help="labels, with * and ?")
    add_scope_arguments(parser)
    parser.add_argument("--tsv", type=Path, metavar="FILE", help="write every row and column")


def _labels(patterns: list[str]) -> list[str]:
    from tare.records.record import site_labels

    known = site_labels()
    for pattern in patterns:
        if not any(fnmatchcase(label, pattern) for label in known):
            raise TareError(f"no site label matches '{pattern}'.", nearest_choice(pattern, known))
    return [label for label in known if any(fnmatchcase(label, each) for each in patterns)]


def run(args: argparse.Namespace) -> int:
    from tare.analysis.rows.history import history_table, in_time_order
    from tare.analysis.rows.snapshots import cases_of, read_snapshot
    from tare.analysis.tables import write_table
    from tare.present.history import terminal_lines

    labels = _labels(args.patterns)
    snapshots = in_time_order([read_snapshot(label) for label in labels])
    cases = cases_of(snapshots, args.study, args.scale, args.margin)
    table = history_table(snapshots, cases, args.margin)
    for snapshot in snapshots:
        for note in dict.fromkeys(snapshot.notes):
            print(f"tare: {snapshot.name}: {note}", file=sys.stderr)
    if not (table["of"] == "change").any():
        raise TareError(
            f"no case and runtime was measured at two of these labels: {', '.join(labels)}.",
            "measure the study again under a new label, or widen the pattern.",
        )
    if args.tsv:
        write_table(table, args.tsv)
    print(*terminal_lines(list(table.to_dict("records"))), sep="\n")
    return 0
