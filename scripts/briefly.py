"""Runs Snakemake and shortens its account of the jobs to a screen: briefly.py snakemake ARGUMENT...

Errors and Tare's own lines pass. Snakemake keeps its whole log under .snakemake/log.
"""

import re
import signal
import subprocess
import sys
from collections.abc import Iterator

_ROUTINE = (
    r"\[\w{3} \w{3} [ \d:]+\]$|Finished job|Select jobs|Execute \d|Waiting for|Job stats:|-+ +-+$"
    r"|\w+ +(\d+|count)$|(local)?rule \w+:$|    (input|jobid|resources): |Using |Provided "
    r"|Rules claim|Assuming |host: |Conda env|\d+ of \d+ steps|SNAKEMAKE$|=+$|$"
    r"|  (Date|Workflow|Platform|Host|User|Snake|Python|Command|Base|Run|Working|Config)[\w ()]*: "
)


def _kind(line: str) -> str:
    """Of a line that stands for many: a job by its first word, and progress by its tenth."""
    if job := re.match(r"Job \d+: (\w+)", line):
        return job[1]
    progress = re.match(r"tare: (\d+) of (\d+) blocks", line)
    return str(10 * int(progress[1]) // int(progress[2])) if progress else ""


def shortened(lines: Iterator[str]) -> Iterator[str]:
    said: set[str] = set()
    for line in lines:
        if line.startswith("Tare: study"):
            yield from ("\n", line)
            yield from lines
        elif kind := _kind(line):
            if kind not in said:
                said.add(kind)
                yield line
        elif not re.match(_ROUTINE, line):
            yield line


def main() -> int:
    merged = subprocess.STDOUT
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, stderr=merged, text=True) as call:
        # Snakemake gets Ctrl-C too, and has more to say.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for line in shortened(iter(call.stdout or ())):
            print(line, end="", flush=True)
    return call.returncode


if __name__ == "__main__":
    sys.exit(main())
