"""Get overheads, intervals and verdicts from results that you already have.

Reads tables (CSV, TSV or xlsx), hyperfine's JSON, Phoronix's composite.xml, ReFrame's perflogs or
Tare's own measurements.tsv, up to 64 MiB. A table has one row a value, with the columns runtime and
value, and optionally benchmark, block, host, case, metric, point, unit and better. Several files
need no column runtime: each is named for its runtime. Values in the same block are a pair; without
blocks they are compared unpaired. Prints the columns of overhead.tsv, and on standard error how it
read the files and what it left out.

example: tare compare timings.csv --baseline bare-metal --plot forest.pdf
         tare compare native.txt docker.txt --better lower
         tare compare runs.csv --runtime environment --value time_ms --better lower
         tare compare runs.xlsx --wide --block run --better higher
"""

import argparse
import math
import sys
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from tare.base.errors import TareError
from tare.base.text import read_bytes
from tare.ingest.choices import DEFAULT_BASELINE, DIRECTIONS, Choices

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="one file, or one for each runtime"
    )
    parser.add_argument(
        "--better",
        action="append",
        default=[],
        type=_direction,
        metavar="[METRIC=]lower|higher",
        help="lower for times, higher for rates; may be repeated",
    )
    parser.add_argument(
        "--baseline",
        default=DEFAULT_BASELINE,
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
        "--plot", type=_figure_file, metavar="FILE", help="draw the forest plot: .pdf, .svg or .png"
    )
    parser.add_argument(
        "--decimal", choices=("point", "comma"), help="the decimal mark, if 1,234 is ambiguous"
    )
    parser.add_argument("--sheet", metavar="NAME", help="the sheet, if several hold a table")
    columns = parser.add_argument_group("a table with its own headings")
    for role, meaning in (
        ("benchmark", "what was run"),
        ("runtime", "how it was run; with --wide, a list of columns: docker,podman"),
        ("value", "the measured number"),
        ("block", "values with the same label here were measured together"),
        ("metric", "what was measured"),
    ):
        columns.add_argument(f"--{role}", metavar="HEADING", help=meaning)
    for option, meaning in (
        ("--point", "keep rows apart that differ in this column; may be repeated"),
        ("--ignore", "do not read this column; may be repeated"),
    ):
        columns.add_argument(option, action="append", default=[], metavar="HEADING", help=meaning)
    columns.add_argument("--wide", action="store_true", help="each runtime has a column of values")


def _direction(text: str) -> str:
    name, equals, way = text.rpartition("=")
    if way.strip().lower() not in DIRECTIONS:
        raise argparse.ArgumentTypeError(f"'{way}' is neither lower nor higher")
    return name + equals + way.strip().lower()


def _percentage(text: str) -> float:
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 < value < 100:
        raise argparse.ArgumentTypeError(f"'{text}' is not between 0 and 100; try 2 or 0.5%")
    return value


def _figure_file(text: str) -> Path:
    path = Path(text)
    if path.suffix.lower() not in (".pdf", ".svg", ".png"):
        raise argparse.ArgumentTypeError(f"'{text}' does not end in .pdf, .svg or .png")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder '{path.parent}'")
    return path


def _read_files(names: list[str], limit_mib: int) -> dict[str, bytes]:
    contents, size = {}, 0
    for name in dict.fromkeys(names):
        contents[name] = read_bytes(Path(name), limit_mib)
        size += len(contents[name])
        if size > limit_mib * 2**20:
            raise TareError(
                f"together, the files are larger than the limit of {limit_mib} MiB.",
                "name those of one test at a time.",
            )
    return contents


def _plan_beside(
    file: Path, measurements: "pd.DataFrame", notes: list[str]
) -> "pd.DataFrame | None":
    """The workflow's comparisons.tsv. A comparison that stopped early needs a wider interval."""
    from tare.analysis.tables import REQUIRED_COMPARISON_COLUMNS, read_table
    from tare.base.columns import COMPARISON_KEY

    # Only the workflow's own table names sites.
    if not measurements["site"].ne("").any():
        return None
    if not (beside := file.with_name("comparisons.tsv")).is_file():
        notes.append(
            "without comparisons.tsv beside it, some flags are missing, and a study with "
            "`blocks: auto` gets intervals that are too narrow."
        )
        return None
    plan = read_table(beside, REQUIRED_COMPARISON_COLUMNS)
    return plan.merge(measurements[COMPARISON_KEY].drop_duplicates())


def run(args: argparse.Namespace) -> int:
    from tare.analysis.cells import unescape
    from tare.analysis.overhead import overhead_table
    from tare.analysis.tables import format_table, typed
    from tare.ingest.user_file import LIMIT_MIB, read_user_files

    choices = Choices(**{field.name: getattr(args, field.name) for field in fields(Choices)})
    source = args.files[0] + (f" and {len(args.files) - 1} more" if args.files[1:] else "")
    contents = _read_files(args.files, LIMIT_MIB)
    notes: list[str] = []
    try:
        measurements = typed(read_user_files(contents, choices, notes), unescape)
        if args.margin:
            measurements.loc[measurements["scale"] == "ratio", "margin"] = args.margin
        plan = _plan_beside(Path(args.files[0]), measurements, notes)
        overhead = overhead_table(measurements, plan)
        if overhead["n_hosts"].eq(1).any():
            notes.append("a row whose n_hosts is 1 rests on one host; others may differ.")
    except TareError as error:
        raise TareError(f"{source}: {error.cause}", error.remedy) from None
    finally:
        # What was assumed on the way often explains a refusal.
        for note in dict.fromkeys(notes):
            print(f"tare: {source}: {note}", file=sys.stderr)
    # UTF-8 whatever the locale, like every table that Tare writes.
    sys.stdout.buffer.write(format_table(overhead).encode(errors="replace"))
    if args.plot:
        from tare.present.forest import write_forest_file

        write_forest_file(overhead, args.plot, args.baseline)
    return 0
