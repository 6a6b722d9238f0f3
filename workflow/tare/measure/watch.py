"""`tare-watch`, which times a program from inside its container: its words, and its report."""

import re
from collections.abc import Sequence
from typing import Any

from tare.images.recipe import Image
from tare.units import KIB

_REPORT = re.compile(r"tare-watch (\d+) (\d+) (\d+) (\d+) (\d+)\r?\n")
_BLOCK_BYTES = 512


def watched(argv: Sequence[str], image: Image, *options: str) -> list[str]:
    """It goes before `tare-enter`, so that it gets none of the program's variables."""
    # With `launch: site` there is one more, outside the container.
    at = max(at for at, word in enumerate(argv) if word == str(image.prefix / "bin/tare-enter"))
    return [*argv[:at], str(image.prefix / "bin/tare-watch"), *options, "--", *argv[at:]]


def take_reports(run: dict[str, Any]) -> None:
    """Moves each rank's report out of a run's output, and into keys of the run."""
    reports = []
    # A runtime with a terminal or a console passes on both streams as one.
    for stream in ("stdout", "stderr"):
        reports += [tuple(map(int, found)) for found in _REPORT.findall(run[stream])]
        run[stream] = _REPORT.sub("", run[stream])
    if not reports:
        return
    starts, works, cpu, peaks, blocks = zip(*reports, strict=True)
    # The ranks that are up first only wait for the last one's container.
    work = max(map(sum, zip(starts, works, strict=True))) - max(starts)
    run.setdefault("work_ns", max(1, min(work, run["wall_ns"])))
    run.update(cpu_ns=sum(cpu), peak_bytes=KIB * sum(peaks), disk_bytes=_BLOCK_BYTES * sum(blocks))
