"""What measuring costs: timing error, time between runs, memory, sampling, and a dry run.

Run from the root, on a quiet machine with hyperfine: python scripts/benchmark_driver.py
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from tare.measure.sampler import INTERVAL_SECONDS, Sampler
from tare.measure.timing import timed_run

ROOT = Path(__file__).resolve().parents[1]
SNAKEMAKE = [sys.executable, "-m", "snakemake"]
JOBS = 2000
BARE_SNAKEFILE = f"""
rule all:
    input: expand("out/{{n}}", n=range({JOBS}))
rule job:
    output: "out/{{n}}"
    shell: "touch {{output}}"
"""


def timing_error_ms(folder: Path) -> tuple[float, float]:
    """Medians of ours and hyperfine's, taken in turns."""
    ours, theirs, export = [], [], folder / "hyperfine.json"
    for _ in range(10):
        ours += [
            timed_run(["/bin/true"], os.environ, folder, 9)["wall_ns"] / 1e6 for _ in range(100)
        ]
        hyperfine = ["hyperfine", "-N", "--runs=100", f"--export-json={export}", "/bin/true"]
        subprocess.run(hyperfine, capture_output=True, check=True)
        theirs += [
            1e3 * seconds for seconds in json.loads(export.read_text())["results"][0]["times"]
        ]
    return statistics.median(ours), statistics.median(theirs)


def make_project(folder: Path, study: dict[str, object]) -> None:
    (folder / "config/studies").mkdir(parents=True)
    (folder / "config/studies/demo.yaml").write_text(json.dumps(study))
    (ROOT / "resources").mkdir(exist_ok=True)
    for name in ("Snakefile", "workflow", "profiles", "slurm", "resources"):
        (folder / name).symlink_to(ROOT / name)


def block_costs(folder: Path) -> tuple[list[float], float]:
    """The gaps between a real block's timed runs in ms, and its driver's peak memory in MB."""
    # Natively, a benchmark's parent is the driver.
    memory = {"name": "peak", "pattern": r"VmHWM:\s+(\d+)"}
    reader = "while read -r l; do [[ $l != VmHWM* ]] || echo $l; done </proc/$PPID/status"
    cases = [
        {"benchmark": "startup", "rounds": 50},
        {"benchmark": "command", "command": ["bash", "-c", reader], "metrics": [memory]},
    ]
    make_project(folder, {"runtimes": ["control"], "blocks": 1, "cases": cases})
    table = "results/demo/tables/measurements.tsv"
    subprocess.run([*SNAKEMAKE, table], cwd=folder, capture_output=True, check=True)
    command, startup = (
        json.loads(f.read_text()) for f in sorted(folder.glob("results/raw/**/*.json"))
    )
    timed = [run for run in startup["runs"] if run["role"] == "timed"]
    gaps = [(b["started_ns"] - a["started_ns"] - a["wall_ns"]) / 1e6 for a, b in pairwise(timed)]
    return gaps, int(command["runs"][-1]["stdout"].split()[1]) * 1024 / 1e6


def sampling_share(folder: Path) -> float:
    """The driver's own CPU time during a run, as a percentage of one core."""
    seconds, sampler, before = 20 * INTERVAL_SECONDS, Sampler(), time.process_time()
    timed_run(["sleep", str(seconds)], os.environ, folder, 60, sampler.sample)
    return 100 * (time.process_time() - before) / seconds


def dry_run_seconds(folder: Path) -> tuple[float, float]:
    """Medians of seven: ours under the Slurm profile, and a bare Snakefile's."""
    case = {"benchmark": "stream", "threads": list(range(1, 51))}
    runtimes = ["control", "apptainer", "podman-crun", "charliecloud"]
    make_project(folder / "ours", {"runtimes": runtimes, "blocks": JOBS // 200, "cases": [case]})
    (folder / "bare").mkdir()
    (folder / "bare/Snakefile").write_text(BARE_SNAKEFILE)
    seconds: dict[str, list[float]] = {"ours": [], "bare": []}
    for name, options in [("ours", ["--profile", "slurm"]), ("bare", [])] * 7:
        start = time.perf_counter()
        argv = [*SNAKEMAKE, "--dry-run", *options]
        subprocess.run(argv, cwd=folder / name, capture_output=True, check=True)
        seconds[name].append(time.perf_counter() - start)
    return statistics.median(seconds["ours"]), statistics.median(seconds["bare"])


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        print("/bin/true: ours {:.3f} ms, hyperfine {:.3f} ms".format(*timing_error_ms(folder)))
        gaps, megabytes = block_costs(folder / "block")
        print(f"between two runs: median {statistics.median(gaps):.1f} ms, most {max(gaps):.1f} ms")
        print(f"the driver's peak memory: {megabytes:.1f} MB")
        print(f"sampling: {sampling_share(folder):.3f}% of a core")
        ours, bare = dry_run_seconds(folder)
        print(f"dry run of {JOBS} jobs: {ours:.1f} s, bare {bare:.1f} s, ratio {ours / bare:.2f}")


if __name__ == "__main__":
    main()
