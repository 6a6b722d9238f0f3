"""Times a dry run of 10,000 blocks with this checkout and with another, turn by turn.

example: git worktree add ../tare-before 66d9a9f
         python scripts/benchmark_dry_run.py ../tare-before
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

_THIS = Path(__file__).resolve().parent.parent
_LINKED = ("Snakefile", "workflow", "profiles", "envs", "environment.yaml")
_RUNTIMES = ["control", "apptainer", "podman-crun", "charliecloud"]


def _project(folder: Path, checkout: Path, cases: int, blocks: int) -> Path:
    (folder / "config/studies").mkdir(parents=True)
    for name in _LINKED:
        (folder / name).symlink_to(checkout / name)
    case = {"benchmark": "stream", "threads": list(range(1, cases + 1))}
    study = {"runtimes": _RUNTIMES, "blocks": blocks, "cases": [case]}
    (folder / "config/studies/large.yaml").write_text(yaml.dump(study))
    (folder / "config/config.yaml").write_text("study: large\n")
    return folder


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _dry_run(project: Path) -> tuple[float, float, int]:
    """Seconds of the clock and of CPU, and the lines printed."""
    wall, cpu = time.perf_counter(), _cpu_seconds()
    done = subprocess.run(
        [sys.executable, "-m", "snakemake", "--dry-run"],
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
    parser.add_argument("--blocks", type=int, default=25, help="of each case and runtime")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if not (args.other / "workflow/Snakefile").is_file():
        parser.error(f"{args.other} is not a checkout of Tare")
    total = args.cases * len(_RUNTIMES) * args.blocks
    print(f"{total} blocks: {args.cases} cases, {len(_RUNTIMES)} runtimes, {args.blocks} blocks")
    with tempfile.TemporaryDirectory() as folder:
        projects = {
            name: _project(Path(folder, name), checkout, args.cases, args.blocks)
            for name, checkout in (("other", args.other.resolve()), ("this", _THIS))
        }
        turns = [{name: _dry_run(p) for name, p in projects.items()} for _ in range(args.repeats)]
    print(f"Medians of {args.repeats} calls; {os.cpu_count()} CPUs, load {os.getloadavg()[0]:.1f}")
    medians = {}
    for name in projects:
        wall, cpu, lines = map(statistics.median, zip(*(turn[name] for turn in turns), strict=True))
        print(f"{name:6} {wall:5.1f} s  ({cpu:.1f} s of CPU, {lines:.0f} lines)")
        medians[name] = wall
    print(f"This checkout takes {medians['this'] / medians['other']:.2f} of the other's time.")


if __name__ == "__main__":
    main()
