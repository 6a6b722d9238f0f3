"""Notices that a site has changed, from where Snakemake runs and without queuing a job."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from tare import machine
from tare.base.errors import USER_ERRORS, TareError
from tare.base.subprocesses import load_modules
from tare.images.sources import Sources
from tare.records.site_state import Facts, SiteState, input_facts, payload_facts, program_facts
from tare.study.inputs import input_hashes
from tare.study.plan import Plan


def facts_here(plan: Plan) -> Facts:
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


def _users_facts(plan: Plan) -> Facts:
    facts: dict[str, Mapping[str, Any]] = {}
    sources_now = cache(Sources.now)
    for comparison in {each.case: each for each in plan.comparisons}.values():
        with suppress(*USER_ERRORS):
            facts |= input_facts(input_hashes(comparison.case))
        if now := sources_now(comparison.image):
            # This node's libraries need not be those of the node that built the image.
            as_built = replace(now, libraries=Sources.stored(comparison.image).libraries)
            facts |= program_facts(comparison, as_built if as_built.libraries else now)
    return facts


def seen_drift(plan: Plan) -> list[str]:
    state = SiteState(plan.site.label)
    if not state.stored("machine"):
        return []
    facts = {t: v for comparison in plan.comparisons for t, v in payload_facts(comparison).items()}
    if plan.measure:
        facts |= _users_facts(plan)
        facts |= facts_here(plan)
    return state.drift(facts)
