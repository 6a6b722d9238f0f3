"""Draws a study from an archive's files, as a reviewer will."""

import os
import subprocess
import sys
from pathlib import Path

from tare import layout
from tare.analysis.tables import read_table
from tare.base.errors import TareError
from tare.run.folder import CALL_VARIABLE
from tare.run.jobs.archive.contents import Contents, read

_NUMBERS = [
    *("n", "native", "value", "overhead_pct", "ci_low", "ci_high"),
    *("diff", "diff_low", "diff_high"),
]


def redraw(contents: Contents, original: Path, project: Path) -> Path:
    """Gives the study's folder in `project`, once its numbers are known to be the `original`'s."""
    for name, source in (contents.results | contents.config | contents.own).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(read(source))
    environment = {
        name: value
        for name, value in os.environ.items()
        if name != CALL_VARIABLE and not name.startswith("SNAKEMAKE_")
    }
    done = subprocess.run(
        [sys.executable, "-m", "snakemake"],
        cwd=project,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    folder = project / layout.RESULTS / contents.study
    remedy = "give the study's own names no host, user, account or path, and pack it again."
    if not (folder / "report.html").exists():
        said = done.stdout.decode(errors="replace")[-2000:]
        raise TareError(f"the archive does not redraw, so it was not packed:\n{said}", remedy)
    before, after = (read_table(each / "tables/overhead.tsv") for each in (original, folder))
    if not before[_NUMBERS].equals(after[_NUMBERS]):
        raise TareError("the archive gives other numbers, so it was not packed.", remedy)
    return folder
