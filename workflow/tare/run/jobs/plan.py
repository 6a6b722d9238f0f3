"""The job that every call which builds or measures begins with."""

from tare import layout
from tare.base.errors import TareError
from tare.base.files import replace_text
from tare.records.progress import Progress
from tare.records.site_state import SiteState
from tare.run.admission import Admission, admit, check_room_for_results, take_project
from tare.run.drift import facts_here
from tare.run.folder import Call, write_error
from tare.run.spending import spending


def freeze(call: Call) -> None:
    plan, admission = call.plan, Admission()
    try:
        check_room_for_results(call)
        if plan.measure:
            take_project(call)
        if call.wanted:
            admission = admit(call, dict.fromkeys(each.case for each in call.wanted))
            # Flags and versions are part of the ids, so a copy of results/ needs them to draw.
            replace_text(layout.SITES / plan.site.label / "site.yaml", plan.site.text)
    except TareError as error:
        write_error(call.refusal, error)
        raise
    if call.wanted and plan.site.uses_slurm:
        SiteState(plan.site.label).remember(facts_here(plan))
    if call.wanted and plan.budget:
        admission.spent, admission.block_costs = spending(Progress(plan))
    admission.store(call)
