"""The job that makes tables/history.tsv, for the report and the `history` figures."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from tare import layout
from tare.analysis.rows.history import began, history_table, in_time_order
from tare.analysis.rows.snapshots import Snapshot, cases_in, read_snapshot
from tare.analysis.tables import write_table
from tare.base.errors import TareError
from tare.base.figure_spec import matches
from tare.records.progress import site_machine
from tare.run import targets
from tare.run.folder import Call
from tare.study.plan import Plan


def _labels(plan: Plan, patterns: Sequence[str]) -> list[str]:
    """Unless they are named, those of this kind of CPU: another machine is no earlier state."""
    labels = targets.measured_labels(plan)
    if patterns:
        return [label for label in labels if matches(label, patterns)]
    cpu = site_machine(plan.site.label).get("cpu")
    return [label for label in labels if site_machine(label).get("cpu") == cpu]


def _history(plan: Plan, patterns: Sequence[str]) -> pd.DataFrame:
    found: list[Snapshot] = []
    for label in _labels(plan, patterns):
        # A label without an intact record has nothing to add. `tare verify` tells why.
        with suppress(TareError):
            found.append(read_snapshot(label))
    dated = [each for each in found if each.paired]
    if not patterns:
        until = next((began(each) for each in dated if each.name == plan.site.label), "")
        dated = [each for each in dated if began(each) <= until]
    snapshots = in_time_order(dated)
    cases = cases_in(plan, snapshots)
    return history_table(snapshots, cases, plan.margin).assign(sites=" ".join(patterns))


def history(call: Call) -> None:
    plan = call.plan
    choices = dict.fromkeys(tuple(spec.sites) for spec in targets.history_specs(plan))
    tables = [_history(plan, patterns) for patterns in choices]
    table = pd.concat([each for each in tables if len(each)] or tables)
    write_table(table, layout.RESULTS / plan.study / "tables/history.tsv")
