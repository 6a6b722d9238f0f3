"""The jobs that estimate: one case's intervals, and the causes of an overhead."""

import json

from tare import layout
from tare.analysis.overhead import overhead_table
from tare.analysis.pairs import contrast_table
from tare.analysis.rows.frames import frames
from tare.analysis.tables import write_table
from tare.run.folder import Call
from tare.run.parts import PARSED, Parts
from tare.study.arms import is_arm


def bootstrap(call: Call, site: str, case: str) -> None:
    part = Parts(call.plan).on(site).named(case)
    tables = frames(json.loads((part.folder / PARSED).read_bytes()))
    overhead = overhead_table(tables["measurements"], tables["comparisons"])
    arms = {(each.case.name, each.runtime.name) for each in part.comparisons if is_arm(each)}
    contrasts = contrast_table(overhead, tables["measurements"], leave_out=arms)
    tables |= {"overhead": overhead, "contrasts": contrasts}
    for name, table in tables.items():
        write_table(table, part.tables / f"{name}.tsv")


def explanation(call: Call) -> None:
    from tare.analysis.causes.evidence import write_explanation

    folder = layout.RESULTS / call.plan.study / "tables"
    write_explanation(call.plan, folder)
