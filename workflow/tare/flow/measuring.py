"""The jobs that run on a compute node."""

import json
import signal
from contextlib import suppress
from typing import Any

from tare import machine
from tare.errors import TareError
from tare.files import replace_text
from tare.flow.admission import free_space
from tare.flow.call import Call, read_json
from tare.measure import stage
from tare.measure.driver import measure_block
from tare.measure.node import erase_leftovers, node_facts
from tare.measure.preflight import try_runtime
from tare.measure.processes import Interrupted
from tare.runtimes.catalog import runtime_types
from tare.store.evidence import store_evidence
from tare.store.site_state import SiteState
from tare.study.plan import Block, Plan
from tare.study.site import RuntimeChoice
from tare.subprocesses import load_modules

_STOPPED_BY_SLURM = TareError(
    "Slurm stopped the job: it was cancelled, preempted or out of time.",
    "run snakemake again; if time ran out, give the case a `run_time`.",
)


def preflight(call: Call) -> None:
    site, state = call.plan.site, SiteState(call.plan.site.label)
    load_modules(site.modules)
    state.note_staged(machine.host_name())
    trials = {}
    for name, failure in read_json(call.prepared).items():
        known = TareError(*failure) if failure else None
        trials[name] = try_runtime(site, call.plan.runtimes[name], known)
        state.store_preflight(name, trials[name])
        print(f"tare: {name}: {trials[name]['cause'] or 'works'}", flush=True)
    state.store_node(node := node_facts(site))
    outcome = {"node": node, "runtimes": trials, "free": free_space(site)}
    replace_text(call.preflight, json.dumps(outcome))


def _fail(call: Call, block: Block, error: TareError, content: dict[str, Any]) -> None:
    print(f"tare: {block} failed: {error}", flush=True)
    # On a full disk, the message above is all the evidence there can be.
    with suppress(OSError):
        store_evidence(block, error, content)
    call.write_receipt(block, "failed", error.cause)


def measure(call: Call, block: Block) -> None:
    """A failed block still gets a receipt, so that the tables are made from what exists."""
    if cause := call.repeated_failure(block.comparison):
        call.write_receipt(block, "skipped", cause)
        return
    content: dict[str, Any] = {}
    call.mark_started(block)
    try:
        load_modules(call.plan.site.modules)
        measure_block(block, content)
    except TareError as error:
        _fail(call, block, error, content)
    except OSError as error:
        remedy = "check the free space and permissions of results/, the stage and the storage."
        _fail(call, block, TareError(f"{error}.", remedy), content)
    except Interrupted as stop:
        if call.plan.site.uses_slurm and stop.signal_number != signal.SIGINT:
            store_evidence(block, _STOPPED_BY_SLURM, content)
        call.start_mark(block).unlink(missing_ok=True)
        raise
    else:
        call.write_receipt(block, "measured")


def clear_staged(plan: Plan) -> None:
    site = plan.site
    load_modules(site.modules)
    with stage.node_lock(site):
        erase_leftovers(site)
        built_in = (RuntimeChoice(name, name) for name in runtime_types())
        for runtime in {*built_in, *plan.runtimes.values()}:
            if SiteState(site.label).preflight(runtime.name).get("works"):
                with suppress(TareError):
                    runtime.on(site).clear()
        stage.clear_stage(site)
    SiteState(site.label).forget_staged(machine.host_name())
