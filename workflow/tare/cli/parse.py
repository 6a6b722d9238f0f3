"""Print the numbers in a benchmark's saved output, as TSV.

The columns are run, metric, point, value and unit, with values and units as the program gave
them. A failed, unvalidated or cut-off run gives no number, and its cause goes to standard error.

example: tare parse osu slurm-1234.out
"""

import argparse
import csv
import sys
from pathlib import Path

from tare.base.errors import TareError
from tare.benchmarks.parsers import load_parser, parser_names
from tare.ingest.job_logs import programs_in, read_log


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tool", metavar="TOOL", help=", ".join(parser_names()))
    parser.add_argument("file", metavar="FILE", type=Path, help="its output, or a whole job log")


def run(args: argparse.Namespace) -> int:
    tool = args.tool.strip().lower()
    parser = load_parser(tool)
    text = read_log(args.file)
    runs = parser.runs_in(text)
    if not runs:
        others = " or ".join(programs_in(text))
        raise TareError(
            f"{args.file} holds no output of {tool}.",
            f"parse it as {others}." if others else "name the file that the program wrote.",
        )
    failures = [f"run {n}: {run.error}" for n, run in enumerate(runs, 1) if run.error]
    if len(failures) == len(runs):
        raise TareError(
            f"{args.file} holds no good run of {tool}:\n  " + "\n  ".join(failures[:10]),
            "fix that cause and run the benchmark again, or find the complete output.",
        )
    for failure in failures:
        print(f"tare: {args.file}: left out {failure}", file=sys.stderr)
    # A point starts with its key and a metric with a letter, so no cell can be a formula.
    table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    table.writerow(("run", "metric", "point", "value", "unit"))
    for number, parsed in enumerate(runs, 1):
        for reading in (*parsed.readings, *parsed.rounded_to_zero):
            table.writerow((number, reading.metric.name, reading.point, reading.text, reading.unit))
        if parsed.flags:
            flags = ", ".join(parsed.flags)
            print(f"tare: {args.file}: run {number} is flagged {flags}", file=sys.stderr)
    return 0
