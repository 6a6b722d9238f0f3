"""Get overheads, intervals and verdicts from a table of your own or hyperfine's JSON.

The table (CSV, TSV or xlsx, up to 64 MiB) has one row a value, with the columns benchmark,
runtime, block and value, and optionally case, metric, point, unit and better (lower, the default,
or higher). Values in the same block are a pair; without that column they are compared unpaired.
Prints the columns of overhead.tsv, and on standard error whatever it assumed or left out.

example: tare compare timings.csv --baseline bare-metal
"""

import argparse
import math
import sys
from pathlib import Path

from tare.errors import TareError
from tare.text import read_bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a table or a hyperfine export")
    parser.add_argument(
        "--baseline",
        default="native",
        metavar="NAME",
        help="the runtime or command that the others are compared with (default: native)",
    )
    parser.add_argument(
        "--margin",
        type=_percentage,
        metavar="PERCENT",
        help="overheads within this count as equivalent (default: 2)",
    )
    parser.add_argument(
        "--interval",
        choices=("bootstrap", "t"),
        default="bootstrap",
        help="for paired values (default: bootstrap); unpaired ones get Welch's",
    )
    parser.add_argument(
        "--decimal", choices=("point", "comma"), help="the decimal mark, if 1,234 is ambiguous"
    )
    parser.add_argument("--sheet", metavar="NAME", help="the sheet, if several hold a table")


def _percentage(text: str) -> float:
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 < value < 100:
        raise argparse.ArgumentTypeError(f"'{text}' is not between 0 and 100; try 2 or 0.5%")
    return value


def run(args: argparse.Namespace) -> int:
    from tare.analysis.overhead import overhead_table
    from tare.analysis.tables import format_table
    from tare.analysis.verdicts import DEFAULT_MARGIN_PCT
    from tare.ingest.observations import to_measurements
    from tare.ingest.user_file import LIMIT_MIB, read_user_file

    data = read_bytes(args.file, LIMIT_MIB)
    try:
        found = read_user_file(data, args.decimal, args.sheet)
        margin = args.margin or DEFAULT_MARGIN_PCT
        measurements, unused = to_measurements(found, args.baseline, margin)
    except TareError as error:
        raise TareError(f"{args.file}: {error.cause}", error.remedy) from None
    for note in found.notes + unused:
        print(f"tare: {args.file}: {note}", file=sys.stderr)
    table = format_table(overhead_table(measurements, interval=args.interval))
    # UTF-8 whatever the locale, like every table that Tare writes.
    sys.stdout.buffer.write(table.encode(errors="replace"))
    return 0
