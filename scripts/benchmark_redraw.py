"""Times the redrawing of single figures with 2,000 records stored.

Run it in the project's root after `make demo`. In a temporary project, it repeats the demo's
records under new block numbers. Those copies serve the timing only, and are deleted.
"""

import argparse
import itertools
import math
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from tare import layout
from tare.records import record
from tare.records.progress import Progress
from tare.study.load import load_plan

_PROJECT = ("Snakefile", "workflow", "profiles", "envs", "config", "environment.yaml")


def _fill(project: Path, records: int) -> tuple[int, int]:
    """Returns the number of blocks for each comparison, and that of the records stored."""
    measured = [each for each in Progress(load_plan({"measure": "false"})) if each.done]
    if not measured:
        sys.exit("There are no records: run `make demo` first.")
    blocks = math.ceil(records / len(measured))
    originals = {
        str(each.comparison): [record.read_paired(block.record).content for block in each.done]
        for each in measured
    }
    for each in load_plan({"blocks": blocks, "measure": "false"}).comparisons:
        copies = itertools.cycle(originals.get(str(each), []))
        for block, stored in zip(each.blocks, copies, strict=False):
            record.publish(project / block.record, {**stored, "spec": block.spec, "id": block.id})
    for name in _PROJECT:
        (project / name).symlink_to(Path(name).resolve())
    shutil.copytree(layout.SITES, project / layout.SITES)
    return blocks, blocks * len(measured)


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _redraw(target: Path, blocks: int) -> tuple[float, float]:
    target.unlink(missing_ok=True)
    settings = ["--config", "measure=false", f"blocks={blocks}"]
    wall, cpu = time.perf_counter(), _cpu_seconds()
    subprocess.run(
        [sys.executable, "-m", "snakemake", target, *settings], check=True, capture_output=True
    )
    return time.perf_counter() - wall, _cpu_seconds() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", nargs="*", help="default: all of the study's")
    parser.add_argument("--records", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    plan = load_plan({"measure": "false"})
    with tempfile.TemporaryDirectory() as folder:
        blocks, stored = _fill(Path(folder), args.records)
        print(f"{stored} records, {os.cpu_count()} CPUs; medians of {args.repeats} whole calls")
        study = layout.RESULTS / plan.study
        with chdir(folder):
            for state in ("records alone", "tables current"):
                if state == "tables current":
                    _redraw(study / "tables/measurements.tsv", blocks)
                for name in args.figures or plan.figures.named:
                    target = study / f"figures/{name}.pdf"
                    times = [_redraw(target, blocks) for _ in range(args.repeats)]
                    wall, cpu = map(statistics.median, zip(*times, strict=True))
                    print(f"{state:16} {name:16} {wall:5.1f} s  ({cpu:.1f} s of CPU)")


if __name__ == "__main__":
    main()
