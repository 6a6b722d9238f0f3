"""The job that joins the tables of all cases. A case's rows do not depend on the others."""

from tare import layout
from tare.base.files import replace_text
from tare.run.folder import Call
from tare.run.parts import TABLES, Parts


def overhead(call: Call) -> None:
    plan = call.plan
    parts = Parts(plan).whole(plan.comparisons)
    for name in TABLES:
        tables = [(part.tables / f"{name}.tsv").read_bytes().decode() for part in parts]
        rows = (table.partition("\n")[2] for table in tables[1:])
        replace_text(
            layout.RESULTS / plan.study / f"tables/{name}.tsv", "".join([tables[0], *rows])
        )
