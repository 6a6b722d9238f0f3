"""Times a dry run of 10,000 blocks with this checkout and with another, turn by turn.

With --figure it times one figure from 2,000 records in 100 cases, with no table made yet. The
records are copies of one of the tests', and serve the timing only.

example: git worktree add ../tare-before 79639ba
         python scripts/benchmark_dry_run.py ../tare-before
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

import yaml

from tare.records import record
from tare.study.load import load_plan

_THIS = Path(__file__).resolve().parent.parent
_LINKED = ("Snakefile", "workflow", "profiles", "envs", "environment.yaml")
_RUNTIMES = ["control", "apptainer", "podman-crun", "charliecloud"]
_FIGURES = {"heatmap": {"kind": "heatmap"}}


def _project(folder: Path, checkout: Path, study: object) -> Path:
    (folder / "config/studies").mkdir(parents=True)
    for name in _LINKED:
        (folder / name).symlink_to(checkout / name)
    (folder / "config/studies/large.yaml").write_text(yaml.dump(study))
    (folder / "config/config.yaml").write_text("study: large\n")
    return folder


def _add_records(project: Path) -> None:
    sample = json.loads(min(_THIS.glob("tests/fixtures/format-2/**/control/*.json")).read_bytes())
    with chdir(project):
        for block in load_plan({}).blocks:
            own = {"spec": block.spec, "id": block.id, "site": "local"}
            record.publish(block.record, {**sample, **own})


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _call(project: Path, words: Sequence[str]) -> tuple[float, float, int]:
    """Seconds of the clock and of CPU, and the lines printed."""
    shutil.rmtree(project / "results/large", ignore_errors=True)
    wall, cpu = time.perf_counter(), _cpu_seconds()
    done = subprocess.run(
        [sys.executable, "-m", "snakemake", *words],
        cwd=project,
        env={**os.environ, "PYTHONPATH": str((project / "workflow").resolve())},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stdout[-2000:])
    return time.perf_counter() - wall, _cpu_seconds() - cpu, done.stdout.count("\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("other", type=Path, help="the checkout to compare with")
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--blocks", type=int, help="of each case and runtime (default: 25 or 5)")
    parser.add_argument("--figure", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if not (args.other / "workflow/Snakefile").is_file():
        parser.error(f"{args.other} is not a checkout of Tare")
    args.blocks = args.blocks or (5 if args.figure else 25)
    sizes = list(range(1, args.cases + 1))
    cases: list[object] = [{"benchmark": "stream", "threads": sizes}]
    words = ["--dry-run"]
    if args.figure:
        cases = [{"benchmark": "startup", "rounds": size} for size in sizes]
        words = ["results/large/figures/heatmap.pdf", "--config", "measure=false"]
    study = {"runtimes": _RUNTIMES, "blocks": args.blocks, "cases": cases, "figures": _FIGURES}
    total = args.cases * len(_RUNTIMES) * args.blocks
    print(f"{total} blocks: {args.cases} cases, {len(_RUNTIMES)} runtimes, {args.blocks} blocks")
    with tempfile.TemporaryDirectory() as folder:
        projects = {
            name: _project(Path(folder, name), checkout, study)
            for name, checkout in (("other", args.other.resolve()), ("this", _THIS))
        }
        for project in projects.values() if args.figure else ():
            _add_records(project)
        turns = [
            {name: _call(p, words) for name, p in projects.items()} for _ in range(args.repeats)
        ]
    print(f"Medians of {args.repeats} calls; {os.cpu_count()} CPUs, load {os.getloadavg()[0]:.1f}")
    medians = {}
    for name in projects:
        wall, cpu, lines = map(statistics.median, zip(*(turn[name] for turn in turns), strict=True))
        print(f"{name:6} {wall:5.1f} s  ({cpu:.1f} s of CPU, {lines:.0f} lines)")
        medians[name] = wall
    print(f"This checkout takes {medians['this'] / medians['other']:.2f} of the other's time.")


if __name__ == "__main__":
    main()
