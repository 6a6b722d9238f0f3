"""The job that turns one case's records into rows. It loads no pandas, to start quickly."""

import json
from pathlib import Path

from tare.analysis.rows.case_rows import case_rows, imported_rows
from tare.base.files import replace_text
from tare.records.progress import Progress
from tare.run.drawn_from import drawn_here_file, here_file
from tare.run.folder import Call
from tare.run.parts import Parts
from tare.study.load import IMPORTED


def parse(call: Call, site: str, case: str, output: str) -> None:
    part = Parts(call.plan).on(site).named(case)
    progress = Progress(part.plan, part.comparisons)
    if part.plan.study == IMPORTED:
        rows = imported_rows(progress.imported, part.plan.margin)
    else:
        rows = case_rows(progress, progress.broken)
    replace_text(Path(output), json.dumps(rows))
    replace_text(drawn_here_file(call.plan.study), here_file(call.plan.study).read_text())
