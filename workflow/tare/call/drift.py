"""Notices that a site has changed, from where Snakemake runs and without queuing a job."""

from contextlib import suppress

from tare import machine
from tare.errors import TareError
from tare.store.site_state import Facts, SiteState, input_facts, payload_facts
from tare.study.plan import Plan
from tare.subprocesses import load_modules


def _facts_here(plan: Plan) -> Facts:
    # A login node differs from the compute nodes, but is upgraded with them. So it is compared
    # with its own past.
    where = "login " if plan.site.uses_slurm else ""
    facts = {f"{where}machine": machine.identity()}
    with suppress(TareError):
        load_modules(plan.site.modules)
    for name, runtime in plan.runtimes.items():
        with suppress(TareError):
            facts[f"{where}runtime {name}"] = {"version": runtime.on(plan.site).version()}
    return facts


def seen_drift(plan: Plan) -> list[str]:
    state = SiteState(plan.site.label)
    if not state.stored("machine"):
        return []
    facts = {t: v for comparison in plan.comparisons for t, v in payload_facts(comparison).items()}
    if plan.measure:
        for case in {comparison.case for comparison in plan.comparisons}:
            facts |= input_facts(case)
        facts |= (here := _facts_here(plan))
        if plan.site.uses_slurm:
            state.remember(here)
    return state.drift(facts)
