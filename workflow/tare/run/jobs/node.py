"""The short jobs on a compute node."""

import json
import os
from contextlib import suppress
from pathlib import Path

from tare import machine
from tare.base.errors import USER_ERRORS, TareError, as_tare_error, print_error
from tare.base.files import replace_text
from tare.base.subprocesses import load_modules
from tare.measure.leftovers import erase_leftovers
from tare.measure.node import node_facts
from tare.measure.node_folders import clear_stage
from tare.measure.node_lock import node_lock
from tare.measure.preflight import try_runtime
from tare.records.site_state import SiteState
from tare.run.admission import free_space
from tare.run.folder import Call, read_error, read_json, write_error
from tare.runtimes.catalog import runtime_types
from tare.study.site import RuntimeChoice


def _check_executor(call: Call) -> None:
    was_submitted = os.environ.get("SLURM_JOB_ID", "") != call.origin.environment["SLURM_JOB_ID"]
    if was_submitted != call.plan.site.uses_slurm:
        used = "slurm" if was_submitted else "local"
        error = TareError(
            f"Snakemake's executor is {used}, but the plan was not made for it.",
            f"add scheduler={used} to --config.",
        )
        write_error(call.refusal, error)
        raise error


def _try_runtimes(call: Call) -> None:
    site, state = call.plan.site, SiteState(call.plan.site.label)
    if not (prepared := read_json(call.prepared).get("runtimes")):
        raise read_error(call.prepared) or TareError("none was prepared.", "run snakemake again.")
    load_modules(site.modules)
    state.note_staged(machine.node_name())
    trials = {}
    for name, failure in prepared.items():
        known = TareError(*failure) if failure else None
        trials[name] = try_runtime(site, call.plan.runtimes[name], known)
        state.store_preflight(name, trials[name])
        print(f"tare: {name}: {trials[name]['cause'] or 'works'}", flush=True)
    state.store_node(node := node_facts(site))
    outcome = {"node": node, "runtimes": trials, "free": free_space(site)}
    replace_text(call.preflight, json.dumps(outcome))


def preflight(call: Call) -> None:
    """If it cannot even try, every block is skipped, and what is stored is still drawn."""
    _check_executor(call)
    try:
        _try_runtimes(call)
    except USER_ERRORS as error:
        print_error(error)
        write_error(call.preflight, as_tare_error(error))


def clear_staged(call: Call, receipt: str = "") -> None:
    site = call.plan.site
    load_modules(site.modules)
    with node_lock(site):
        erase_leftovers(site)
        built_in = (RuntimeChoice(name, name) for name in runtime_types())
        for runtime in {*built_in, *call.plan.runtimes.values()}:
            if SiteState(site.label).preflight(runtime.name).get("works"):
                with suppress(TareError):
                    runtime.on(site).clear()
        clear_stage(site)
    SiteState(site.label).forget_staged(Path(receipt).name or machine.node_name())
    if receipt:
        replace_text(Path(receipt), "")
