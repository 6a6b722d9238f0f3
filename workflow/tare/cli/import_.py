"""Store job logs that Tare did not produce, to get its tables and figures from them.

Each file is one job, and so one observation. Import the jobs that ran without a container as the
runtime `native`. Records go under results/raw/SITE/imported/ of the current folder.

example: tare import --site emmy --runtime native slurm-101.out slurm-102.out
         tare import --site emmy --runtime apptainer slurm-103.out slurm-104.out
         snakemake --config study=imported site=emmy
"""

import argparse
import sys
from collections.abc import Sequence, Set
from pathlib import Path

from tare.base.errors import TareError
from tare.benchmarks.parsers import parser_names
from tare.ingest import log_records
from tare.ingest.job_logs import Programs, programs_in, read_log
from tare.ingest.log_cases import compare_logs
from tare.ingest.log_labels import labels_in
from tare.ingest.log_records import BASELINE
from tare.records.record import Record, record_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--site", required=True, metavar="LABEL", help="the machine they ran on")
    parser.add_argument("--runtime", required=True, metavar="NAME", help="native, or any other")
    parser.add_argument("files", nargs="+", metavar="FILE", type=Path, help="one job's output")


def _quoted(labels: Sequence[str]) -> str:
    shown = ("".join(filter(str.isprintable, label))[:120] for label in labels[:6])
    return ", ".join(f"'{label}'" for label in shown)


def _check_labels(record: Record, path: Path, programs: Programs) -> None:
    """All runs of a log count for one runtime, whatever the lines between them say."""
    if sum(map(len, programs.values())) < 2:
        return
    labels = labels_in(record["text"], programs)
    if labels.of_runtimes:
        raise TareError(
            f"{path} holds runs of several runtimes, under the labels "
            f"{_quoted(labels.of_runtimes)}.",
            "split it at those lines, and import each part with its own --runtime.",
        )
    if labels.others:
        print(
            f"tare: {path}: warning: runs under different labels ({_quoted(labels.others)}) are "
            f"averaged as '{record['runtime']}'. If they ran in different ways, delete "
            f"{log_records.path_of(record)}, split the file, and import each part.",
            file=sys.stderr,
        )


def _import(record: Record, path: Path, programs: Programs) -> bool:
    """Store a log if it shows a benchmark. True if it has a good run."""
    name = str(path).encode(errors="replace").decode()
    if not programs:
        print(f"tare: {name}: skipped, as it holds no output of a known program", file=sys.stderr)
        return False
    state = "imported" if log_records.store(record) else "already imported"
    good = {program: sum(not run.error for run in runs) for program, runs in programs.items()}
    counts = ", ".join(f"{program} {good[program]}/{len(programs[program])}" for program in good)
    print(f"{name}: {state} as {record['id']}; good runs: {counts}")
    for program, runs in programs.items():
        for number, parsed in enumerate(runs, 1):
            if parsed.error:
                print(f"  {program} run {number} gives no number: {parsed.error}")
    return any(good.values())


def _report_doubts(site: str, ids: Set[str]) -> None:
    """What stands in the way of comparing these records, given all that the site now holds."""
    logs = log_records.read_job_logs(record_files(log_records.imported_folder(site)))
    comparisons = compare_logs(logs)
    if all(comparison.runtime == BASELINE for comparison in comparisons):
        print("Next: import another runtime's logs, to compare them with these.")
        return
    for comparison in comparisons:
        case, runtime = comparison.case, comparison.runtime
        if comparison.doubts and ids & (case.jobs(runtime) | case.jobs(BASELINE)):
            print(f"{case.name}, {runtime} [{', '.join(comparison.doubts)}]: {comparison.note}")
    print(f"Next: snakemake --config study=imported site={site}")


def run(args: argparse.Namespace) -> int:
    site = log_records.checked_name("site label", args.site.strip())
    runtime = log_records.checked_name("runtime name", args.runtime.strip())
    if runtime.lower() == BASELINE:
        runtime = BASELINE
    # Everything is read and checked first, so that a refused call stores nothing.
    records = [log_records.log_record(site, runtime, path, read_log(path)) for path in args.files]
    logs = [(r, path, programs_in(r["text"])) for r, path in zip(records, args.files, strict=True)]
    for record, path, programs in logs:
        log_records.refuse_second_runtime(record)
        _check_labels(record, path, programs)
    usable = [_import(*log) for log in logs]
    if not any(usable):
        raise TareError(
            "none of these files holds a good run.",
            f"name logs with the complete output of {', '.join(parser_names())}. Tables, and the "
            "results of hyperfine, Phoronix and ReFrame, are for `tare compare`.",
        )
    _report_doubts(site, {record["id"] for record in records})
    return 0
