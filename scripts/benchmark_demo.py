"""Times `make demo` from nothing, and counts the rows that it decides.

Run it on a quiet machine. Each run gets a fresh clone of this checkout's last commit, empty caches
and a stage of its own, all under /var/tmp, and deletes them afterwards. "Stolen" is the CPU
time that a virtual machine's host gave to others meanwhile, and shows how quiet it was.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import pandas as pd
import psutil

from tare.analysis.verdicts import is_decided
from tare.base.subprocesses import remove_tree, run

_CHECKOUT = Path(__file__).resolve().parents[1]
# Each phase after the installing begins with the first line of output that holds these words.
_SIGNS = {"building": "Building DAG", "measuring": ": Measure ", "reporting": ": Parse the records"}
_ELSEWHERE = ("PIP_CACHE_DIR", "RATTLER_CACHE_DIR", "MPLCONFIGDIR", "PYTHONPATH")


def _make_demo(clone: Path, environment: dict[str, str]) -> dict[str, float]:
    """The seconds of each phase."""
    began, output = {"installing": time.monotonic()}, []
    with subprocess.Popen(
        ["make", "demo"],
        cwd=clone,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as make:
        for line in make.stdout or ():
            output.append(line)
            for phase in (phase for phase, sign in _SIGNS.items() if sign in line):
                began.setdefault(phase, time.monotonic())
    if make.returncode:
        sys.exit("".join(output[-60:]) + "The demo failed, as the lines above say.")
    print(*output, f"({len(output)} lines)\n", sep="", file=sys.stderr)
    spans = pairwise([*began.values(), time.monotonic()])
    return {phase: end - start for phase, (start, end) in zip(began, spans, strict=True)}


def _decided(clone: Path) -> str:
    table = pd.read_csv(clone / "results/demo/tables/overhead.tsv", sep="\t", dtype=str)
    is_counted = (table["runtime"] != "control") & (table["benchmark"] != "startup")
    rows = table[is_counted & (table["primary"].str.lower() == "true")]
    return f"{is_decided(rows).sum()} of {len(rows)}"


def _one_run(folder: Path) -> list[str]:
    run(["git", "clone", "--quiet", _CHECKOUT, clone := folder / "clone"])
    (clone / "config/site.yaml").write_text(f"stage: {folder}\nanchor: {folder}\n")
    environment = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}
    environment["XDG_CACHE_HOME"] = str(folder / "cache")
    stolen_before = psutil.cpu_times().steal
    try:
        seconds = _make_demo(clone, environment)
        stolen = psutil.cpu_times().steal - stolen_before
    finally:
        # Only Podman can remove all of its store.
        if (snakemake := clone / ".venv/bin/snakemake").exists():
            clearing = [str(snakemake), "clear_staged"]
            subprocess.run(clearing, cwd=clone, env=environment, capture_output=True, check=False)
    blocks = len(list(clone.glob("results/raw/**/*.json")))
    times = [f"{each:.0f} s" for each in (sum(seconds.values()), *seconds.values(), stolen)]
    return [*times, str(blocks), _decided(clone)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    print("total", "installing", *_SIGNS, "stolen", "blocks", "decided", sep=" | ", flush=True)
    for _ in range(runs):
        folder = Path(tempfile.mkdtemp(prefix="demo-", dir="/var/tmp"))
        try:
            print(*_one_run(folder), sep=" | ", flush=True)
        finally:
            remove_tree(folder)


if __name__ == "__main__":
    main()
