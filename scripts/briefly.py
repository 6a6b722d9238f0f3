"""Runs Snakemake and shortens its account of the jobs to a screen: briefly.py snakemake ARGUMENT...

Errors and Tare's own lines pass. Snakemake keeps its whole log under .snakemake/log.
"""

import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator

_ROUTINE = (
    r"\[\w{3} \w{3} [ \d:]+\]$|Finished job|Select jobs|Execute \d|Waiting for|Job stats:|-+ +-+$"
    r"|\w+ +(\d+|count)$|(local)?rule \w+:$|    (input|jobid|resources): |Using |Provided "
    r"|Rules claim|Assuming |host: |Complete log|$"
)


def shortened(lines: Iterable[str]) -> Iterator[str]:
    """The first job of each kind, and every tenth of the way."""
    said: set[str] = set()
    for line in lines:
        if line.startswith("Tare: study"):
            yield from ("\n", line)
            yield from lines
        elif found := re.match(r"Job \d+: (\w+)|\d+ of \d+ steps \((\d?)\d%\)", line):
            if (kind := found[1] or found[2]) not in said:
                said.add(kind)
                yield line
        elif not re.match(_ROUTINE, line):
            yield line


def main() -> int:
    merged = subprocess.STDOUT
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, stderr=merged, text=True) as call:
        # Snakemake gets Ctrl-C too, and has more to say.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for line in shortened(call.stdout or ()):
            print(line, end="", flush=True)
    return call.returncode


if __name__ == "__main__":
    sys.exit(main())
